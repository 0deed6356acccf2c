"""MQM as Google publishes it: a row for each error, or each segment's mean penalty. Penalties are negated."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from textgauge.core.annotations import Span
from textgauge.core.errors import InputError, advice, listing
from textgauge.core.judgments import JudgedText, Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair, pair_in_name
from textgauge.formats.judgments.collector import Collector, Shared
from textgauge.formats.judgments.mqm_weights import (
    FIRST_YEAR,
    LAST_YEAR,
    parse_weights,
    unweighted,
    year_in_name,
)
from textgauge.formats.scores.old_summary import without_summary_scores
from textgauge.formats.scores.sheet import PAIR_COLUMN
from textgauge.io.numbers import NumberReader, segment_id, whole_number
from textgauge.io.quoting import CsvDialect, LineBuffer, RowSplitter, TableRow
from textgauge.io.table import (
    DelimitedTable,
    Preview,
    base_name,
    fields_in,
    find_column,
    is_header_again,
    normalise,
    read_columns,
    select_cells,
)
from textgauge.io.text import TextFile

SCALE = Scale("mqm", high=0)

_AVERAGED = ("system", "segid", "mqmavgscore")
_RAW = ("system", "globalsegid segid", "rater", "category", "severity")
_OPTIONAL = ("doc", "docsegid", PAIR_COLUMN, "source", "target")
# A row of this severity says whether the rater found an error that was planted to test attention.
_ATTENTION = "hotwtest"
_SINCE_2023 = {_ATTENTION, "sourceissue", "accuracy/creativereinterpretation"}
_MARK = re.compile("</?v>")


def fits(head: Preview) -> bool:
    return head.has(*_AVERAGED) or head.has(*_RAW)


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("mqm", SCALE)
    named = re.match(r"mqm_(ted|newstest\d{4})_", base_name(file))
    place = Key(named[1] if named else None, pair_in_name(base_name(file)))
    (_read_averaged if Preview(file).has(*_AVERAGED) else _read_raw)(file, place, collector)


def _read_averaged(file: TextFile, place: Key, collector: Collector) -> None:
    rows = select_cells(
        read_columns(file, _AVERAGED, mixed=True, summaries=True), file, *_AVERAGED, PAIR_COLUMN
    )
    with NumberReader(file, has_gaps=True) as numbers:
        for line, cells in without_summary_scores(rows, file, system=0, segment=1, score=2, groups=[3]):
            system, segment, cell, pair = cells
            if (value := numbers.read(cell, line)) is None:
                continue
            if value > 0:
                raise InputError(
                    f"mqm_avg_score is {cell}, but that column holds negated penalties. Negate them.",
                    file=file.name,
                    line=line,
                )
            key = _key(place, pair, system, segment, file.name, line)
            if collector.pairs.keeps(key.language_pair):
                # The sum turns -0.0 into 0.0.
                collector.add(Judgment(key, value + 0.0, "mqm"), file.name, line)


def _read_raw(file: TextFile, place: Key, collector: Collector) -> None:
    ratings: dict[tuple[Key, str], tuple[int, list[Span]]] = {}
    kinds: dict[tuple[str, str], int] = {}  # the first line of each severity and category
    shared = Shared()
    table = _raw_table(file)
    for line, cells in select_cells(table, file, *_RAW, *_OPTIONAL):
        system, segment, rater, category, severity, written, position, pair = map(
            shared.__getitem__, cells[:-2]
        )
        source, output = cells[-2:]
        document, its_pair = _document_and_pair(written)
        key = _key(place, pair or its_pair, system, segment, file.name, line)
        if not collector.pairs.keeps(key.language_pair):
            continue
        kinds.setdefault((severity, category), line)
        number = whole_number(position, "docSegId", least=0, file=file.name, line=line) if position else None
        collector.label(key, file.name, line, document=document, position=number)
        _, spans = ratings.setdefault((key, rater), (line, []))
        if normalise(severity) == _ATTENTION:
            continue
        if (source or output) and not spans:
            collector.add_text(key, JudgedText(shared[_MARK.sub("", source)], _MARK.sub("", output)))
        if normalise(severity) != "noerror":
            in_source = "<v>" in source and "<v>" not in output
            spans.append(
                Span(*_marked(source if in_source else output), category or None, severity, in_source)
            )
    is_recent = find_column(table, "globalsegid", file) is not None
    penalties = _penalties(kinds, file, collector.mqm_weights, is_recent=is_recent)
    for (key, rater), (line, spans) in ratings.items():
        value = float(-sum(penalties[span.severity or "", span.category or ""] for span in spans))
        collector.add(Judgment(key, value, "mqm", rater or None, tuple(spans)), file.name, line)


def _penalties(
    kinds: dict[tuple[str, str], int], file: TextFile, chosen: str | None, *, is_recent: bool
) -> dict[tuple[str, str], Fraction]:
    """By severity and category. The file's name gives the year, or else its columns and labels do."""
    is_recent = is_recent or not _SINCE_2023.isdisjoint(normalise(label) for kind in kinds for label in kind)
    year = year_in_name(base_name(file)) or (LAST_YEAR if is_recent else FIRST_YEAR)
    weights, penalties = parse_weights(chosen or "", year), {}
    for (severity, category), line in kinds.items():
        if normalise(severity) in ("noerror", _ATTENTION):
            continue
        if (penalty := weights.of(severity, category)) is None:
            raise unweighted(severity, weights, file.name, line)
        penalties[severity, category] = penalty
    # Most files score the same by every year's weights.
    others = [parse_weights(each) for each in (FIRST_YEAR, LAST_YEAR)]
    disputed = {
        f"{category if others[0].of(severity, category) is not None else severity} {float(penalty):g}": None
        for (severity, category), penalty in penalties.items()
        if others[0].of(severity, category) != others[1].of(severity, category)
    }
    if disputed and not chosen:
        file.warn(
            f"{file.name}: errors have the MQM weights of {year} ({listing(list(disputed))})."
            + advice(" --mqm-weights gives others.", mqm_weights=" Give others under {}.")
        )
    return penalties


@lru_cache(maxsize=1024)
def _document_and_pair(written: str) -> tuple[str, str]:
    """From 2022 on, a document's name may end with its language pair, as in news_bbc.124285:en-de."""
    document, _, pair = written.rpartition(":")
    return (document, pair) if document and is_pair(pair) else (written, "")


def _raw_table(file: TextFile) -> DelimitedTable:
    """As published, its rows may lack the last field, a comment, and its quotes are text.

    A copy that pandas or a spreadsheet saved has quoting instead.
    """
    names = " ".join(_RAW).split()
    first = file.head().partition("\n")[0].rstrip("\r").split("\t")
    if not {"system", "severity"} <= set(map(normalise, first)):
        return read_columns(file, names)
    table = DelimitedTable(fields=tuple(first), header_line=1, rows=iter(()))
    needed = 1 + max(
        at for at, name in enumerate(first) if normalise(name) in (*names, *" ".join(_OPTIONAL).split())
    )

    def rows() -> Iterator[TableRow]:
        for number, cells in RowSplitter(
            LineBuffer(file), CsvDialect("\t"), file, quoted=None, width=needed, ragged=True
        ):
            if not any(map(str.strip, cells)) or is_header_again(cells, first):
                continue
            if len(cells) < needed:
                raise InputError(
                    f"the row has {fields_in(cells)}, but needs {needed}. Check that the file is "
                    "whole, and that no text holds a line break.",
                    file=file.name,
                    line=number,
                )
            yield TableRow(number, cells)

    return replace(table, rows=rows())


def _key(place: Key, pair: str, system: str, segment: str, file: str, line: int) -> Key:
    if not system or not segment:
        raise InputError("the system or seg_id is empty. Fill it in.", file=file, line=line)
    return Key(place.test_set, normal_pair(pair) or place.language_pair, system, segment_id(segment))


def _marked(text: str) -> tuple[int | None, int | None]:
    """From the first <v> to the last </v>, in the text without marks. An unclosed mark runs to the end."""
    if (start := text.find("<v>")) < 0:
        return None, None
    end = text.rfind("</v>")
    return len(_MARK.sub("", text[:start])), len(_MARK.sub("", text[:end] if end > start else text))
