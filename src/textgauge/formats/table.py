"""CSV and TSV with a header, as programs and spreadsheets write them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from textgauge.formats.quoting import Dialect, Lines, Row, quoted_rows, split_row, tab_rows
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError, listing, plural

DELIMITERS = ("\t", ",", ";")

# The header is looked for among this many lines.
_TITLE_LINES = 20


@dataclass(frozen=True, kw_only=True)
class Table:
    """Field names as written, but trimmed, and rows with exactly one cell for each."""

    fields: tuple[str, ...]
    header_line: int
    rows: Iterator[Row]


@dataclass(frozen=True)
class _Header:
    line: int
    fields: tuple[str, ...]
    dialect: Dialect
    quoted: bool


def normalise(name: str) -> str:
    """A field name without case, spacing or separators: 'Doc ID', 'doc_id' and 'docId' are all 'docid'."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", name).casefold()


def read_table(file: TextFile, *, known: Callable[[str], bool], delimiter: str = ",") -> Table:
    """Stream a table. A file without any text has no fields and no rows.

    `known` says whether a normalised name is one that the caller expects, which tells the header from
    titles above it. The header decides the delimiter, and `delimiter` serves if it has just one field.
    """
    lines: Lines = enumerate(file.lines(), 1)
    filled = next(((number, line) for number, line in lines if line.strip()), None)
    if not filled:
        return Table(fields=(), header_line=1, rows=iter(()))
    top = [filled, *islice(lines, _TITLE_LINES)]
    delimiters = tuple(dict.fromkeys((delimiter, *DELIMITERS)))
    if stated := re.fullmatch(r'"?sep=([^"\r])"?[,;\s]*', top[0][1], re.IGNORECASE):
        delimiters, top = (stated[1],), top[1:]
    if not (header := _find_header(top, delimiters, known, file)):
        return Table(fields=(), header_line=1, rows=iter(()))
    lines = chain((line for line in top if line[0] > header.line), lines)
    if header.dialect.delimiter == "\t" and not header.quoted:
        rows = tab_rows(lines, _named_width(header.fields), file)
    else:
        rows = quoted_rows(lines, header.dialect, file.name)
    return Table(fields=header.fields, header_line=header.line, rows=_checked(rows, header, file))


def header_names(line: str) -> list[list[str]]:
    """The normalised names that a line would have as a header, under each delimiter."""
    return [list(map(normalise, _as_header(1, line, delimiter).fields)) for delimiter in DELIMITERS]


def _as_header(number: int, line: str, delimiter: str) -> _Header:
    padded = delimiter != "\t" and 0 < line.count(delimiter) == line.count(delimiter + " ")
    dialect = Dialect(delimiter, padded)
    try:
        cells, quoted = split_row(number, line, iter(()), dialect, "")
    except InputError:
        cells, quoted = line.split(delimiter), []
    return _Header(number, tuple(map(str.strip, cells)), dialect, bool(quoted))


def _find_header(
    top: list[tuple[int, str]], delimiters: tuple[str, ...], known: Callable[[str], bool], file: TextFile
) -> _Header | None:
    def merit(header: _Header) -> tuple[int, int]:
        return len({name for name in map(normalise, header.fields) if known(name)}), len(header.fields)

    def filled(header: _Header) -> int:
        return sum(map(bool, header.fields))

    readings = [max((_as_header(*line, each) for each in delimiters), key=merit) for line in top]
    if not (readings := [reading for reading in readings if filled(reading)]):
        return None
    best = max(readings, key=lambda reading: merit(reading)[0])
    texts = dict(top)
    titles = [reading.line for reading in readings if reading.line < best.line]
    # With one known name, the "header" may be a segment, unless the lines above are too narrow to be rows.
    if merit(best)[0] < 2 and any(
        filled(_as_header(line, texts[line], best.dialect.delimiter)) >= filled(best) for line in titles
    ):
        return readings[0]
    if titles:
        file.warn(f"{file.name}: skipped {plural(len(titles), 'line')} above the header on line {best.line}.")
    return best


def _named_width(fields: tuple[str, ...]) -> int:
    return max(index for index, name in enumerate(fields, 1) if name)


def _checked(rows: Iterator[Row], header: _Header, file: TextFile) -> Iterator[Row]:
    width, named = len(header.fields), _named_width(header.fields)
    names = list(header.fields)
    first_width = skipped = 0
    first_skipped: list[int] = []
    for row in rows:
        cells = row.cells
        # In a table of one column, a blank line is an empty value.
        if width > 1 and (cells == names or not any(map(str.strip, cells))):
            if len(cells) > 1:
                skipped += 1
                first_skipped = [*first_skipped, row.line][:5]
            continue
        first_width = first_width or len(cells)
        if len(cells) != width:
            # A delimiter that ends every row is harmless. On one row, it shows that cells have shifted.
            if len(cells) != first_width or len(cells) < named or any(map(str.strip, cells[width:])):
                raise _wrong_width(row, header, file.name)
            row = Row(row.line, (cells + [""] * width)[:width])
        yield row
    if skipped:
        file.warn(
            f"{file.name}: skipped {plural(skipped, 'row')} with only empty fields or the header again "
            f"(line {listing(first_skipped, total=skipped)})."
        )


def _wrong_width(row: Row, header: _Header, file: str) -> InputError:
    delimiter = "a tab" if header.dialect.delimiter == "\t" else f"'{header.dialect.delimiter}'"
    return InputError(
        f"the row has {plural(len(row.cells), 'field')}, but the header on line {header.line} has "
        f"{len(header.fields)}. Give every row all its fields, and put quotes around any text that holds "
        f"{delimiter} or a line break.",
        file=file,
        line=row.line,
    )
