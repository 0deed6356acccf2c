"""HUME's uccascores: a row for each segment, with the score and then nine partial scores."""

from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import pair_in_name
from textgauge.formats.judgments.collector import Collector
from textgauge.io.headerless import RowLayout, RowNumbers, find_layout
from textgauge.io.numbers import NumberReader, is_value
from textgauge.io.table import Preview, base_name, find_column, read_columns
from textgauge.io.text import TextFile

_WIDTH = 10
_NAMES = ("all", "atomic", "struct")


def fits(head: Preview) -> bool:
    return head.has(*_NAMES) or find_layout(head.text, _is_row) is not None


def read(file: TextFile, collector: Collector) -> None:
    if not collector.pairs.keeps(pair := pair_in_name(base_name(file))):
        return
    collector.declare("hume", Scale("hume", 0, 1))
    with NumberReader(file, by_position=True) as numbers:
        for line, segment, cell in (_named if Preview(file).has(*_NAMES) else _bare)(file):
            if (value := numbers.read(cell, line)) is None:
                continue
            if not 0 <= value <= 1:
                raise _not_hume(file, line)
            collector.add(Judgment(Key(None, pair, None, str(segment)), value, "hume"), file.name, line)


def _named(file: TextFile) -> Iterator[tuple[int, int, str]]:
    """Each row's line, segment and score. An empty row keeps its place, and the header again has none."""
    table = read_columns(file, _NAMES)
    if (score := find_column(table, "all", file)) is None:
        raise _not_hume(file, table.header_line)
    numbers = RowNumbers(file.name)
    segment, expected = 0, table.header_line + 1
    for line, cells in table.rows:
        for skipped in range(expected, line):
            if skipped not in table.repeated_headers:
                yield skipped, (segment := segment + 1), ""
        if not table.fields[0] and cells[0].strip().isdecimal():
            numbers.check(cells[0].strip(), segment, line)
        yield line, (segment := segment + 1), cells[score].strip()
        expected = line + 1


def _bare(file: TextFile) -> Iterator[tuple[int, int, str]]:
    frame = find_layout(file.head(), _is_row) or RowLayout()
    rows = [(line, frame.cells(text)) for line, text in frame.lines(file, in_order=True)]
    while not rows[-1][1]:
        rows.pop()
    for segment, (line, cells) in enumerate(rows, 1):
        if len(cells) != _WIDTH and any(map(str.isdigit, "".join(cells[:1]))):
            raise _not_hume(file, line)
        yield line, segment, "".join(cells[:1])


def _is_row(cells: list[str]) -> bool:
    return len(cells) == _WIDTH and all(map(is_value, cells))


def _not_hume(file: TextFile, line: int) -> InputError:
    return InputError(
        f"this is not a row of HUME scores: {_WIDTH} numbers from 0 to 1. Any other table needs a header "
        "with system, segment and score.",
        file=file.name,
        line=line,
    )
