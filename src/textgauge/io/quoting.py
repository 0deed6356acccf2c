"""Split the lines of CSV and TSV into cells, and tell whether a TSV file's quotes are markup or text.

This is the reader that streams a corpus, for which Polars must not be imported, and that names the line of
a broken row, which Polars cannot do. The csv module serves only for easy rows: its field limit is global to
the process, it ends a row at a lone CR, and it cannot say whether a cell was quoted.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from textgauge.core.errors import InputError, WarningRecord, advice
from textgauge.io.text import MAX_RECORD_LENGTH, TextFile

Lines = Iterator[tuple[int, str]]  # each with its number

# Excel has 16,384. Only a line of at least this many characters can have more, so others are not counted.
MAX_COLUMNS = 100_000

_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_ESCAPED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
# How many characters are read ahead to tell quoted TSV from raw.
_LOOK_AHEAD = 1 << 20
_BLOCK_LENGTH = 1 << 20


class TableRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class CsvDialect:
    delimiter: str
    # Whether spaces after a delimiter are layout, as in 'id, output'.
    padded: bool = False


class LineBlock(NamedTuple):
    """Consecutive lines, joined by LF."""

    first_line: int
    last_line: int
    text: str

    def lines(self) -> list[tuple[int, str]]:
        return list(enumerate(self.text.split("\n"), self.first_line))


class LineBuffer:
    """A file's numbered lines, which can be taken singly or in blocks, and put back."""

    def __init__(self, file: TextFile) -> None:
        self._batches = file.joined_batches()
        self._pending: deque[tuple[int, str]] = deque()
        self._lines_read = 0

    def __iter__(self) -> Lines:
        pending = self._pending
        while True:
            while pending:
                yield pending.popleft()
            if (text := next(self._batches, None)) is None:
                return
            pending.extend(enumerate(text.split("\n"), self._lines_read + 1))
            self._lines_read += len(pending)

    def take_block(self) -> LineBlock | None:
        """Return the next megabyte or so of lines, or None at the end of the file."""
        first_line = self._lines_read + 1 - len(self._pending)
        pieces, length = [line for _, line in self._pending], 0
        self._pending.clear()
        while length < _BLOCK_LENGTH and (text := next(self._batches, None)) is not None:
            pieces.append(text)
            length += len(text)
            self._lines_read += text.count("\n") + 1
        return LineBlock(first_line, self._lines_read, "\n".join(pieces)) if pieces else None

    def put_back(self, lines: Sequence[tuple[int, str]]) -> None:
        """Make the lines that were taken last the next ones again."""
        self._pending.extendleft(reversed(lines))


class RowSplitter:
    """The rows of a table. TSV is written with quoting by pandas and Excel, and without by most scripts.

    Where `quoted` is None, the lines from the first cell that begins with a quote settle it. That takes
    `width`, the number of cells in a sound row, or their least number if rows are `ragged`. A file that
    can be read both ways is refused, and `quoting_option` is added to the advice.
    """

    def __init__(
        self,
        lines: LineBuffer,
        dialect: CsvDialect,
        file: TextFile,
        *,
        quoted: bool | None,
        width: int,
        ragged: bool = False,
        quoting_option: str = "",
    ) -> None:
        self.lines, self.dialect, self.quoted = lines, dialect, quoted
        self._file, self._width, self._ragged = file, width, ragged
        self._remedy = f"Save the table as CSV or JSON Lines, which leave no doubt.{quoting_option}"

    def __iter__(self) -> Iterator[TableRow]:
        if self.quoted is None:
            return self._rows_of_unknown_quoting()
        if self.quoted:
            return quoted_rows(iter(self.lines), self.dialect, self._file.name)
        return (self._raw_row(number, line) for number, line in self.lines)

    def _raw_row(self, number: int, line: str) -> TableRow:
        if len(cells := line.rstrip("\r").split("\t", MAX_COLUMNS)) > MAX_COLUMNS:
            raise too_wide(self._file.name, number)
        return TableRow(number, cells)

    def _rows_of_unknown_quoting(self) -> Iterator[TableRow]:
        has_bare_quotes = False
        for number, line in self.lines:
            if line.startswith('"') or '\t"' in line:
                self.lines.put_back([(number, line)])
                self.quoted = self._is_quoted(has_bare_quotes)
                yield from self._rows_taken_as_quoted() if self.quoted else self._rows_taken_as_raw()
                return
            has_bare_quotes = has_bare_quotes or '"' in line
            yield self._raw_row(number, line)

    def _rows_taken_as_raw(self) -> Iterator[TableRow]:
        has_warned = False
        for number, line in self.lines:
            row = self._raw_row(number, line)
            if not has_warned and '""' in line and any(map(_ESCAPED.fullmatch, row.cells)):
                has_warned = True
                self._warn(
                    number,
                    "a field has CSV's quoting, but other lines do not, so all quotes were kept as text. "
                    "CSV and JSON Lines leave no doubt.",
                )
            yield row

    def _rows_taken_as_quoted(self) -> Iterator[TableRow]:
        """Yield quoted rows, unless a pair of quotes encloses what could as well be whole rows."""
        for row in quoted_rows(iter(self.lines), self.dialect, self._file.name):
            lines = "\t".join(row.cells).split("\n")
            if len(lines) > 1 and all(0 < line.count("\t") == self._width - 1 for line in lines):
                raise self._may_span_lines(row.line)
            yield row

    def _is_quoted(self, has_bare_quotes: bool) -> bool:
        """Try both readings. The one that holds for longer wins, and then the one that a writer produces."""
        sample, is_cut = self._look_ahead()
        first_line, end = sample[0][0], sample[-1][0] + 1
        quoted_fault, quoted_cells, bare_cells = self._try_quoted(sample, is_cut)
        raw_fault = next((number for number, line in sample if not self._fits_raw(line)), None)
        if quoted_fault or raw_fault:
            return (quoted_fault or end) > (raw_fault or end)
        if has_bare_quotes or any('"' in cell for cell in bare_cells):
            return False
        if any('"' in cell or not cell for cell in quoted_cells):
            return True
        if self._width == 1 and any("\n" in cell for cell in quoted_cells):
            raise self._may_span_lines(first_line)
        # Excel quotes every cell that has a comma, even between tabs. Other writers had no reason to quote.
        all_have_commas = all("," in cell and "\n" not in cell for cell in quoted_cells)
        if not all_have_commas or any("," in cell for cell in bare_cells):
            self._warn(first_line, "the quotes around fields were kept as text, as nothing needed them.")
            return False
        # One or two whole sentences may as well be direct speech.
        if len(quoted_cells) < 3 and all(cell.endswith((".", "!", "?", "…")) for cell in quoted_cells):
            cause = "the quotes around a field may be text, or those that Excel puts around a comma."
            raise InputError(f"{cause} {self._remedy}", file=self._file.name, line=first_line)
        self._warn(first_line, "the quotes around fields were removed, as Excel adds them around commas.")
        return True

    def _look_ahead(self) -> tuple[list[tuple[int, str]], bool]:
        """Return the next lines without using them up, and whether the file may go on after them."""
        lines = iter(self.lines)
        sample, length = [next(lines)], 0
        while length < _LOOK_AHEAD and (further := next(lines, None)):
            sample.append(further)
            length += len(further[1]) + 1
        self.lines.put_back(sample)
        return sample, length >= _LOOK_AHEAD

    def _try_quoted(
        self, sample: list[tuple[int, str]], is_cut: bool
    ) -> tuple[int | None, list[str], list[str]]:
        """Return any line at which the quoted reading fails, and the cells with and without quotes."""
        quoted_cells: list[str] = []
        bare_cells: list[str] = []
        lines = iter(sample)
        for number, line in lines:
            try:
                cells, quoted = split_row(number, line, lines, self.dialect, self._file.name)
            except InputError as error:
                ends_in_cell = is_cut and quoted_cells and isinstance(error, _UnclosedQuote)
                return None if ends_in_cell else number, quoted_cells, bare_cells
            if len(cells) < self._width and line.strip():
                return number, quoted_cells, bare_cells
            for index, cell in enumerate(cells):
                (quoted_cells if index in quoted else bare_cells).append(cell)
        return None, quoted_cells, bare_cells

    def _fits_raw(self, line: str) -> bool:
        is_wider = not self._ragged and line.rstrip().count("\t") >= self._width
        return not line.strip() or not (is_wider or line.count("\t") + 1 < self._width)

    def _may_span_lines(self, line: int) -> InputError:
        return InputError(
            "a quote here or just below may open a field of several lines, or be text in the first of "
            f"several rows. {self._remedy}",
            file=self._file.name,
            line=line,
        )

    def _warn(self, line: int, message: str) -> None:
        self._file.warn(WarningRecord(f"{self._file.name}, line {line}: {message}", "tsv-quoting"))


def quoted_rows(lines: Lines, dialect: CsvDialect, file: str) -> Iterator[TableRow]:
    """Yield the rows of lines that are quoted as in RFC 4180."""
    # The reader gets one line at a time, and finds the list empty if the row goes on.
    pending: list[str] = []
    reader = csv.reader(iter(pending.pop, None), delimiter=dialect.delimiter, strict=True)
    for number, line in lines:
        if dialect.padded or "\r" in line or len(line) >= MAX_COLUMNS:
            cells = split_row(number, line, lines, dialect, file)[0]
        elif '"' in line:
            pending.append(line)
            try:
                cells = next(reader)
            except (csv.Error, IndexError):
                cells = split_row(number, line, lines, dialect, file)[0]
        else:
            cells = line.split(dialect.delimiter)
        yield TableRow(number, cells)


def split_line(line: str, dialect: CsvDialect) -> tuple[list[str], list[int]]:
    """Return what `split_row` does, for a row on one line. Quotes that cannot be markup are text.

    The delimiter may be only a guess, so a line with too many cells is not refused. It gives one too many.
    """
    if '"' in line:
        with suppress(InputError):
            return split_row(0, line, iter(()), dialect, "")
    return line.rstrip("\r").split(dialect.delimiter, MAX_COLUMNS), []


def split_row(
    number: int, line: str, following: Lines, dialect: CsvDialect, file: str
) -> tuple[list[str], list[int]]:
    """Return a row's cells, and the indexes of the quoted ones. It may take lines from `following`."""
    cells: list[str] = []
    quoted: list[int] = []
    padding = "\r" if dialect.delimiter == "\t" else " \r"
    start = 0
    while True:
        while dialect.padded and line.startswith(" ", start):
            start += 1
        if line.startswith('"', start):
            text, line, start = _quoted_cell(number, line, start + 1, following, file)
            quoted.append(len(cells))
            cells.append(text)
            end = line.find(dialect.delimiter, start)
            if (line[start:] if end < 0 else line[start:end]).strip(padding):
                raise _text_after_quote(line, file, number)
        else:
            end = line.find(dialect.delimiter, start)
            cells.append(line[start:].rstrip("\r") if end < 0 else line[start:end])
        if end < 0:
            return cells, quoted
        if len(cells) == MAX_COLUMNS:
            raise too_wide(file, number)
        start = end + 1


def _quoted_cell(number: int, line: str, start: int, following: Lines, file: str) -> tuple[str, str, int]:
    """Return the cell's text, the line on which it ends, and the position after its closing quote."""
    pieces, length = [], 0
    while inside := _INSIDE_QUOTES.match(line, start):
        pieces.append(inside[0])
        if inside.end() < len(line):
            return "\n".join(pieces).replace('""', '"'), line, inside.end() + 1
        length += len(line) + 1
        if length > MAX_RECORD_LENGTH or not (further := next(following, None)):
            break
        line, start = further[1], 0
    raise _UnclosedQuote(
        "a quote opens a field and is never closed. Check that the file is not truncated. If the quote is "
        'text, put the whole field in quotes, and double each quote inside it ("").',
        file=file,
        line=number,
    )


def stated_delimiter(line: str) -> str | None:
    """Return the delimiter that Excel's line `sep=;` states, or None for any other line."""
    stated = re.fullmatch(r'"?sep=([^"\r])"?[,;\s]*', line, re.IGNORECASE)
    return stated[1] if stated else None


def dialect_of(line: str, delimiter: str) -> CsvDialect:
    """Return the dialect that the first line of a table shows."""
    padded = delimiter not in "\t " and 0 < line.count(delimiter) == line.count(delimiter + " ")
    return CsvDialect(delimiter, padded)


class _UnclosedQuote(InputError):
    pass


def _text_after_quote(text: str, file: str, line: int) -> InputError:
    message = (
        "text follows a field's closing quote. Put the whole field in quotes, and double each quote inside "
        'it ("").'
    )
    if '\\"' in text:
        message += " A backslash does not do; in R, use write.csv" + advice(' or qmethod="double".', page=".")
    return InputError(message, file=file, line=line)


def too_wide(file: str, line: int) -> InputError:
    """Return the error for a row that passes the limit on columns."""
    return InputError(
        f"the row has over {MAX_COLUMNS:,} columns. Check the line ends, or give each segment or score a row "
        "of its own.",
        file=file,
        line=line,
    )
