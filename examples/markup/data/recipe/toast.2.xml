<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe>
  <title>Tomato toast</title>
  <ingredients>
    <item>1 slice of bread</item>
    <item>1 tomato</item>
    <item>salt &amp; pepper</item>
  </ingredients>
  <steps>
    <step>Toast the bread. Rub the tomato into it, and season.</step>
  </steps>
  <tip>stale bread works best.</tip>
</recipe>
