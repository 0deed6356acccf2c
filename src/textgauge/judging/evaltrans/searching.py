# MOVED to textgauge.judging.evaltrans.selection
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.evaltrans.selection import *
sys.modules[__name__] = sys.modules['textgauge.judging.evaltrans.selection']
