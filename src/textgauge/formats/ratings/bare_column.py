"""One score or judgment on each line, parallel to the segments."""

import re

import polars as pl

from textgauge.core.errors import InputError, WarningRecord
from textgauge.core.judgments import Scale
from textgauge.core.language import pair_in_name
from textgauge.formats.ratings.builder import JudgmentsBuilder, ScoresBuilder, with_names
from textgauge.formats.ratings.table import named_after
from textgauge.io.columns import number_column
from textgauge.io.headerless import RowLayout, outer_layout
from textgauge.io.numbers import NumberReader, is_value
from textgauge.io.table import Preview, base_name
from textgauge.io.text import TextFile


def fits(preview: Preview) -> bool:
    """Tell whether one of the first two lines is a value. A fault further down is best named by its line."""
    layout = outer_layout(preview.text)
    lines = [line for line in preview.text.split("\n")[layout.start - 1 :] if line.strip()]
    return any(is_value(_cell(line, layout)) for line in lines[:2])


def read_scores(file: TextFile, builder: ScoresBuilder) -> None:
    """Add the column as a metric that is named after the file."""
    if builder.pairs.keeps(pair := pair_in_name(base_name(file))):
        rows, metric = _read_rows(file, pair), builder.metric(named_after(file), None)
        metric.add(rows, file.name)
        metric.length = rows.height


def read_judgments(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add the column as the dimension `score`."""
    if builder.pairs.keeps(pair := pair_in_name(base_name(file))):
        rows = _read_rows(file, pair)
        builder.declare("score", Scale("score"))
        builder.add(rows, file.name)
        builder.lengths[file.name] = rows.height


def _read_rows(file: TextFile, pair: str | None) -> pl.DataFrame:
    """Return a row for each segment, also if its value is missing."""
    layout = outer_layout(file.head())
    cells = [_cell(line, layout) for _, line in layout.lines(file, in_order=True)]
    while not cells[-1] and len(cells) > 1:
        cells.pop()
    has_heading = not layout.numbered and _has_heading(cells, file, layout.start)
    cells = cells[has_heading:]
    before_commas = [cell.partition(",")[0] for cell in cells if "," in cell]
    if len(before_commas) == len(cells) > 1 and _counts_up(before_commas):
        raise InputError(
            "these may be numbers with decimal commas, or segment numbers and scores. Write decimal points, "
            "or add the header segment,score.",
            file=file.name,
        )
    rows = pl.DataFrame({"score": cells}, {"score": pl.String}).with_row_index(
        "line", layout.start + has_heading
    )
    with NumberReader(file, by_position=True) as numbers:
        values = number_column(rows, "score", numbers)
    if before_commas:
        message = f"{file.name}: read each line as one number with a decimal comma."
        file.warn(WarningRecord(message, "decimal-comma"))
    segments = pl.int_range(1, rows.height + 1).cast(pl.String)
    return with_names(rows, language_pair=pair).with_columns(value=values, segment=segments)


def _has_heading(cells: list[str], file: TextFile, line: int) -> bool:
    """Tell whether the first cell is a word, and refuse one that may be the heading of pandas."""
    if not is_value(cells[0]) and re.match(r"[^\W\d]", cells[0]):
        message = f"{file.name}: took '{cells[0][:40]}' for a heading, so line {line + 1} is segment 1."
        file.warn(WarningRecord(message, "heading"))
        return True
    if _may_be_pandas_heading(cells):
        raise InputError(
            "the 0 may be a score or the heading that pandas gives a column. If it is the heading, remove "
            "it, or save with header=False. If it is a score, write 0.0.",
            file=file.name,
            line=line,
        )
    return False


def _may_be_pandas_heading(cells: list[str]) -> bool:
    """Tell whether a first 0 is unlike the rest, which have decimals or are on a short scale without 0."""
    first, *rest = cells
    if first != "0" or not rest or "0" in rest:
        return False
    return not any(cell.removeprefix("-").isdigit() for cell in rest) or len(rest) >= 4 * len(set(rest)) > 4


def _counts_up(numbers: list[str]) -> bool:
    return any(numbers == list(map(str, range(start, start + len(numbers)))) for start in (0, 1))


def _cell(line: str, layout: RowLayout) -> str:
    if layout.numbered:
        # Several cells stay apart, so that they are refused and not taken for a number with a comma.
        return " ".join(layout.cells(line))
    # Empty columns on the left go too, but ,5 may be a half.
    cell = line.strip().rstrip(",;").lstrip(";")
    return (cell.lstrip(",") if "." in cell or '"' in cell else cell).strip('"')
