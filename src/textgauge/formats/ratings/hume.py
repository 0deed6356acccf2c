"""HUME's uccascores: a row for each segment, with the score and then nine partial scores."""

from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.core.key import Key
from textgauge.core.language import pair_in_name
from textgauge.formats.ratings.builder import JudgmentsBuilder, rating_rows, with_names
from textgauge.io.headerless import RowLayout, RowNumbers, find_layout
from textgauge.io.numbers import NumberReader, is_value
from textgauge.io.table import Preview, base_name, find_column, read_columns
from textgauge.io.text import TextFile

_WIDTH = 10
_NAMES = ("all", "atomic", "struct")


def fits(preview: Preview) -> bool:
    """Tell whether the file has HUME's header, or a row of ten numbers."""
    return preview.has(*_NAMES) or find_layout(preview.text, _is_row) is not None


def read_judgments(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add each segment's overall score."""
    if not builder.pairs.keeps(pair := pair_in_name(base_name(file))):
        return
    builder.declare("hume", Scale("hume", 0, 1))
    cells = _cells_below_header(file) if Preview(file).has(*_NAMES) else _cells_without_header(file)
    ratings = []
    with NumberReader(file, by_position=True) as numbers:
        for segment, (line, cell) in enumerate(cells, 1):
            if (value := numbers.read(cell, line)) is not None and not 0 <= value <= 1:
                raise _not_hume(file, line)
            ratings.append((line, Key(None, pair, None, str(segment)), value))
    builder.add(with_names(rating_rows(ratings), dimension="hume"), file.name)


def _cells_below_header(file: TextFile) -> Iterator[tuple[int, str]]:
    """Yield each segment's line and score. An empty row keeps its place, and the header again has none."""
    table = read_columns(file, _NAMES)
    if (score := find_column(table, "all", file)) is None:
        raise _not_hume(file, table.header_line)
    row_numbers = RowNumbers(file.name)
    rows_above, expected_line = 0, table.header_line + 1
    for line, cells in table.rows:
        empty_lines = [
            number for number in range(expected_line, line) if number not in table.repeated_headers
        ]
        yield from ((number, "") for number in empty_lines)
        rows_above += len(empty_lines)
        if not table.fields[0] and cells[0].strip().isdecimal():
            row_numbers.check(cells[0].strip(), rows_above, line)
        yield line, cells[score].strip()
        rows_above, expected_line = rows_above + 1, line + 1


def _cells_without_header(file: TextFile) -> Iterator[tuple[int, str]]:
    layout = find_layout(file.head(), _is_row) or RowLayout()
    rows = [(line, layout.cells(text)) for line, text in layout.lines(file, in_order=True)]
    while not rows[-1][1]:
        rows.pop()
    for line, cells in rows:
        score = cells[0] if cells else ""
        if len(cells) != _WIDTH and any(map(str.isdigit, score)):
            raise _not_hume(file, line)
        yield line, score


def _is_row(cells: list[str]) -> bool:
    return len(cells) == _WIDTH and all(map(is_value, cells))


def _not_hume(file: TextFile, line: int) -> InputError:
    return InputError(
        f"this is not a row of HUME scores: {_WIDTH} numbers from 0 to 1. Any other table needs a header "
        "with system, segment and score.",
        file=file.name,
        line=line,
    )
