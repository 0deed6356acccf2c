# MOVED to textgauge.store.undo
# ruff: noqa
# fmt: off
import sys
from textgauge.store.undo import *
sys.modules[__name__] = sys.modules['textgauge.store.undo']
