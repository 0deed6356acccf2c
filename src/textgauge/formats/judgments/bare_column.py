"""One human score on each line, parallel to the segments."""

from textgauge.formats.judgments.collector import Collector
from textgauge.formats.scores.bare_column import fits, values
from textgauge.formats.text import TextFile
from textgauge.model.judgments import Judgment, Scale

__all__ = ["fits", "read"]


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("score", Scale("score"))
    for line, key, value in values(file, collector.pairs):
        collector.lengths[file.name] = int(key.segment or 0)
        if value is not None:
            collector.add(Judgment(key, value), file.name, line)
