"""The score files of the WMT metrics task, in the layouts of 2016 and 2020. Error metrics are negated."""

from enum import Enum
from functools import cache
from typing import NamedTuple

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.scores.sheet import Column, Sheet
from textgauge.io.headerless import RowLayout, find_layout
from textgauge.io.numbers import NumberReader, is_value, segment_id, whole_number
from textgauge.io.table import Preview, fields_in
from textgauge.io.text import TextFile


class _Layout(Enum):
    SYSTEM_2016 = "METRIC PAIR TEST-SET SYSTEM SCORE"
    SEGMENT_2016 = "METRIC PAIR TEST-SET SYSTEM SEGMENT SCORE"
    SYSTEM_2020 = "METRIC PAIR TEST-SET REFERENCE-SET SYSTEM SCORE"
    SEGMENT_2020 = "METRIC PAIR TEST-SET REFERENCE-SET SYSTEM DOCUMENT SEGMENT SCORE"


class _Place(NamedTuple):
    column: Column
    test_set: str
    pair: str
    system: str


def fits(head: Preview) -> bool:
    return _frame(head.text) is not None


def read(file: TextFile, sheet: Sheet) -> None:
    head = file.head()
    frame = _frame(head) or RowLayout()
    first = next(filter(None, map(frame.cells, head.split("\n")[frame.start - 1 :])))
    layout = _layout(first, file.name)
    width = len(layout.value.split())
    named = 5 if layout in (_Layout.SYSTEM_2020, _Layout.SEGMENT_2020) else 4
    separator = frame.dialect.delimiter if frame.dialect else None
    is_plain = not frame.margin and not frame.numbered

    @cache
    def place_of(metric: str, pair: str, test_set: str, *names: str) -> _Place | None:
        pair, system = normal_pair(pair), names[-1].strip()
        if not (metric.strip() and test_set.strip() and system and is_pair(pair)):
            raise InputError(f"the row is not {layout.value}. Correct it.", file=file.name, line=number)
        if layout is _Layout.SYSTEM_2020 and segment_id(system).isdecimal():
            raise InputError(
                "this row has a segment number, but the first row has a name there. Keep each layout in "
                "a file of its own.",
                file=file.name,
                line=number,
            )
        if not sheet.pairs.keeps(pair):
            return None
        track, _, test_set = test_set.strip().rpartition("+")
        references = names[0].strip() if named == 5 else None
        column = sheet.column(metric.strip(), True, reference_set=references, track=track or None)
        return _Place(column, test_set, pair, system)

    @cache
    def segment_of(*cells: str) -> str | None:
        if not cells:
            return None
        position = whole_number(cells[-1], "segment number", least=1, file=file.name, line=number)
        return "::".join([*map(str.strip, cells[:-1]), str(position)])

    with NumberReader(file) as numbers:
        for number, line in frame.lines(file):
            fields = line.split(separator)
            if len(fields) != width or not is_plain or '"' in line or not fields[0].strip():
                if not line.strip(" \t\r,;"):
                    continue
                fields = _fields(line, frame, layout, file.name, number)
            if place := place_of(*fields[:named]):
                column, test_set, pair, system = place
                key = Key(test_set, pair, system, segment_of(*fields[named:-1]))
                column.add(key, numbers.read(fields[-1], number), file.name, number)


def _frame(head: str) -> RowLayout | None:
    def is_row(cells: list[str]) -> bool:
        # A last cell with a space in it shows that not only tabs separate.
        return (
            any(map(is_value, cells[4:]))
            and is_pair(cells[1])
            and not is_value(cells[2])
            and " " not in cells[-1]
        )

    return find_layout(head, is_row, spaced=True)


def _fields(line: str, frame: RowLayout, layout: _Layout, file: str, number: int) -> list[str]:
    width = len(layout.value.split())
    fields = frame.cells(line)
    # Files are joined from parts with tabs and parts with spaces.
    if len(fields) != width and fields and fields[-1] and len(spaced := RowLayout().cells(line)) == width:
        return spaced
    if len(fields) != width:
        raise InputError(
            f"the row has {fields_in(fields)}, but the first has {width}: {layout.value}. Check "
            "that the file is whole, and of one level.",
            file=file,
            line=number,
        )
    return fields


def _layout(fields: list[str], file: str) -> _Layout:
    if len(fields) == 5:
        return _Layout.SYSTEM_2016
    if len(fields) == 6:
        return _Layout.SEGMENT_2016 if is_value(fields[4]) else _Layout.SYSTEM_2020
    if len(fields) == 8:
        return _Layout.SEGMENT_2020
    raise InputError(
        f"the first row has {len(fields)} fields. WMT's scores are read in these layouts: "
        f"{'; '.join(layout.value for layout in _Layout)}. Document scores are not read.",
        file=file,
    )
