"""Tables of numbers: what their first lines show, and their rows, which WMT also separates by spaces."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from textgauge.core.errors import InputError, plural
from textgauge.io.compression import SUFFIXES
from textgauge.io.quoting import Lines, Row
from textgauge.io.summary_rows import without_summary_rows
from textgauge.io.table import (
    Table,
    fields_in,
    header_names,
    is_comment,
    is_header_again,
    normalise,
    read_table,
)
from textgauge.io.text import TextFile


class Head:
    """The start of a file, from which its format is told."""

    def __init__(self, file: TextFile) -> None:
        self.text = file.head()
        self.lines = [line.rstrip("\r") for line in self.text.split("\n") if line.strip()][:20]
        if not self.lines:
            raise InputError("the file is empty. Check the program that wrote it.", file=file.name)
        self.first = self.lines[0]

    @cached_property
    def _headers(self) -> list[set[str]]:
        return [set(names) for line in self.lines for names in (*header_names(line), _spaced_names(line))]

    def has(self, *columns: str) -> bool:
        """Whether a header has all these columns, each given as its normalised names: 'system sys'."""
        return any(all(names.intersection(each.split()) for each in columns) for names in self._headers)


def base_name(file: TextFile) -> str:
    """The file's name without its folder and the suffix of its compression."""
    name = os.path.basename(file.name)
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


def read_columns(
    file: TextFile, known: Collection[str], *, mixed: bool = False, summaries: bool = False
) -> Table:
    """A table with some of the `known` names. With `mixed`, spaces may separate cells below tabs too.

    `summaries` is as for `read_table`.
    """

    def merit(names: list[str]) -> int:
        return len(set(names).intersection(known))

    top = file.head().split("\n")[:40]
    merits = [max(map(merit, header_names(line))) for line in top]
    delimited = max(merits)
    # Below a header with delimiters, words between spaces are a text.
    top_end = next((at for at, own in enumerate(merits, 1) if own > 1 and not is_comment(top[at - 1])), None)
    candidates = enumerate(top[:top_end], 1)
    at, header = max(candidates, key=lambda line: (merit(_spaced_names(line[1])), line[1][:1] != "#"))
    spaced = merit(_spaced_names(header))
    if spaced < delimited or (spaced == delimited and not (mixed and "\t" in header and '"' not in header)):
        return read_table(file, known=known.__contains__, summaries=summaries)
    if titles := sum(bool(line.strip()) for line in top[: at - 1]):
        file.warn(f"{file.name}: skipped {plural(titles, 'line')} above the header on line {at}.")
    fields = header.split()
    # A lone # may also head a column of row numbers.
    if fields[0] != "#" or len("".join(top[at : at + 1]).split()) != len(fields):
        fields = header.lstrip().removeprefix("#").split()
    lines = (line for line in enumerate(file.lines(), 1) if line[0] > at)
    repeated: set[int] = set()
    rows = _spaced_rows(lines, fields, file.name, repeated)
    rows = rows if summaries else without_summary_rows(rows, fields, file)
    return Table(fields=tuple(fields), header_line=at, rows=rows, repeated_headers=repeated)


def find_column(table: Table, names: str, file: TextFile) -> int | None:
    """The position of the first of these normalised names that the table has."""
    fields = list(map(normalise, table.fields))
    name = next((name for name in names.split() if name in fields), None)
    if name and fields.count(name) > 1:
        raise InputError(
            f"{fields.count(name)} columns are called '{table.fields[fields.index(name)]}'. Keep one.",
            file=file.name,
            line=table.header_line,
        )
    return fields.index(name) if name else None


def select(table: Table, file: TextFile, *columns: str) -> Iterator[Row]:
    """Each row's trimmed cells in these columns, named as for `find_column`; '' where there is none."""
    positions = [find_column(table, names, file) for names in columns]
    for line, cells in table.rows:
        yield Row(line, ["" if at is None else cells[at].strip() for at in positions])


def _spaced_names(line: str) -> list[str]:
    return list(map(normalise, line.removeprefix("#").split()))


def _spaced_rows(lines: Lines, fields: list[str], file: str, repeated: set[int]) -> Iterator[Row]:
    for number, line in lines:
        if not (cells := line.split()):
            continue
        if cells[-1] == fields[-1] and is_header_again(cells, fields):
            repeated.add(number)
            continue
        # Only tabs can show an empty cell, or a space inside one.
        if len(cells) != len(fields) and len(cells := re.split(r" *\t *", line.strip(" \r"))) != len(fields):
            raise InputError(
                f"the row has {fields_in(line.split())}, but the header has {len(fields)}. Write "
                "NaN for a missing value, and separate fields with tabs if a name has a space.",
                file=file,
                line=number,
            )
        yield Row(number, cells)
