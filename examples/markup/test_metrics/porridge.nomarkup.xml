<!DOCTYPE recipe PUBLIC "-//textgauge//DTD Recipe//EN" "recipe.dtd">
<recipe>Porridge 50 g oats 300 ml milk Bring the milk to the boil. Stir in the oats, and simmer for five minutes.</recipe>
