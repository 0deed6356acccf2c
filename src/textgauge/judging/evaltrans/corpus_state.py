# MOVED to textgauge.judging.evaltrans.corpus
# ruff: noqa
# fmt: off
import sys
from textgauge.judging.evaltrans.corpus import *
sys.modules[__name__] = sys.modules['textgauge.judging.evaltrans.corpus']
