# MOVED to textgauge.markup.testcases
# ruff: noqa
# fmt: off
import sys
from textgauge.markup.testcases import *
sys.modules[__name__] = sys.modules['textgauge.markup.testcases']
