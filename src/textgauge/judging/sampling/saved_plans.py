# MOVED to textgauge.judging.sampling.plan
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.sampling.plan import *
sys.modules[__name__] = sys.modules["textgauge.judging.sampling.plan"]
