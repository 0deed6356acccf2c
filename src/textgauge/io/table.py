"""CSV and TSV with a header, as programs and spreadsheets write them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice, pairwise

from textgauge.core.errors import InputError, listing, plural
from textgauge.io.quoting import (
    MAX_COLUMNS,
    Dialect,
    Lines,
    Row,
    dialect_of,
    quoted_rows,
    split_line,
    split_row,
    stated_delimiter,
    tab_rows,
    too_wide,
)
from textgauge.io.summary_rows import without_summary_rows
from textgauge.io.text import TextFile, with_row_ends

DELIMITERS = ("\t", ",", ";", "|")

# The header is looked for among this many lines.
TITLE_LINES = 20
# R's write.table separates by spaces, and quotes every name.
_QUOTED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")++\r?')
# What pandas and readr call a column without a name, such as a saved index that was read in again.
_UNNAMED = re.compile(r"Unnamed: \d+(?:\.\d+)?|\.\.\.\d+")
# Below the header of a table that Markdown or a database's shell drew.
_RULE = re.compile(r"[|: ]*+--[-: ]*+[|+][-+|: ]*+\r?")


@dataclass(frozen=True, kw_only=True)
class Table:
    """Field names as written, but trimmed, and rows with exactly one cell for each."""

    fields: tuple[str, ...]
    header_line: int
    rows: Iterator[Row]
    # The lines that had the header again, among the rows read so far.
    repeated_headers: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class _Header:
    line: int
    fields: tuple[str, ...]
    dialect: Dialect
    quoted: bool


def normalise(name: str) -> str:
    """A field name without case, spacing or separators: 'Doc ID', 'doc_id' and 'docId' are all 'docid'."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", name).casefold()


def is_comment(line: str) -> bool:
    """Whether a line above a table is a remark, or the one that PowerShell writes."""
    return line.startswith(("# ", '"# ', "#TYPE "))


def read_table(
    file: TextFile, *, known: Callable[[str], bool], delimiter: str = ",", summaries: bool = False
) -> Table:
    """Stream a table. A file without any text has no fields and no rows.

    `known` says whether a normalised name is one that the caller expects, which tells the header from
    titles above it. The header decides the delimiter, and `delimiter` serves if it has just one field.
    Rows such as Total are left out, unless `summaries` leaves them to the caller.
    """
    lines: Lines = enumerate(with_row_ends(file).lines(), 1)
    filled = next(((number, line) for number, line in lines if line.strip()), None)
    if not filled:
        return Table(fields=(), header_line=1, rows=iter(()))
    top = [filled, *islice(lines, TITLE_LINES)]
    delimiters = tuple(dict.fromkeys((delimiter, *DELIMITERS)))
    if stated := stated_delimiter(top[0][1]):
        delimiters, top = (stated,), top[1:]
    if not (header := _find_header(top, delimiters, known, file)):
        return Table(fields=(), header_line=1, rows=iter(()))
    if len(header.fields) > MAX_COLUMNS:
        raise too_wide(file.name, header.line)
    lines = chain((line for line in top if line[0] > header.line), lines)
    first_row = dict(top).get(header.line + 1, "")
    if header.dialect.delimiter == "|" and _RULE.fullmatch(first_row):
        raise InputError(
            "this table is drawn for reading, as in Markdown. Save it as CSV or TSV.",
            file=file.name,
            line=header.line + 1,
        )
    if _lacks_row_names(header, first_row):
        header = replace(header, fields=("", *header.fields))
        file.warn(
            f"{file.name}: rows have one field more than the header. The first was taken for R's row name."
        )
    if header.dialect.delimiter == "\t" and not header.quoted:
        rows = tab_rows(lines, _named_width(header.fields), file)
    else:
        rows = quoted_rows(lines, header.dialect, file.name)
    fields = tuple(
        "" if _UNNAMED.fullmatch(name) and not known(normalise(name)) else name
        for name in without_hash(header.fields, known)
    )
    repeated: set[int] = set()
    rows = _checked(rows, header, file, repeated)
    rows = rows if summaries else without_summary_rows(rows, fields, file)
    return Table(fields=fields, header_line=header.line, rows=rows, repeated_headers=repeated)


def without_hash(fields: Sequence[str], known: Callable[[str], bool]) -> Sequence[str]:
    """NumPy's savetxt and many scripts write the header as a comment."""
    if len(fields) < 2 or not fields[0].startswith("#") or known(normalise(fields[0])):
        return fields
    name = normalise(first := fields[0][1:].strip())
    return [first, *fields[1:]] if name and known(name) and name not in map(normalise, fields) else fields


def is_header_again(cells: Sequence[str], names: Sequence[str]) -> bool:
    """As where files were joined, each perhaps with a byte-order mark."""
    return cells[1:] == names[1:] and cells[0].lstrip("\ufeff").strip('"') == names[0].strip('"')


def fields_in(cells: Sequence[str]) -> str:
    """How many a row has. A lone one is shown, as it is often no row but a footnote or a stray character."""
    return plural(len(cells), "field") + (f" ({cells[0][:30]!r})" if len(cells) == 1 else "")


def header_names(line: str) -> list[list[str]]:
    """The normalised names that a line would have as a header, under each delimiter."""
    headers = (without_hash(each.fields, _is_word) for each in _as_headers(1, line, DELIMITERS))
    return [list(map(normalise, fields)) for fields in headers]


def _is_word(name: str) -> bool:
    return not name.startswith("#")


def _as_headers(number: int, line: str, delimiters: tuple[str, ...]) -> list[_Header]:
    spaced = (" ",) if _QUOTED_NAMES.fullmatch(line) else ()
    return [_as_header(number, line, delimiter) for delimiter in delimiters + spaced]


def _as_header(number: int, line: str, delimiter: str) -> _Header:
    dialect = dialect_of(line, delimiter)
    cells, quoted = split_line(line, dialect)
    return _Header(number, tuple(map(str.strip, cells)), dialect, bool(quoted))


def _lacks_row_names(header: _Header, first_row: str) -> bool:
    """R's write.table begins each row with its number in quotes, and gives that column no heading."""
    cells, quoted = split_line(first_row, header.dialect)
    bare = ["" if at in quoted else cell for at, cell in enumerate(cells)]
    if header.dialect.delimiter == "," and _has_split_number(bare):
        return False
    is_numbered = 0 in quoted and cells[0].isdecimal()
    return header.quoted and is_numbered and len(cells) == len(header.fields) + 1 and bool(cells[-1])


def _has_split_number(cells: Sequence[str]) -> bool:
    """Whether two neighbours may be one number with a decimal comma."""
    return any(whole.lstrip("-").isdecimal() and rest.isdecimal() for whole, rest in pairwise(cells))


def _find_header(
    top: list[tuple[int, str]], delimiters: tuple[str, ...], known: Callable[[str], bool], file: TextFile
) -> _Header | None:
    @cache
    def merit(header: _Header) -> tuple[int, int]:
        # A header with too many fields is refused if it wins, so a glance at it will do.
        fields = header.fields[:1000] if len(header.fields) > MAX_COLUMNS else header.fields
        names = map(normalise, set(without_hash(fields, known)))
        return len(set(filter(known, names))), len(header.fields)

    def filled(header: _Header) -> int:
        return sum(map(bool, header.fields))

    texts = dict(top)
    readings = [max(_as_headers(*line, delimiters), key=merit) for line in top]
    if not (readings := [reading for reading in readings if filled(reading)]):
        return None
    # Texts below a header may hold its names too, as where a model's answer has a table.
    if first := next((own for own in readings if merit(own)[0] and not is_comment(texts[own.line])), None):
        starts = _row_starts([line for line in top if line[0] > first.line], first.dialect)
        readings = [
            own
            for own in readings
            if own.line <= first.line
            or (
                own.line in starts
                and (merit(first)[0] < 2 or own.dialect.delimiter == first.dialect.delimiter)
            )
        ]
    best = max(readings, key=lambda reading: (merit(reading)[0], not reading.fields[0].startswith("# ")))
    titles = [reading.line for reading in readings if reading.line < best.line]
    # With one known name, the "header" may be a segment, unless the lines above are too narrow to be rows.
    if merit(best)[0] < 2 and any(
        filled(_as_header(line, texts[line], best.dialect.delimiter)) >= filled(best)
        for line in titles
        if not is_comment(texts[line])
    ):
        return readings[0]
    if titles:
        file.warn(f"{file.name}: skipped {plural(len(titles), 'line')} above the header on line {best.line}.")
    return best


def _row_starts(top: list[tuple[int, str]], dialect: Dialect) -> set[int]:
    """The lines that are not inside a quoted field."""
    starts, lines = set(), iter(top)
    for number, line in lines:
        starts.add(number)
        with suppress(InputError):
            split_row(number, line, lines, dialect, "")
    return starts


def _named_width(fields: tuple[str, ...]) -> int:
    return max(index for index, name in enumerate(fields, 1) if name)


def _checked(rows: Iterator[Row], header: _Header, file: TextFile, repeated: set[int]) -> Iterator[Row]:
    width, named = len(header.fields), _named_width(header.fields)
    names = list(header.fields)
    first_width = skipped = 0
    first_skipped: list[int] = []
    for row in rows:
        cells = row.cells
        # In a table of one column, a blank line is an empty value.
        if width > 1 and (
            (cells[-1] == names[-1] and is_header_again(cells, names)) or not any(map(str.strip, cells))
        ):
            if any(map(str.strip, cells)):
                repeated.add(row.line)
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
    width, cause = len(header.fields), ""
    if width == 1 and header.dialect.delimiter == ",":
        cause = " If each line is one text, save the file as TSV."
    elif len(row.cells) == 1 and row.cells[0].count(header.dialect.delimiter) >= width - 1:
        cause = " Here the whole row is in quotes: a spreadsheet opened the file with another delimiter."
    elif len(row.cells) == width + 1 and row.line == header.line + 1 and row.cells[0] == "1":
        cause = " If the first field is R's row name, write the table with row.names=FALSE."
    if header.dialect.delimiter == "," and len(row.cells) > width > 1 and _has_split_number(row.cells):
        cause += " If a number has a decimal comma, write a point."
    return InputError(
        f"the row has {fields_in(row.cells)}, but the header on line {header.line} has "
        f"{width}. Give every row all its fields, and put quotes around any text that holds "
        f"{delimiter} or a line break.{cause}",
        file=file,
        line=row.line,
    )
