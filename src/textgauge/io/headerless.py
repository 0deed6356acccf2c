"""Find the cells of a table without a header, amid what spreadsheets, pandas and R put around them."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

from textgauge.core.errors import InputError, WarningRecord, plural
from textgauge.io.quoting import CsvDialect, LineBuffer, Lines, dialect_of, split_line, stated_delimiter
from textgauge.io.table import DELIMITERS, TITLE_LINES, is_comment
from textgauge.io.text import TextFile, without_boms


@dataclass(frozen=True, kw_only=True)
class RowLayout:
    """Where the rows of a file begin, and where the cells are in each."""

    start: int = 1  # the line of the first row
    titles: int = 0  # the lines above it that are worth a warning
    dialect: CsvDialect | None = None  # None stands for white space
    margin: int = 0  # empty columns on the left
    padding: int = 0  # and on the right
    numbered: bool = False  # whether rows begin with pandas' index or R's row name

    def line_buffer(self, file: TextFile) -> LineBuffer:
        """Return the file's lines from the first row on."""
        if self.titles:
            message = f"{file.name}: skipped {plural(self.titles, 'line')} above line {self.start}."
            file.warn(WarningRecord(message, "title-lines"))
        lines = LineBuffer(without_boms(file))
        deque(islice(lines, self.start - 1), maxlen=0)
        return lines

    def lines(self, file: TextFile, *, in_order: bool = False) -> Lines:
        """Return the rows' lines. `in_order` is for formats in which a row's position gives its segment."""
        lines = iter(self.line_buffer(file))
        return self._in_order(lines, file.name) if in_order and self.numbered else lines

    def cells(self, line: str) -> list[str]:
        """Return the cells of a line, as `trim` leaves them."""
        return self.trim(self._split(line))

    def sole_delimiter(self, text: str) -> str | None:
        """Return the delimiter of these lines, if splitting at it is all that it takes to get their cells."""
        if self.numbered or self.margin or self.padding:
            return None
        if self.dialect:
            return self.dialect.delimiter
        separators = [space for space in "\t " if space in text]
        return separators[0] if len(separators) == 1 and '"' not in text else None

    def trim(self, cells: list[str]) -> list[str]:
        """Return the cells trimmed, without the row's number and the empty columns. An empty row has none."""
        cells = list(map(str.strip, cells))
        if self.numbered or (self.margin and not any(cells[: self.margin])):
            del cells[: self.margin or 1]
        if self.padding and not any(cells[-self.padding :]):
            del cells[-self.padding :]
        return cells if any(cells) else []

    def _split(self, line: str) -> list[str]:
        if self.dialect:
            return split_line(line, self.dialect)[0]
        return [cell.strip('"') for cell in line.split()] if '"' in line else line.split()

    def _in_order(self, lines: Lines, file: str) -> Lines:
        numbers = RowNumbers(file)
        for number, line in lines:
            numbers.check("".join(self._split(line)[:1]).strip(), number - self.start, number)
            yield number, line


class RowNumbers:
    """pandas' index or R's row names, which must count up from 0 or 1 where position gives the segment."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._first: int | None = None

    def check(self, label: str, rows_above: int, line: int) -> None:
        """Refuse a row whose label is not the next number."""
        if not label:
            return
        if self._first is None:
            self._first = int(label != "0")
        if label != str(expected := self._first + rows_above):
            raise InputError(
                f"the row is numbered {label[:20]}, not {expected}, so rows were sorted or left out. "
                "They are matched to segments by position: write all of them, in order.",
                file=self._file,
                line=line,
            )


def outer_layout(head: str) -> RowLayout:
    """Return the layout that shows in any format, by comments, `sep=` and the headings of pandas and R."""
    layout = RowLayout()
    top = _top(head)
    for (number, line), (_, below) in pairwise([*top, (0, "")]):
        if stated := stated_delimiter(line):
            layout = replace(layout, start=number + 1, dialect=CsvDialect(stated))
        elif is_comment(line):
            layout = replace(layout, start=number + 1, titles=layout.titles + 1)
        else:
            for dialect in map(CsvDialect, DELIMITERS):
                names, cells = split_line(line, dialect)[0], split_line(below, dialect)[0]
                numbered = _heads_row_numbers(names, cells)
                # Two would be too few: 0,1 is also a number.
                if numbered or (len(names) > 2 and _are_made_up(names)):
                    return replace(layout, start=number + 1, dialect=dialect, numbered=numbered)
            break
    return layout


def find_layout(head: str, is_row: Callable[[list[str]], bool], *, spaced: bool = False) -> RowLayout | None:
    """Return the layout in which some line is a row, with only titles above it.

    With `spaced`, white space may separate the cells.
    """
    outer = outer_layout(head)
    top = [(number, line) for number, line in _top(head) if number >= outer.start]
    delimiters = [outer.dialect.delimiter] if outer.dialect else DELIMITERS

    @cache
    def rows_in(dialect: CsvDialect) -> list[list[str]]:
        return [split_line(line, dialect)[0] for _, line in top]

    def layouts(index: int, line: str) -> Iterator[RowLayout]:
        for dialect in (dialect_of(line, delimiter) for delimiter in delimiters):
            rows = rows_in(dialect)[index:]
            margin = 0 if outer.numbered else _empty_columns(rows)
            yield replace(
                outer, dialect=dialect, margin=margin, padding=_empty_columns(row[::-1] for row in rows)
            )
        if spaced and not outer.dialect:
            yield outer

    for index, (number, line) in enumerate(top):
        if layout := next((layout for layout in layouts(index, line) if is_row(layout.cells(line))), None):
            above = [cells for _, title in top[:index] if (cells := layout.cells(title))]
            if not all(map(_is_title, above)):
                return None
            return replace(layout, start=number if above else outer.start, titles=outer.titles + len(above))
    return None


def _is_title(cells: list[str]) -> bool:
    """Tell whether a line is one cell, or a label and its value. Anything else may be a damaged row."""
    first, *more = filter(None, cells)
    return not more or first.endswith(":")


def _top(head: str) -> list[tuple[int, str]]:
    filled = ((number, line) for number, line in enumerate(head.split("\n"), 1) if line.strip())
    return [(number, line.rstrip("\r")) for number, line in islice(filled, TITLE_LINES)]


def _empty_columns(rows: Iterable[list[str]]) -> int:
    """Return the number of empty cells that all rows begin with."""
    margins: list[int] = []
    for row in rows:
        if row and row[0].strip():
            return 0
        margins += islice((index for index, cell in enumerate(row) if cell.strip()), 1)
    return min(margins, default=0)


def _are_made_up(names: list[str]) -> bool:
    return names in (
        [str(index) for index in range(len(names))],
        [f"V{index + 1}" for index in range(len(names))],
    )


def _heads_row_numbers(names: list[str], below: list[str]) -> bool:
    if names[0] or not 1 < len(names) == len(below) or not below[0].isdecimal():
        return False
    return _are_made_up(names[1:]) or all(re.match(r"[^\W\d]", name) for name in names[1:])
