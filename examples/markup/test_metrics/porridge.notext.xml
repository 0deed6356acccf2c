<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe>
  <title></title>
  <ingredients>
    <item></item>
    <item></item>
  </ingredients>
  <steps>
    <step></step>
    <step></step>
  </steps>
</recipe>
