"""MQM as Google publishes it: a row for each error, or each segment's mean penalty. Penalties are negated."""

import re
from collections.abc import Iterator
from dataclasses import replace

from textgauge.formats.columns import Head, base_name, read_columns, select
from textgauge.formats.judgments.collector import Collector, Shared
from textgauge.formats.numbers import Numbers, segment_id
from textgauge.formats.quoting import Row, tab_rows
from textgauge.formats.table import Table, fields_in, is_header_again, normalise
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError
from textgauge.model.judgments import JudgedText, Judgment, Scale, Span
from textgauge.model.key import Key
from textgauge.model.language import pair_in_name

SCALE = Scale("mqm", high=0)

_AVERAGED = ("system", "segid", "mqmavgscore")
_RAW = ("system", "globalsegid segid", "rater", "category", "severity")
_TEXTS = ("doc", "source", "target")
# In tenths, so that sums are exact.
_WEIGHTS = {"major": 50, "minor": 10, "neutral": 0, "noerror": 0}
_NON_TRANSLATION, _MINOR_PUNCTUATION = 250, 1
_MARK = re.compile("</?v>")


def fits(head: Head) -> bool:
    return head.has(*_AVERAGED) or head.has(*_RAW)


def read(file: TextFile, collector: Collector) -> None:
    if collector.pairs.keeps(pair := pair_in_name(base_name(file))):
        collector.declare("mqm", SCALE)
        named = re.match(r"mqm_(ted|newstest\d{4})_", base_name(file))
        place = Key(named[1] if named else None, pair)
        (_read_averaged if Head(file).has(*_AVERAGED) else _read_raw)(file, place, collector)


def _read_averaged(file: TextFile, place: Key, collector: Collector) -> None:
    with Numbers(file) as numbers:
        for line, (system, segment, cell) in select(
            read_columns(file, _AVERAGED, mixed=True), file, *_AVERAGED
        ):
            if (value := numbers.read(cell, line)) is None:
                continue
            if value > 0:
                raise InputError(
                    f"mqm_avg_score is {cell}, but that column holds negated penalties. Negate them.",
                    file=file.name,
                    line=line,
                )
            key = _key(place, system, segment, file.name, line)
            collector.add(Judgment(key, value + 0.0, "mqm"), file.name, line)  # The sum turns -0.0 into 0.0.


def _read_raw(file: TextFile, place: Key, collector: Collector) -> None:
    ratings: dict[tuple[Key, str], tuple[int, list[int], list[Span]]] = {}
    shared = Shared()
    for line, cells in select(_raw_table(file), file, *_RAW, *_TEXTS):
        system, segment, rater, category, severity, document = map(shared.__getitem__, cells[:-2])
        source, output = cells[-2:]
        key = _key(place, system, segment, file.name, line)
        if (key, rater) not in ratings:
            ratings[key, rater] = line, [], []
            if source or output:
                collector.add_text(key, JudgedText(shared[_MARK.sub("", source)], _MARK.sub("", output)))
        collector.label(key, file.name, line, document=document)
        _, weights, spans = ratings[key, rater]
        weights.append(_weight(category, severity, file.name, line))
        if normalise(severity) != "noerror":
            in_source = "<v>" in source and "<v>" not in output
            spans.append(
                Span(*_marked(source if in_source else output), category or None, severity, in_source)
            )
    for (key, rater), (line, weights, spans) in ratings.items():
        collector.add(Judgment(key, -sum(weights) / 10, "mqm", rater or None, tuple(spans)), file.name, line)


def _raw_table(file: TextFile) -> Table:
    """As published, its rows may lack the last field, a comment, and its quotes are text.

    A copy that pandas or a spreadsheet saved has quoting instead.
    """
    names = " ".join(_RAW).split()
    first = file.head().partition("\n")[0].rstrip("\r").split("\t")
    if not {"system", "severity"} <= set(map(normalise, first)):
        return read_columns(file, names)
    table = Table(fields=tuple(first), header_line=1, rows=iter(()))
    needed = 1 + max(at for at, name in enumerate(first) if normalise(name) in (*names, *_TEXTS))

    def rows() -> Iterator[Row]:
        for number, cells in tab_rows(enumerate(file.lines(), 1), needed, file, ragged=True):
            if not any(map(str.strip, cells)) or is_header_again(cells, first):
                continue
            if len(cells) < needed:
                raise InputError(
                    f"the row has {fields_in(cells)}, but needs {needed}. Check that the file is "
                    "whole, and that no text holds a line break.",
                    file=file.name,
                    line=number,
                )
            yield Row(number, cells)

    return replace(table, rows=rows())


def _key(place: Key, system: str, segment: str, file: str, line: int) -> Key:
    if not system or not segment:
        raise InputError("the system or seg_id is empty. Fill it in.", file=file, line=line)
    return Key(place.test_set, place.language_pair, system, segment_id(segment))


def _weight(category: str, severity: str, file: str, line: int) -> int:
    if (weight := _WEIGHTS.get(normalise(severity))) is None:
        raise InputError(
            f"the severity '{severity[:40]}' has no weight. Use Major, Minor, Neutral or No-error, or weigh "
            "the errors yourself and give a table of system, segment and score.",
            file=file,
            line=line,
        )
    if weight and normalise(category).startswith("nontranslation"):
        return _NON_TRANSLATION
    is_punctuation = normalise(category) == "fluency/punctuation"
    return _MINOR_PUNCTUATION if is_punctuation and weight == _WEIGHTS["minor"] else weight


def _marked(text: str) -> tuple[int | None, int | None]:
    """From the first <v> to the last </v>, in the text without marks. An unclosed mark runs to the end."""
    if (start := text.find("<v>")) < 0:
        return None, None
    end = text.rfind("</v>")
    return len(_MARK.sub("", text[:start])), len(_MARK.sub("", text[:end] if end > start else text))
