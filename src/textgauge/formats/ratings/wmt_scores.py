"""The score files of the WMT metrics task: the rows of 2016 and 2020, and the table of systems of 2019.

Error metrics are negated in all of them, so higher is better.
"""

from enum import Enum

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.judgments import STANDARDISED
from textgauge.core.language import is_pair, normal_pair
from textgauge.core.table import NAME, split
from textgauge.formats.ratings.builder import JudgmentsBuilder, PairFilter, ScoresBuilder, with_names
from textgauge.formats.ratings.summary_rows import without_summary_scores
from textgauge.io.columns import (
    headerless_frames,
    map_names,
    names_matching,
    number_column,
    parse_cells,
    read_frame,
    refuse_rows,
)
from textgauge.io.headerless import RowLayout, find_layout
from textgauge.io.numbers import NumberReader, is_value, whole_number
from textgauge.io.table import Preview, normalise, read_columns
from textgauge.io.text import TextFile

_WIDE_COLUMNS = ("lp", "system", "human")


class _RowKind(Enum):
    SYSTEM_2016 = "METRIC PAIR TEST-SET SYSTEM SCORE"
    SEGMENT_2016 = "METRIC PAIR TEST-SET SYSTEM SEGMENT SCORE"
    SYSTEM_2020 = "METRIC PAIR TEST-SET REFERENCE-SET SYSTEM SCORE"
    SEGMENT_2020 = "METRIC PAIR TEST-SET REFERENCE-SET SYSTEM DOCUMENT SEGMENT SCORE"

    @property
    def columns(self) -> list[str]:
        return self.value.replace("PAIR", "LANGUAGE-PAIR").replace("-", "_").lower().split()


def fits(preview: Preview) -> bool:
    """Tell whether the first row begins with a metric, a language pair and a test set."""
    return _find_layout(preview.text) is not None


def read_scores(file: TextFile, builder: ScoresBuilder) -> None:
    """Add the scores of each metric, reference set and track."""
    head = file.head()
    layout = _find_layout(head) or RowLayout()
    first_row = next(filter(None, map(layout.cells, head.split("\n")[layout.start - 1 :])))
    kind = _row_kind(first_row, file.name)
    shape = (
        f"but the first has {len(kind.columns)}: {kind.value}. Check that the file is whole, is of one "
        "level, and has one delimiter throughout."
    )
    with NumberReader(file) as numbers:
        for batch in headerless_frames(layout.table(file, kind.columns, shape), strings=["score"]):
            rows = _with_keys(builder.pairs.select(_checked(batch, kind, file)), file)
            rows = rows.with_columns(value=number_column(rows, "score", numbers))
            for (metric, references, track), part in split(rows, "metric", "reference_set", "track").items():
                builder.metric(metric, True, reference_set=references, track=track).add(part, file.name)


def _find_layout(head: str) -> RowLayout | None:
    def is_row(cells: list[str]) -> bool:
        # A last cell with a space in it shows that not only tabs separate.
        return (
            any(map(is_value, cells[4:]))
            and is_pair(cells[1])
            and not is_value(cells[2])
            and " " not in cells[-1]
        )

    return find_layout(head, is_row, spaced=True)


def _row_kind(cells: list[str], file: str) -> _RowKind:
    if len(cells) == 5:
        return _RowKind.SYSTEM_2016
    if len(cells) == 6:
        return _RowKind.SEGMENT_2016 if is_value(cells[4]) else _RowKind.SYSTEM_2020
    if len(cells) == 8:
        return _RowKind.SEGMENT_2020
    raise InputError(
        f"the first row has {len(cells)} fields. WMT's scores are read in these layouts: "
        f"{'; '.join(kind.value for kind in _RowKind)}. Document scores are not read.",
        file=file,
    )


def _checked(rows: pl.DataFrame, kind: _RowKind, file: TextFile) -> pl.DataFrame:
    """Return the rows with their pairs in the usual spelling, and refuse a row of another kind."""
    pairs = map_names(rows, "language_pair", lambda pair: normal_pair(pair) if is_pair(pair) else None)
    rows = rows.with_columns(pairs)
    lacks_name = pl.any_horizontal(pl.col("metric", "language_pair", "test_set", "system").is_null())
    refuse_rows(rows, lacks_name, f"the row is not {kind.value}. Correct it.", file)
    if kind is _RowKind.SYSTEM_2020 and (numbers := names_matching(rows, "system", r"^\d+(?:[.,]0+)?$")):
        message = (
            "this row has a segment number, but the first row has a name there. Keep each layout in a file "
            "of its own."
        )
        refuse_rows(rows, pl.col("system").is_in(numbers), message, file)
    return rows


def _with_keys(rows: pl.DataFrame, file: TextFile) -> pl.DataFrame:
    """Return the rows with a `track`, as in RRsysNews+newstest2016, and segments such as document::3."""

    def segment_number(cell: str, line: int) -> str:
        return str(whole_number(cell, "segment number", least=1, file=file.name, line=line))

    if names_matching(rows, "test_set", r"\+"):
        rows = rows.with_columns(
            track=map_names(rows, "test_set", lambda name: name.rpartition("+")[0]),
            test_set=map_names(rows, "test_set", lambda name: name.rpartition("+")[2]),
        )
    if "segment" in rows:
        rows = rows.with_columns(pl.col("segment").fill_null(""))
        # Nearly all files write their numbers plainly, and then nothing has to be parsed.
        if names_matching(rows, "segment", "^0|[^0-9]|^$|.{19}"):
            rows = rows.with_columns(parse_cells(rows, "segment", segment_number, NAME))
    if "document" in rows:
        document = pl.col("document").cast(pl.String).fill_null("")
        rows = rows.with_columns(segment=document + "::" + pl.col("segment").cast(pl.String))
    return rows.with_columns(
        pl.lit(None, NAME).alias(column) for column in ("reference_set", "track") if column not in rows
    )


# WMT19's table has LP, SYSTEM, HUMAN and a column for each metric.


def fits_wide_table(preview: Preview) -> bool:
    """Tell whether a header has LP, SYSTEM and HUMAN."""
    return preview.has(*_WIDE_COLUMNS)


def read_wide_scores(file: TextFile, builder: ScoresBuilder) -> None:
    """Add each metric's column."""
    for metric, rows in _wide_columns(file, builder.pairs, human=False):
        builder.metric(metric, True).add(rows, file.name)


def read_wide_judgments(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add the HUMAN column, which holds standardised direct assessment scores."""
    builder.declare("z", STANDARDISED)
    for _, rows in _wide_columns(file, builder.pairs, human=True):
        builder.add(with_names(rows, dimension="z"), file.name)


def _wide_columns(file: TextFile, pairs: PairFilter, *, human: bool) -> list[tuple[str, pl.DataFrame]]:
    """Return the heading and the rows of the HUMAN column, or else of each metric's."""
    table = read_columns(file, _WIDE_COLUMNS)
    # The first of each name counts, as there is also a metric called LP.
    fixed = [list(map(normalise, table.fields)).index(name) for name in _WIDE_COLUMNS]
    metrics = [position for position, name in enumerate(table.fields) if name and position not in fixed]
    if not (wanted := {f"score {position}": position for position in (fixed[2:] if human else metrics)}):
        raise InputError("the table has only human scores. Give it as --human.", file=file.name)
    names = {"language_pair": fixed[0], "system": fixed[1], "first_cell": 0}
    rows = read_frame(table, file, names | wanted, strings=wanted)
    rows = without_summary_scores(rows.with_columns(score=next(iter(wanted))), names, file)
    rows = pairs.select(rows.with_columns(map_names(rows, "language_pair", normal_pair)))
    has_numbers = pl.any_horizontal(pl.col(list(wanted)).str.contains(r"\d"))
    message = "the row has no SYSTEM. Fill it in, or remove the row."
    refuse_rows(rows, pl.col("system").is_null() & has_numbers, message, file)
    with NumberReader(file, has_gaps=True) as numbers:
        return [
            (table.fields[position], rows.with_columns(value=number_column(rows, column, numbers)))
            for column, position in wanted.items()
        ]
