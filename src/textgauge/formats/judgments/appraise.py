"""Appraise's exports of direct assessment, error span annotation and MQM: CSV, published without a header."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from textgauge.core.annotations import Span
from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import normal_pair
from textgauge.formats.judgments import appraise_batches, mqm
from textgauge.formats.judgments.collector import Collector, Repeat
from textgauge.formats.judgments.direct_assessment import RAW
from textgauge.formats.judgments.mqm_weights import ESA_STUDY, parse_weights, unweighted
from textgauge.formats.scores.other_columns import ITEM_TYPES
from textgauge.io.headerless import RowLayout, find_layout
from textgauge.io.numbers import NumberReader, is_value, truth, whole_number
from textgauge.io.quoting import CsvDialect, TableRow, quoted_rows
from textgauge.io.table import Preview, fields_in, find_column, normalise, read_columns, select_cells
from textgauge.io.text import TextFile

ESA = Scale("esa", 0, 100)

# Each field's normalised names in a header, in the order of the widest export.
_COLUMNS = {
    "annotator": "username userid user login annotator judge rater",
    "system": "system systemid",
    "item": "itemid",
    "type": "itemtype",
    "source": "srclang sourcelang sourcelanguage",
    "target": "trglang tgtlang targetlang targetlanguage",
    "score": "score",
    "document": "docid documentid document doc",
    "flag": "isdocscore isdocumentlevelscore isdocument",
    "spans": "errorspans spans",
    "start": "timestart starttime",
    "end": "timeend endtime",
}
# By an export's width, the fields that it lacks.
_LACKING = {9: ("document", "flag", "spans"), 11: ("spans",), 12: ()}
_TYPE_AND_LANGUAGES = re.compile(rf"(?:{'|'.join(ITEM_TYPES)})(?: [a-z]{{2,3}}(?:[-_]\w+)?){{2}}")
_DOMAIN = re.compile(r"test-[a-z]+-([a-z]+)_")
_EXCERPT = re.compile(r"(.+)#(\d{1,9})-\d+")
_FILE_NAME = re.compile(r"[^.]+\.[a-z]{2,3}-[a-z]{2,3}\.(?:hyp|(ref))\.(.+)\.[a-z]{2,3}\.txt")


class _Rating(NamedTuple):
    line: int
    judge: str
    pair: str | None
    system: str
    item: int
    document: str
    score: float
    spans: tuple[Span, ...]
    time: float


def fits(head: Preview) -> bool:
    return _has_names(head) or _frame(head.text) is not None


def read(file: TextFile, collector: Collector) -> None:
    fields, rows = (_named_rows if _has_names(Preview(file)) else _bare_rows)(file)
    ratings = list(_ratings(rows, file, collector))
    if not ratings:
        return
    # Appraise's page for MQM asks for categories and for no score, and exports 0.
    is_mqm = not any(each.score for each in ratings) and any(s.category for r in ratings for s in r.spans)
    dimension, scale = ("mqm", mqm.SCALE) if is_mqm else ("esa", ESA) if "spans" in fields else ("raw", RAW)
    collector.declare(dimension, scale)
    if is_mqm:
        ratings = list(_weighed(ratings, file, collector))
    in_batches = all(_is_numbered_in_batch(rating) for rating in ratings)
    keys = (
        _keys_from_batches(ratings, file, collector)
        if in_batches
        else _keys(ratings, fields, file, collector)
    )
    for rating, key in zip(ratings, keys, strict=True):
        judgment = Judgment(key, rating.score, dimension, rating.judge or None, rating.spans)
        repeat = Repeat.RESUBMISSION if rating.judge else Repeat.OTHER_JUDGE
        collector.add(judgment, file.name, rating.line, repeat, rating.time)
    if dimension == "raw":
        collector.standardise(rating.judge for rating in ratings if rating.judge)


def _has_names(head: Preview) -> bool:
    return head.has(*(_COLUMNS[name] for name in ("system", "item", "type", "score")))


def _frame(head: str) -> RowLayout | None:
    """Where the rows are. They may be below a header with the names of somebody's script."""
    if frame := find_layout(head, _is_row):
        return frame
    header, _, rest = head.partition("\n")
    if not (frame := find_layout(f"\n{rest}", _is_row)):
        return None
    names = frame.cells(header)
    is_header = len(names) in _LACKING and normalise(names[6]) == "score" and not any(map(is_value, names))
    return replace(frame, start=max(frame.start, 2)) if is_header else None


def _is_row(cells: list[str]) -> bool:
    return _TYPE_AND_LANGUAGES.fullmatch(" ".join(cells[3:6])) is not None


def _named_rows(file: TextFile) -> tuple[set[str], Iterator[TableRow]]:
    """The fields that the file has, and rows with a cell for every field of the widest export."""
    table = read_columns(file, " ".join(_COLUMNS.values()).split())
    fields = {name for name, names in _COLUMNS.items() if find_column(table, names, file) is not None}
    return fields, select_cells(table, file, *_COLUMNS.values())


def _bare_rows(file: TextFile) -> tuple[set[str], Iterator[TableRow]]:
    frame = _frame(file.head()) or RowLayout()
    written = quoted_rows(frame.lines(file), frame.dialect or CsvDialect(","), file.name)
    rows = [TableRow(line, cells) for line, row in written if (cells := frame.trim(row))]
    width = max((at for at, cell in enumerate(rows[0].cells, 1) if cell), default=0) if rows else 9
    if width not in _LACKING:
        raise InputError(
            f"the row has {fields_in(rows[0].cells)}, but Appraise exports 9, 11 or 12, which end with two "
            "times. Check that the file is whole, or give it Appraise's header.",
            file=file.name,
            line=rows[0].line,
        )
    fields = [name for name in _COLUMNS if name not in _LACKING[width]]

    def widened(line: int, cells: list[str]) -> TableRow:
        if len(cells) < width or any(cells[width:]) or not cells[width - 1]:
            raise InputError(
                f"the row has {fields_in(cells)}, but needs these {width}, like the first: "
                f"{', '.join(fields)}. Check that the file is whole, and holds one kind of export.",
                file=file.name,
                line=line,
            )
        by_name = dict(zip(fields, cells, strict=False))
        return TableRow(line, [by_name.get(name, "") for name in _COLUMNS])

    return set(fields), (widened(*row) for row in rows)


def _ratings(rows: Iterator[TableRow], file: TextFile, collector: Collector) -> Iterator[_Rating]:
    """Those that WMT counts: of segments of systems' outputs, without tutorials and fillers."""
    with NumberReader(file) as numbers:
        for line, (judge, system, item, kind, source, target, score, document, flag, spans, _, end) in rows:
            if kind.upper() not in ITEM_TYPES or not system:
                raise InputError(
                    f"a row needs a system, and one of the types {', '.join(ITEM_TYPES)}. Correct it.",
                    file=file.name,
                    line=line,
                )
            if (
                not collector.pairs.keeps(pair := normal_pair(f"{source}-{target}") if source else None)
                or kind.upper() != "TGT"
                or truth(flag, "the flag of a document's score", file=file.name, line=line)
                or _is_filler(system, document)
                or (value := numbers.read(score, line)) is None
            ):
                continue
            if not 0 <= value <= 100:
                raise InputError("a score must be from 0 to 100. Correct it.", file=file.name, line=line)
            number = whole_number(item, "item number", least=0, file=file.name, line=line)
            time = (numbers.read(end, line) if end else None) or 0
            errors = _spans(spans, file.name, line)
            yield _Rating(line, judge, pair, system, number, document, value, errors, time)


def _is_filler(system: str, document: str) -> bool:
    name, *marks = document.split("#")
    return "tutorial" in system or name == "canary" or any(m.startswith(("dup", "incomplete")) for m in marks)


def _weighed(ratings: Sequence[_Rating], file: TextFile, collector: Collector) -> Iterator[_Rating]:
    weights = parse_weights(collector.mqm_weights or "", ESA_STUDY)
    for rating in ratings:
        penalties = [weights.of(span.severity or "", span.category or "") for span in rating.spans]
        if None in penalties:
            severity = rating.spans[penalties.index(None)].severity
            raise unweighted(severity or "", weights, file.name, rating.line)
        yield rating._replace(score=float(-sum(filter(None, penalties))))
    if not collector.mqm_weights:
        file.warn(f"{file.name}: every score is 0, so the errors were weighed as MQM, as in the ESA study.")


def _is_numbered_in_batch(rating: _Rating) -> bool:
    """The ESA study has systems like wmt23.refA and documents like pa.35733#refA."""
    _, marked, system = rating.document.partition("#")
    return bool(marked) and rating.system.endswith(f".{system}")


def _keys_from_batches(ratings: Sequence[_Rating], file: TextFile, collector: Collector) -> Iterator[Key]:
    shown = [appraise_batches.Shown(each.judge, each.item, each.document) for each in ratings]
    for rating, item in zip(ratings, appraise_batches.items(shown, file, collector.batch_files), strict=True):
        document, _, system = rating.document.partition("#")
        key = Key(rating.system.removesuffix(f".{system}"), rating.pair, system, str(item.line))
        collector.label(key, file.name, rating.line, document=document)
        collector.add_text(key, item.text)
        yield key


def _keys(
    ratings: Sequence[_Rating], fields: set[str], file: TextFile, collector: Collector
) -> Iterator[Key]:
    """With spans, items are the test set's lines from 0. Otherwise they count within any documents."""
    first = 0 if "spans" in fields or any(rating.item == 0 for rating in ratings) else 1
    is_renumbered = len({(r.pair, r.item, r.document) for r in ratings}) > len(
        {(r.pair, r.item) for r in ratings}
    )
    within_documents = "spans" not in fields and ("flag" in fields or is_renumbered)
    for rating in ratings:
        document, start = rating.document, 1
        if within_documents and (excerpt := _EXCERPT.fullmatch(document)):
            document, start = excerpt[1], int(excerpt[2])
        number = rating.item - first + start
        named = _FILE_NAME.fullmatch(rating.system)
        system = "".join(named.groups("")) if named else rating.system
        key = Key(None, rating.pair, system, f"{document}::{number}" if within_documents else str(number))
        domain = _DOMAIN.match(document)
        collector.label(
            key,
            file.name,
            rating.line,
            document=document,
            domain=domain[1] if domain else "",
            position=number if within_documents else None,
        )
        yield key


def _spans(cell: str, file: str, line: int) -> tuple[Span, ...]:
    try:
        return tuple(map(_span, json.loads(cell or "[]")))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            'the spans are not a JSON list like [{"start_i": 0, "end_i": 4, "severity": "minor"}]. '
            "Correct them, or write [].",
            file=file,
            line=line,
        ) from None


def _span(error: dict[str, str | int | list[str] | None]) -> Span:
    start, last = error["start_i"], error["end_i"]
    category, severity = (
        ("/".join(text) if isinstance(text, list) else str(text)) if (text := error.get(name)) else None
        for name in ("error_type", "severity")
    )
    if start == "missing":
        return Span(None, None, category, severity)
    if not isinstance(start, int) or not isinstance(last, int):
        raise TypeError
    # end_i is the last character, not the one after it.
    return Span(start, last + 1, category, severity)
