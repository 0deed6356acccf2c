# MOVED to textgauge.store.contents
# ruff: noqa
# fmt: off
import sys
from textgauge.store.contents import *
sys.modules[__name__] = sys.modules['textgauge.store.contents']
