<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe/>
