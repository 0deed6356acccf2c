"""CSV or TSV with the columns system, segment and score, and perhaps judge and dimension."""

from textgauge.formats.judgments.collector import Collector, Repeat
from textgauge.formats.scores.plain_table import entries, fits
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgment, Scale

__all__ = ["fits", "read"]

_MORE = {
    "judge": "judge judgeid rater raterid annotator annotatorid",
    "dimension": "dimension aspect criterion metric",
    "document": "document documentid docid doc",
    "domain": "domain",
}


def read(file: TextFile, collector: Collector) -> None:
    directions: dict[str, set[bool | None]] = {}
    for line, key, value, higher_is_better, cells in entries(
        file, collector.pairs, _MORE, filled="dimension"
    ):
        if cells["signature"]:
            raise InputError("these are a metric's scores. Give a file of human judgments.", file=file.name)
        if value is None:
            continue
        dimension, judge = cells["dimension"] or "score", cells["judge"] or None
        directions.setdefault(dimension, set()).add(higher_is_better)
        repeat = Repeat.REVISION if judge else Repeat.OTHER_JUDGE
        collector.add(Judgment(key, value, dimension, judge), file.name, line, repeat)
        if key.segment and (cells["document"] or cells["domain"]):
            collector.label(key, file.name, line, document=cells["document"], domain=cells["domain"])
    for dimension, stated in directions.items():
        for higher_is_better in stated - {None} or {True}:
            collector.declare(dimension, Scale(dimension, higher_is_better=bool(higher_is_better)))
