# MOVED to textgauge.store.merge
# ruff: noqa
# fmt: off
import sys
from textgauge.store.merge import *
sys.modules[__name__] = sys.modules['textgauge.store.merge']
