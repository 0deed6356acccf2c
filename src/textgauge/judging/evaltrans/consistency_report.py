# MOVED to textgauge.judging.evaltrans.report
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.evaltrans.report import *
sys.modules[__name__] = sys.modules['textgauge.judging.evaltrans.report']
