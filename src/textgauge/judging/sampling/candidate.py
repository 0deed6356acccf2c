# MOVED to textgauge.judging.sampling.outputs
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.sampling.outputs import *
sys.modules[__name__] = sys.modules['textgauge.judging.sampling.outputs']
