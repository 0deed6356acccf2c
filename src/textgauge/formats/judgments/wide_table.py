"""The HUMAN column of WMT19's tables, which holds standardised direct assessment scores of systems."""

from textgauge.core.judgments import STANDARDISED, Judgment
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.scores.wide_table import cells, fits
from textgauge.io.text import TextFile

__all__ = ["fits", "read"]


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("z", STANDARDISED)
    for line, key, _, value in cells(file, collector.pairs, human=True):
        if value is not None:
            collector.add(Judgment(key, value, "z"), file.name, line)
