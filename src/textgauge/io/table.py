"""Read CSV and TSV with a header, as programs and spreadsheets write them.

`read_table` finds the header line and its delimiter, and streams the rows without importing Polars, as a
corpus needs. Scores and judgments are read from the same table as a frame, by `io.columns`.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice, pairwise

from textgauge.core.errors import InputError, WarningRecord, listing, plural
from textgauge.io.compression import SUFFIXES
from textgauge.io.quoting import (
    MAX_COLUMNS,
    CsvDialect,
    LineBuffer,
    RowSplitter,
    TableRow,
    dialect_of,
    split_line,
    split_row,
    stated_delimiter,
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
class DelimitedTable:
    """Field names as written, but trimmed, and rows with exactly one cell for each."""

    fields: tuple[str, ...]
    header_line: int
    rows: Iterator[TableRow]
    # The lines that had the header again, among the rows read so far.
    repeated_headers: set[int] = field(default_factory=set)
    # Where `rows` come from, if a faster parser may take blocks of lines from it between two rows.
    splitter: RowSplitter | None = None


@dataclass(frozen=True)
class _Header:
    line: int
    fields: tuple[str, ...]
    dialect: CsvDialect
    quoted: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fields))

    @property
    def named_width(self) -> int:
        return max(index for index, name in enumerate(self.fields, 1) if name)


class Preview:
    """The start of a file, from which its format is told."""

    def __init__(self, file: TextFile) -> None:
        self.text = file.head()
        self.lines = [line.rstrip("\r") for line in self.text.split("\n") if line.strip()][:TITLE_LINES]
        if not self.lines:
            raise InputError("the file is empty. Check the program that wrote it.", file=file.name)
        self.first = self.lines[0]

    @cached_property
    def _headers(self) -> list[set[str]]:
        return [set(names) for line in self.lines for names in (*header_names(line), _spaced_names(line))]

    def has(self, *columns: str) -> bool:
        """Tell whether a header has all these columns, each given as its normalised names: 'system sys'."""
        return any(all(names.intersection(column.split()) for column in columns) for names in self._headers)


def read_table(
    file: TextFile,
    *,
    known: Callable[[str], bool],
    delimiter: str = ",",
    summaries: bool = False,
    quoted: bool | None = None,
    quoting_option: str = "",
) -> DelimitedTable:
    """Stream a table. A file without any text has no fields and no rows.

    Args:
        file: The file, of which nothing but its head has been read.
        known: Tells whether a normalised name is one that the caller expects, and so tells the header from
            titles above it.
        delimiter: The delimiter if the header has just one field. Otherwise the header decides.
        summaries: Whether rows such as Total are left to the caller, rather than left out.
        quoted: Whether the quotes in TSV are markup. By default the file shows it.
        quoting_option: A sentence on how to state `quoted`, for a file that does not show it.
    """
    lines = LineBuffer(with_row_ends(file))
    numbered = iter(lines)
    top = [*islice((line for line in numbered if line[1].strip()), 1), *islice(numbered, TITLE_LINES)]
    delimiters = tuple(dict.fromkeys((delimiter, *DELIMITERS)))
    if top and (stated := stated_delimiter(top[0][1])):
        delimiters, top = (stated,), top[1:]
    if not (header := _find_header(top, delimiters, known, file)):
        return DelimitedTable(fields=(), header_line=1, rows=iter(()))
    header = _checked_header(header, dict(top).get(header.line + 1, ""), file)
    lines.put_back([line for line in top if line[0] > header.line])

    if header.dialect.delimiter != "\t" or header.quoted:
        quoted = True
    splitter = RowSplitter(
        lines, header.dialect, file, quoted=quoted, width=header.named_width, quoting_option=quoting_option
    )
    fields = tuple(
        "" if _UNNAMED.fullmatch(name) and not known(normalise(name)) else name
        for name in _without_hash(header.fields, known)
    )
    repeated: set[int] = set()
    rows = _checked_rows(splitter, header, file, repeated)
    table = DelimitedTable(fields=fields, header_line=header.line, rows=rows, repeated_headers=repeated)
    if summaries:
        return replace(table, splitter=splitter)
    return replace(table, rows=without_summary_rows(rows, fields, file))


def read_columns(
    file: TextFile, known: Collection[str], *, mixed: bool = False, summaries: bool = False
) -> DelimitedTable:
    """Stream a table with some of the `known` names, whose cells may be separated by spaces, as at WMT.

    With `mixed`, spaces may separate cells below a header with tabs too. `summaries` is as for `read_table`.
    """
    top = file.head().split("\n")[: 2 * TITLE_LINES]
    if not (header_line := _find_spaced_header(top, known, mixed=mixed)):
        return read_table(file, known=known.__contains__, summaries=summaries)
    _warn_of_titles(sum(bool(line.strip()) for line in top[: header_line - 1]), header_line, file)
    header, first_row = [*top, ""][header_line - 1 : header_line + 1]
    fields = header.split()
    # A lone # may also head a column of row numbers.
    if fields[0] != "#" or len(first_row.split()) != len(fields):
        fields = header.lstrip().removeprefix("#").split()
    repeated: set[int] = set()
    rows = _spaced_rows(islice(LineBuffer(file), header_line, None), fields, file.name, repeated)
    rows = rows if summaries else without_summary_rows(rows, fields, file)
    return DelimitedTable(fields=tuple(fields), header_line=header_line, rows=rows, repeated_headers=repeated)


def find_column(table: DelimitedTable, names: str, file: TextFile) -> int | None:
    """Return the position of the first of these normalised names, as in 'system sys', that the table has."""
    fields = list(map(normalise, table.fields))
    name = next((name for name in names.split() if name in fields), None)
    if name and fields.count(name) > 1:
        raise InputError(
            f"{fields.count(name)} columns are called '{table.fields[fields.index(name)]}'. Keep one.",
            file=file.name,
            line=table.header_line,
        )
    return fields.index(name) if name else None


def select_cells(table: DelimitedTable, file: TextFile, *columns: str) -> Iterator[TableRow]:
    """Yield each row's trimmed cells in columns named as for `find_column`, with '' for a missing column."""
    positions = [find_column(table, names, file) for names in columns]
    for line, cells in table.rows:
        yield TableRow(line, ["" if position is None else cells[position].strip() for position in positions])


def normalise(name: str) -> str:
    """Return a field name without case, spacing or separators: 'Doc ID' and 'doc_id' are both 'docid'."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", name).casefold()


def base_name(file: TextFile) -> str:
    """Return the file's name without its folder and the suffix of its compression."""
    name = os.path.basename(file.name)
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


# Finding the header


def header_names(line: str) -> list[list[str]]:
    """Return the normalised names that a line would have as a header, under each delimiter."""
    headers = _as_headers(1, line, DELIMITERS)
    fields = (_without_hash(header.fields, lambda name: not name.startswith("#")) for header in headers)
    return [list(map(normalise, names)) for names in fields]


def is_comment(line: str) -> bool:
    """Tell whether a line above a table is a remark, or the one that PowerShell writes."""
    return line.startswith(("# ", '"# ', "#TYPE "))


def _find_header(
    top: list[tuple[int, str]], delimiters: tuple[str, ...], known: Callable[[str], bool], file: TextFile
) -> _Header | None:
    """Return the line and delimiter that give the most known names."""

    @cache
    def known_names(header: _Header) -> int:
        # A header with too many fields is refused if it wins, so a glance at it will do.
        fields = header.fields[:1000] if len(header.fields) > MAX_COLUMNS else header.fields
        return len(set(filter(known, map(normalise, set(_without_hash(fields, known))))))

    def best_reading(number: int, line: str) -> _Header:
        readings = _as_headers(number, line, delimiters)
        return max(readings, key=lambda header: (known_names(header), len(header.fields)))

    if not (candidates := [header for line in top if (header := best_reading(*line)).filled]):
        return None
    uncommented = {number: line for number, line in top if not is_comment(line)}
    # Texts below a header may hold its names too, as where a model's answer has a table.
    if first := next((one for one in candidates if known_names(one) and one.line in uncommented), None):
        row_starts = _row_starts([line for line in top if line[0] > first.line], first.dialect)
        allowed = (first.dialect.delimiter,) if known_names(first) > 1 else (*delimiters, " ")
        candidates = [
            header
            for header in candidates
            if header.line <= first.line
            or (header.line in row_starts and header.dialect.delimiter in allowed)
        ]
    best = max(candidates, key=lambda header: (known_names(header), not header.fields[0].startswith("# ")))
    titles = [header.line for header in candidates if header.line < best.line]
    # With one known name, the "header" may be a segment, unless the lines above are too narrow to be rows.
    rows_above = (_as_header(n, uncommented[n], best.dialect.delimiter) for n in titles if n in uncommented)
    if known_names(best) < 2 and any(row.filled >= best.filled for row in rows_above):
        return candidates[0]
    _warn_of_titles(len(titles), best.line, file)
    return best


def _find_spaced_header(top: Sequence[str], known: Collection[str], *, mixed: bool) -> int | None:
    """Return the number of the header line, if it has more known names between spaces than delimiters."""

    def known_names(names: list[str]) -> int:
        return len(set(names).intersection(known))

    delimited = [max(map(known_names, header_names(line))) for line in top]
    # Below a header with delimiters, words between spaces are a text.
    headers = (
        number for number, line in enumerate(top, 1) if delimited[number - 1] > 1 and not is_comment(line)
    )
    candidates = enumerate(top[: next(headers, None)], 1)
    number, header = max(
        candidates, key=lambda line: (known_names(_spaced_names(line[1])), line[1][:1] != "#")
    )
    lead = known_names(_spaced_names(header)) - max(delimited)
    wins_ties = mixed and "\t" in header and '"' not in header
    return number if lead > 0 or (lead == 0 and wins_ties) else None


def _as_headers(number: int, line: str, delimiters: tuple[str, ...]) -> list[_Header]:
    spaced = (" ",) if _QUOTED_NAMES.fullmatch(line) else ()
    return [_as_header(number, line, delimiter) for delimiter in delimiters + spaced]


def _as_header(number: int, line: str, delimiter: str) -> _Header:
    dialect = dialect_of(line, delimiter)
    cells, quoted = split_line(line, dialect)
    return _Header(number, tuple(map(str.strip, cells)), dialect, bool(quoted))


def _spaced_names(line: str) -> list[str]:
    return list(map(normalise, line.removeprefix("#").split()))


def _without_hash(fields: Sequence[str], known: Callable[[str], bool]) -> Sequence[str]:
    """Return the names of a header that was written as a comment, as by NumPy's savetxt."""
    if len(fields) < 2 or not fields[0].startswith("#") or known(normalise(fields[0])):
        return fields
    name = normalise(first := fields[0][1:].strip())
    return [first, *fields[1:]] if name and known(name) and name not in map(normalise, fields) else fields


def _row_starts(top: list[tuple[int, str]], dialect: CsvDialect) -> set[int]:
    """Return the lines that are not inside a quoted field."""
    starts, lines = set(), iter(top)
    for number, line in lines:
        starts.add(number)
        with suppress(InputError):
            split_row(number, line, lines, dialect, "")
    return starts


def _warn_of_titles(count: int, header_line: int, file: TextFile) -> None:
    if count:
        message = f"{file.name}: skipped {plural(count, 'line')} above the header on line {header_line}."
        file.warn(WarningRecord(message, "title-lines"))


def _checked_header(header: _Header, first_row: str, file: TextFile) -> _Header:
    """Return the header, with a field for R's row names if the first row shows them."""
    if len(header.fields) > MAX_COLUMNS:
        raise too_wide(file.name, header.line)
    if header.dialect.delimiter == "|" and _RULE.fullmatch(first_row):
        message = "this table is drawn for reading, as in Markdown. Save it as CSV or TSV."
        raise InputError(message, file=file.name, line=header.line + 1)
    if not _lacks_row_names(header, first_row):
        return header
    message = f"{file.name}: rows have one field more than the header. The first was taken for R's row name."
    file.warn(WarningRecord(message, "row-names"))
    return replace(header, fields=("", *header.fields))


def _lacks_row_names(header: _Header, first_row: str) -> bool:
    """Tell whether the row begins with its number in quotes, for which R's write.table has no heading."""
    cells, quoted = split_line(first_row, header.dialect)
    bare_cells = ["" if index in quoted else cell for index, cell in enumerate(cells)]
    if header.dialect.delimiter == "," and _has_split_number(bare_cells):
        return False
    is_numbered = 0 in quoted and cells[0].isdecimal()
    return header.quoted and is_numbered and len(cells) == len(header.fields) + 1 and bool(cells[-1])


# Checking the rows


def is_header_again(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Tell whether a row is the header, as where files were joined, each perhaps with a byte-order mark."""
    return cells[1:] == names[1:] and cells[0].lstrip("\ufeff").strip('"') == names[0].strip('"')


def fields_in(cells: Sequence[str]) -> str:
    """Say how many fields a row has. A lone one is shown, as it is often a footnote or a stray character."""
    return plural(len(cells), "field") + (f" ({cells[0][:30]!r})" if len(cells) == 1 else "")


def _checked_rows(
    rows: Iterable[TableRow], header: _Header, file: TextFile, repeated: set[int]
) -> Iterator[TableRow]:
    """Yield the rows at the header's width, without the empty ones and repeated headers."""
    names, width = list(header.fields), len(header.fields)
    named_width = header.named_width
    first_width = skipped = 0
    first_skipped: list[int] = []
    for row in rows:
        cells = row.cells
        is_header = cells[-1] == names[-1] and is_header_again(cells, names)
        # In a table of one column, a blank line is an empty value.
        if width > 1 and (is_header or not any(map(str.strip, cells))):
            if is_header:
                repeated.add(row.line)
            if len(cells) > 1:
                skipped += 1
                first_skipped = [*first_skipped, row.line][:5]
            continue
        first_width = first_width or len(cells)
        if len(cells) != width:
            # A delimiter that ends every row is harmless. On one row, it shows that cells have shifted.
            if len(cells) != first_width or len(cells) < named_width or any(map(str.strip, cells[width:])):
                raise _wrong_width(row, header, file.name)
            row = TableRow(row.line, (cells + [""] * width)[:width])
        yield row
    if skipped:
        message = (
            f"{file.name}: skipped {plural(skipped, 'row')} with only empty fields or the header again "
            f"(line {listing(first_skipped, total=skipped)})."
        )
        file.warn(WarningRecord(message, "skipped-rows"))


def _spaced_rows(
    lines: Iterable[tuple[int, str]], fields: list[str], file: str, repeated: set[int]
) -> Iterator[TableRow]:
    for number, line in lines:
        if not (cells := line.split()):
            continue
        if cells[-1] == fields[-1] and is_header_again(cells, fields):
            repeated.add(number)
            continue
        if len(cells) != len(fields):
            # Only tabs can show an empty cell, or a space inside one.
            cells = re.split(r" *\t *", line.strip(" \r"))
        if len(cells) != len(fields):
            raise InputError(
                f"the row has {fields_in(line.split())}, but the header has {len(fields)}. Write "
                "NaN for a missing value, and separate fields with tabs if a name has a space.",
                file=file,
                line=number,
            )
        yield TableRow(number, cells)


def _wrong_width(row: TableRow, header: _Header, file: str) -> InputError:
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


def _has_split_number(cells: Sequence[str]) -> bool:
    """Tell whether two neighbours may be one number with a decimal comma."""
    return any(whole.lstrip("-").isdecimal() and rest.isdecimal() for whole, rest in pairwise(cells))
