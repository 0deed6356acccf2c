# MOVED to textgauge.store.sentences
# ruff: noqa
# fmt: off
import sys
from textgauge.store.sentences import *
sys.modules[__name__] = sys.modules['textgauge.store.sentences']
