"""Read a table into the columns of a Polars frame, and convert and check whole columns at a time.

A frame has the column `line`, so that every error can name one. Polars parses each block of lines that is
regular. It would pad a short row, and cannot say where a row is broken, so any other block goes row by row
through `io.table`, which mends it or names the fault.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.table import NAME, distinct, positions
from textgauge.io.headerless import RowLayout
from textgauge.io.numbers import NumberReader, segment_id, truth, whole_number
from textgauge.io.quoting import CsvDialect, LineBlock, TableRow
from textgauge.io.summary_rows import without_summary_rows
from textgauge.io.table import DelimitedTable, find_column
from textgauge.io.text import TextFile

_ROWS_IN_A_BATCH = 20_000
# Summary rows of a table of texts are looked for this far from either end.
_END_ROWS = 100
# The pattern of a wider row with quotes would take longer to compile than it saves.
_MOST_QUOTED_COLUMNS = 100


def find_columns(table: DelimitedTable, columns: Mapping[str, str], file: TextFile) -> dict[str, int]:
    """Return the position of each column that the table has, given the normalised names that it may have."""
    by_column = {column: find_column(table, names, file) for column, names in columns.items()}
    return {column: position for column, position in by_column.items() if position is not None}


def read_frame(
    table: DelimitedTable,
    file: TextFile,
    columns: Mapping[str, int],
    *,
    optional: Collection[str] = (),
    strings: Collection[str] = (),
    verbatim: Collection[str] = (),
    convert: Callable[[pl.DataFrame], pl.DataFrame] | None = None,
    drop_summaries: bool = False,
) -> pl.DataFrame:
    """Return `line` and some of a table's columns as Categorical. Cells are trimmed, and null if empty.

    Args:
        table: A table that was opened with `summaries=True`, and of which no row has been read.
        file: Its file.
        columns: The name to give each column, and its position.
        optional: Columns that are all null unless they are among `columns`.
        strings: Columns that stay String, since they hold numbers or texts rather than names.
        verbatim: Columns that are not trimmed.
        convert: Changes each batch of rows while all cells are String, as to take long texts out of it.
        drop_summaries: Whether to leave out rows such as Total at either end, as a table of texts needs.
    """
    absent = [column for column in optional if column not in columns]
    kept_as_written = {position for column, position in columns.items() if column in verbatim}
    trimmed = set(columns.values()) - kept_as_written
    parts: list[pl.DataFrame] = []
    ends = _frame_of_rows([], len(table.fields))
    for batch in _batches(table):
        if drop_summaries:
            ends = pl.concat([ends, batch])
            ends = pl.concat([ends.head(_END_ROWS), ends.slice(_END_ROWS).tail(_END_ROWS)])
        part = _named_cells(batch, columns, trimmed)
        if convert:
            part = convert(part.with_columns(pl.lit(None, pl.String).alias(column) for column in absent))
        parts.append(_with_names(part.drop(absent, strict=False), strings))
    frame = pl.concat(parts, rechunk=True)
    parts.clear()
    if drop_summaries:
        rows = [TableRow(line, cells) for *cells, line in ends.iter_rows()]
        kept = {row.line for row in without_summary_rows(iter(rows), table.fields, file)}
        if summaries := [row.line for row in rows if row.line not in kept]:
            frame = frame.filter(~pl.col("line").is_in(summaries))
    return frame.with_columns(
        pl.lit(None, pl.String if name in strings else NAME).alias(name) for name in absent
    )


def headerless_frames(
    file: TextFile,
    layout: RowLayout,
    columns: Sequence[str],
    *,
    strings: Collection[str],
    split: Callable[[int, str], list[str]],
) -> Iterator[pl.DataFrame]:
    """Yield the rows of a table without a header in batches, with cells as `read_frame` gives them.

    `split` is given each line of a block that is not regular, with its number. It returns the line's cells,
    or none if the line is to be skipped, or else raises an error.
    """
    lines, width = layout.line_buffer(file), len(columns)
    named = {column: position for position, column in enumerate(columns)}
    while block := lines.take_block():
        batch = None
        if delimiter := layout.sole_delimiter(block.text):
            batch = _parse_block(block, CsvDialect(delimiter), width, quoted=layout.dialect is not None)
        if batch is None or any((column == "").any() for column in batch.drop("line")):
            rows = (TableRow(number, split(number, line)) for number, line in block.lines())
            batch = _frame_of_rows([row for row in rows if row.cells], width)
        yield _with_names(_named_cells(batch, named, range(width)), strings)


def _batches(table: DelimitedTable) -> Iterator[pl.DataFrame]:
    """Yield at least one frame, with a column for each field and then `line`."""
    width, splitter = len(table.fields), table.splitter
    # The first row is the one that later rows are held against.
    yield _frame_of_rows(list(islice(table.rows, 1)), width)
    while splitter and (block := splitter.lines.take_block()):
        batch = _parse_block(block, splitter.dialect, width, quoted=splitter.quoted)
        if batch is None or _has_rows_to_skip(batch, table.fields):
            splitter.lines.put_back(block.lines())
            batch = _frame_of_rows(list(_rows_up_to(table.rows, block.last_line)), width)
        yield batch
    while rows := list(islice(table.rows, _ROWS_IN_A_BATCH)):
        yield _frame_of_rows(rows, width)


def _parse_block(
    block: LineBlock, dialect: CsvDialect, width: int, *, quoted: bool | None
) -> pl.DataFrame | None:
    """Return the block as a frame if each of its lines is a row of this width, and otherwise None."""
    text, delimiter = block.text, dialect.delimiter
    height = block.last_line - block.first_line + 1
    if width < 2 or dialect.padded or not delimiter.isascii() or "\r" in text:
        return None
    has_quotes = '"' in text
    if has_quotes and (quoted is None or (not quoted and '""' in text)):
        return None  # The splitter has to settle what the quotes are, or to warn of them.
    if has_quotes and quoted:
        is_regular = _are_quoted_rows(text, delimiter, width)
    else:
        # Polars refuses a row that is too long, so with the right total none is too short.
        is_regular = text.count(delimiter) == height * (width - 1)
    if not is_regular:
        return None
    header = delimiter.join(f"_{index}" for index in range(width))
    try:
        batch = pl.read_csv(
            f"{header}\n{text}\n".encode(),
            separator=delimiter,
            quote_char='"' if has_quotes and quoted else None,
            infer_schema=False,
            empty_string_is_null=False,
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    return batch.with_columns(line=pl.int_range(block.first_line, block.last_line + 1, dtype=pl.UInt32))


def _are_quoted_rows(text: str, delimiter: str, width: int) -> bool:
    """Tell whether each line is a whole row, with quotes only where RFC 4180 allows them."""
    separator = rf"\x{ord(delimiter):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    rows = rf"\A(?:{cell}(?:{separator}{cell}){{{width - 1}}}\n)*\z"
    return width <= _MOST_QUOTED_COLUMNS and bool(pl.Series([f"{text}\n"]).str.contains(rows).item())


def _has_rows_to_skip(batch: pl.DataFrame, fields: Sequence[str]) -> bool:
    """Tell whether a row may be empty, or the header again."""
    last_named = max(index for index, name in enumerate(fields) if name)
    last_cells = batch.to_series(last_named).str.strip_chars()
    if (last_cells == fields[last_named]).any():
        return True
    is_empty = pl.all_horizontal(pl.col(pl.String).str.strip_chars() == "")
    return (last_cells == "").any() and not batch.filter(is_empty).is_empty()


def _rows_up_to(rows: Iterator[TableRow], last_line: int) -> Iterator[TableRow]:
    for row in rows:
        yield row
        if row.line >= last_line:
            return


def _frame_of_rows(rows: Sequence[TableRow], width: int) -> pl.DataFrame:
    columns = list(zip(*(row.cells for row in rows), strict=True)) or [()] * width
    cells = [pl.Series(f"_{index}", column, pl.String) for index, column in enumerate(columns)]
    return pl.DataFrame([*cells, pl.Series("line", [row.line for row in rows], pl.UInt32)])


def _named_cells(batch: pl.DataFrame, columns: Mapping[str, int], trimmed: Collection[int]) -> pl.DataFrame:
    """Return `line` and these columns, with null for each empty cell."""
    by_position = {}
    for position in set(columns.values()):
        cells = batch.to_series(position)
        cells = cells.str.strip_chars() if position in trimmed else cells
        by_position[position] = cells.replace("", None) if (cells == "").any() else cells
    named = (by_position[position].alias(column) for column, position in columns.items())
    return pl.DataFrame([batch["line"], *named])


def _with_names(batch: pl.DataFrame, strings: Collection[str]) -> pl.DataFrame:
    return batch.with_columns(
        column.cast(NAME) for column in batch if column.dtype == pl.String and column.name not in strings
    )


# Converting and checking columns. A rule is written once, for one cell, and applied to each different cell.


def parse_cells(
    frame: pl.DataFrame, column: str, parse: Callable[[str, int], object], dtype: pl.DataType
) -> pl.Series:
    """Return what `parse` makes of each cell that is not null, given the cell and its first line."""
    cells = frame[column].cast(NAME)
    firsts = cells.arg_unique()
    lines = dict(zip(cells.gather(firsts).to_list(), frame["line"].gather(firsts).to_list(), strict=True))
    return _replaced(
        cells, {cell: parse(cell, line) for cell, line in lines.items() if cell is not None}, dtype
    )


def map_names(frame: pl.DataFrame, column: str, change: Callable[[str], str | None]) -> pl.Series:
    """Return a column of names with each changed. An empty result becomes null."""
    names = frame[column].cast(NAME)
    changed = {name: change(name) or None for name in distinct(names.to_frame(), column)}
    return names if list(changed) == list(changed.values()) else _replaced(names, changed, NAME)


def names_matching(frame: pl.DataFrame, column: str, pattern: str) -> list[str]:
    """Return the different names in a column in which a regular expression finds something."""
    names = frame[column].unique().cast(pl.String)
    return names.filter(names.str.contains(pattern)).to_list()


def segment_id_column(frame: pl.DataFrame) -> pl.Series:
    """Return the column `segment` with each cell as `segment_id` spells it."""
    has_spare_zeros = names_matching(frame, "segment", r"(?:^|::)0|[.,]0+$")
    return map_names(frame, "segment", segment_id) if has_spare_zeros else frame["segment"]


def _replaced(cells: pl.Series, replacements: Mapping[str, object], dtype: pl.DataType) -> pl.Series:
    if not replacements:
        return pl.repeat(None, len(cells), dtype=dtype, eager=True).alias(cells.name)
    # Position -1 stands for null.
    return pl.Series(cells.name, [*replacements.values(), None], dtype).gather(
        positions(cells, list(replacements))
    )


def truth_column(frame: pl.DataFrame, column: str, file: TextFile) -> pl.Series:
    """Return a column as Boolean, with null for a missing value."""
    return parse_cells(
        frame, column, lambda cell, line: truth(cell, column, file=file.name, line=line), pl.Boolean()
    )


def whole_number_column(
    frame: pl.DataFrame, column: str, what: str, *, least: int, file: TextFile
) -> pl.Series:
    """Return a column as integers, with null for an empty cell. `what` names the column in an error."""

    def parse(cell: str, line: int) -> int:
        return whole_number(cell, what, least=least, file=file.name, line=line)

    return parse_cells(frame, column, parse, pl.Int64())


def number_column(frame: pl.DataFrame, column: str, numbers: NumberReader) -> pl.Series:
    """Return a column as finite numbers, with null for a missing one."""
    cells = frame[column].cast(pl.String)
    values = cells.cast(pl.Float64, strict=False)
    is_plain = values.is_finite().fill_null(False)
    if numbers.point_line is None:
        with_point = (is_plain & cells.str.contains(".", literal=True)).arg_true()
        numbers.point_line = frame["line"][with_point[0]] if len(with_point) else None
    if is_plain.all():
        return values
    unusual = (~is_plain).arg_true()
    written = cells.gather(unusual).fill_null("")
    parsed = list(map(numbers.read, written, frame["line"].gather(unusual)))
    return values.scatter(unusual, pl.Series(parsed, dtype=pl.Float64))


def first_row(frame: pl.DataFrame, condition: pl.Expr | pl.Series) -> dict[str, Any] | None:
    """Return the first row that meets the condition, if any does."""
    indexes = (
        frame.select(condition).to_series() if isinstance(condition, pl.Expr) else condition
    ).arg_true()
    return frame.row(indexes[0], named=True) if len(indexes) else None


def refuse_rows(frame: pl.DataFrame, condition: pl.Expr | pl.Series, message: str, file: TextFile) -> None:
    """Raise an InputError at the first row that meets the condition, if any does."""
    if row := first_row(frame, condition):
        raise InputError(message, file=file.name, line=row["line"])
