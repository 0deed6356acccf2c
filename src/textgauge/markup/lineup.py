# MOVED to textgauge.markup.engines
# ruff: noqa
# fmt: off
import sys
from textgauge.markup.engines import *
sys.modules[__name__] = sys.modules['textgauge.markup.engines']
