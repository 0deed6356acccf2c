# ruff: noqa
# TEMPORARY

from textgauge.formats.ratings import read_scores  # noqa  MOVED
