# MOVED to textgauge.io.output
# ruff: noqa
# fmt: off
import sys
from textgauge.io.output import *
sys.modules[__name__] = sys.modules["textgauge.io.output"]
