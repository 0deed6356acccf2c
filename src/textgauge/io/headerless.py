"""Tables without a header, and what spreadsheets, pandas and R put around their cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

from textgauge.core.errors import InputError, plural
from textgauge.io.quoting import CsvDialect, Lines, dialect_of, split_line, stated_delimiter
from textgauge.io.table import DELIMITERS, TITLE_LINES, is_comment
from textgauge.io.text import TextFile, without_boms


@dataclass(frozen=True, kw_only=True)
class RowLayout:
    """Where the cells are."""

    start: int = 1  # the line of the first row
    titles: int = 0  # the lines above it that are worth a warning
    dialect: CsvDialect | None = None  # None stands for white space
    margin: int = 0  # empty columns on the left
    padding: int = 0  # and on the right
    numbered: bool = False  # whether rows begin with pandas' index or R's row name

    def lines(self, file: TextFile, *, in_order: bool = False) -> Lines:
        """The rows' lines. `in_order` is for formats in which a row's position says what it is about."""
        if self.titles:
            file.warn(f"{file.name}: skipped {plural(self.titles, 'line')} above line {self.start}.")
        lines = islice(enumerate(without_boms(file).lines(), 1), self.start - 1, None)
        return self._in_order(lines, file.name) if in_order and self.numbered else lines

    def cells(self, line: str) -> list[str]:
        return self.trim(self._split(line))

    def trim(self, cells: list[str]) -> list[str]:
        """Without spaces around each, the row's number, and the empty columns. An empty row has none."""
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
    """What shows in any format: comments, Excel's `sep=` line, and the headings that pandas and R make up."""
    frame = RowLayout()
    top = _top(head)
    for (number, line), (_, below) in pairwise([*top, (0, "")]):
        if stated := stated_delimiter(line):
            frame = replace(frame, start=number + 1, dialect=CsvDialect(stated))
        elif is_comment(line):
            frame = replace(frame, start=number + 1, titles=frame.titles + 1)
        else:
            for dialect in map(CsvDialect, DELIMITERS):
                names, cells = split_line(line, dialect)[0], split_line(below, dialect)[0]
                numbered = _heads_row_numbers(names, cells)
                # Two would be too few: 0,1 is also a number.
                if numbered or (len(names) > 2 and _are_made_up(names)):
                    return replace(frame, start=number + 1, dialect=dialect, numbered=numbered)
            break
    return frame


def find_layout(head: str, is_row: Callable[[list[str]], bool], *, spaced: bool = False) -> RowLayout | None:
    """The frame in which a line is a row, with only titles above it. With `spaced`, spaces may separate."""
    outer = outer_layout(head)
    top = [(number, line) for number, line in _top(head) if number >= outer.start]
    delimiters: Sequence[str | None] = [outer.dialect.delimiter] if outer.dialect else DELIMITERS

    @cache
    def splits(dialect: CsvDialect) -> dict[int, list[str]]:
        return {number: split_line(line, dialect)[0] for number, line in top}

    for at, (number, line) in enumerate(top):
        for delimiter in [*delimiters, None] if spaced and not outer.dialect else delimiters:
            frame = replace(outer, dialect=dialect_of(line, delimiter) if delimiter else None)
            if frame.dialect:
                rows = [splits(frame.dialect)[number] for number, _ in top[at:]]
                margin = 0 if frame.numbered else _empty_columns(rows)
                frame = replace(frame, margin=margin, padding=_empty_columns(row[::-1] for row in rows))
            if is_row(frame.cells(line)):
                above = [cells for _, title in top[:at] if (cells := frame.cells(title))]
                if not all(map(_is_title, above)):
                    return None
                start = number if above else outer.start
                return replace(frame, start=start, titles=outer.titles + len(above))
    return None


def _is_title(cells: list[str]) -> bool:
    """One cell, or a label and its value. Anything else may be a damaged row."""
    first, *more = filter(None, cells)
    return not more or first.endswith(":")


def _top(head: str) -> list[tuple[int, str]]:
    filled = ((number, line) for number, line in enumerate(head.split("\n"), 1) if line.strip())
    return [(number, line.rstrip("\r")) for number, line in islice(filled, TITLE_LINES)]


def _empty_columns(rows: Iterable[list[str]]) -> int:
    """How many the rows all begin with."""
    firsts = (next((at for at, cell in enumerate(row) if cell.strip()), None) for row in rows)
    return min((at for at in firsts if at is not None), default=0)


def _are_made_up(names: list[str]) -> bool:
    return names in ([str(at) for at in range(len(names))], [f"V{at + 1}" for at in range(len(names))])


def _heads_row_numbers(names: list[str], below: list[str]) -> bool:
    if names[0] or not 1 < len(names) == len(below) or not below[0].isdecimal():
        return False
    return _are_made_up(names[1:]) or all(re.match(r"[^\W\d]", name) for name in names[1:])
