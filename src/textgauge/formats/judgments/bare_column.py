"""One human score on each line, parallel to the segments."""

from textgauge.core.judgments import Judgment, Scale
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.scores.bare_column import fits, values
from textgauge.io.text import TextFile

__all__ = ["fits", "read"]


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("score", Scale("score"))
    for line, key, value in values(file, collector.pairs):
        collector.lengths[file.name] = int(key.segment or 0)
        if value is not None:
            collector.add(Judgment(key, value), file.name, line)
