# ruff: noqa
# TEMPORARY

from textgauge.formats.ratings.scales import parse_scale  # noqa  MOVED
from textgauge.formats.ratings.scales import spell_scale  # noqa  MOVED
