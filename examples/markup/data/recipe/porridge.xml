<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe>
  <title>Porridge</title>
  <ingredients>
    <item>50 g oats</item>
    <item>300 ml milk</item>
  </ingredients>
  <steps>
    <step>Bring the milk to the boil.</step>
    <step>Stir in the oats, and simmer for five minutes.</step>
  </steps>
</recipe>
