# MOVED to textgauge.judging.exchange.conflicts
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.exchange.conflicts import *
sys.modules[__name__] = sys.modules['textgauge.judging.exchange.conflicts']
