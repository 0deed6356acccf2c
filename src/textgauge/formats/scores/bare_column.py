"""One number on each line, parallel to the segments."""

import re
from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import pair_in_name
from textgauge.formats.scores.plain_table import named_after
from textgauge.formats.scores.sheet import PairFilter, Sheet
from textgauge.io.headerless import RowLayout, outer_layout
from textgauge.io.numbers import NumberReader, is_value
from textgauge.io.table import Preview, base_name
from textgauge.io.text import TextFile


def fits(head: Preview) -> bool:
    # The first line may be a heading. A fault further down is better named by its line.
    frame = outer_layout(head.text)
    lines = [line for line in head.text.split("\n")[frame.start - 1 :] if line.strip()]
    return any(is_value(_cell(line, frame)) for line in lines[:2])


def read(file: TextFile, sheet: Sheet) -> None:
    column = sheet.column(named_after(file), None)
    for line, key, value in values(file, sheet.pairs):
        column.add(key, value, file.name, line)
        column.length = int(key.segment or 0)


def values(file: TextFile, pairs: PairFilter) -> Iterator[tuple[int, Key, float | None]]:
    """Each line's number, key and value. The language pair is that of the file's name."""
    if not pairs.keeps(pair := pair_in_name(base_name(file))):
        return
    frame = outer_layout(file.head())
    cells = [_cell(line, frame) for _, line in frame.lines(file, in_order=True)]
    while not cells[-1] and len(cells) > 1:
        cells.pop()
    headed = not frame.numbered and not is_value(cells[0]) and re.match(r"[^\W\d]", cells[0]) is not None
    if headed:
        file.warn(
            f"{file.name}: took '{cells[0][:40]}' for a heading, so line {frame.start + 1} is segment 1."
        )
    elif not frame.numbered and _may_be_pandas_heading(cells):
        raise InputError(
            "the 0 may be a score or the heading that pandas gives a column. If it is the heading, remove "
            "it, or save with header=False. If it is a score, write 0.0.",
            file=file.name,
            line=frame.start,
        )
    cells = cells[headed:]
    before_commas = [cell.partition(",")[0] for cell in cells if "," in cell]
    if len(cells) > 1 and any(
        before_commas == [str(n + start) for n in range(len(cells))] for start in (0, 1)
    ):
        raise InputError(
            "these may be numbers with decimal commas, or segment numbers and scores. Write decimal points, "
            "or add the header segment,score.",
            file=file.name,
        )
    with NumberReader(file, by_position=True) as numbers:
        for segment, cell in enumerate(cells, 1):
            line = frame.start - 1 + headed + segment
            yield line, Key(None, pair, None, str(segment)), numbers.read(cell, line)
    if before_commas:
        file.warn(f"{file.name}: read each line as one number with a decimal comma.")


def _may_be_pandas_heading(cells: list[str]) -> bool:
    """Whether a first 0 is unlike the rest, which have decimals or are on a short scale without 0."""
    first, *rest = cells
    if first != "0" or not rest or "0" in rest:
        return False
    return not any(cell.removeprefix("-").isdigit() for cell in rest) or len(rest) >= 4 * len(set(rest)) > 4


def _cell(line: str, frame: RowLayout) -> str:
    if frame.numbered:
        # Several cells stay apart, so that they are refused and not taken for a number with a comma.
        return " ".join(frame.cells(line))
    # Empty columns on the left too, but ,5 may be a half.
    cell = line.strip().rstrip(",;").lstrip(";")
    return (cell.lstrip(",") if "." in cell or '"' in cell else cell).strip('"')
