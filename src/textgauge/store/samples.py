# MOVED to textgauge.store.queries
# ruff: noqa
# fmt: off
import sys
from textgauge.store.queries import *
sys.modules[__name__] = sys.modules['textgauge.store.queries']
