# MOVED to textgauge.tokenizers.captions
# ruff: noqa
# fmt: off
import sys
from textgauge.tokenizers.captions import *
sys.modules[__name__] = sys.modules['textgauge.tokenizers.captions']
