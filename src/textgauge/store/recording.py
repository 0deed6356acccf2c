# MOVED to textgauge.store.judgments
# ruff: noqa
# fmt: off
import sys
from textgauge.store.judgments import *
sys.modules[__name__] = sys.modules['textgauge.store.judgments']
