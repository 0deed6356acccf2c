# MOVED to textgauge.store.removal
# ruff: noqa
# fmt: off
import sys
from textgauge.store.removal import *
sys.modules[__name__] = sys.modules['textgauge.store.removal']
