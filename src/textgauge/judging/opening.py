# MOVED to textgauge.store.database
# ruff: noqa
# fmt: off
import sys
from textgauge.store.database import *
sys.modules[__name__] = sys.modules['textgauge.store.database']
