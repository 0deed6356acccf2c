<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe>
  <title>Gruel</title>
  <ingredients>
    <item>20 g oats</item>
    <item>500 ml water</item>
  </ingredients>
  <steps>
    <step>Warm the water.</step>
    <step>Add the oats.</step>
  </steps>
</recipe>
