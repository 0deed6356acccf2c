"""Lines of CSV and TSV to cells, and whether a TSV file's quotes are markup or text.

The csv module reads only the easy rows: its field limit is global to the process, it ends a row at a lone
CR, and it cannot say whether a cell was quoted.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from textgauge.core.errors import InputError, advice
from textgauge.io.text import MAX_RECORD_LENGTH, TextFile

Lines = Iterator[tuple[int, str]]

# Excel has 16,384. Only a line of at least this many characters can have more, so others are not counted.
MAX_COLUMNS = 100_000

_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_ESCAPED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
# How many characters are read ahead to tell quoted TSV from raw.
_LOOK_AHEAD = 1 << 20


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # Whether spaces after a delimiter are layout, as in 'id, output'.
    padded: bool = False


class _UnclosedQuote(InputError):
    pass


def too_wide(file: str, line: int) -> InputError:
    return InputError(
        f"the row has over {MAX_COLUMNS:,} columns. Check the line ends, or give each segment or score a row "
        "of its own.",
        file=file,
        line=line,
    )


def stated_delimiter(line: str) -> str | None:
    """That of Excel's line `sep=;`."""
    stated = re.fullmatch(r'"?sep=([^"\r])"?[,;\s]*', line, re.IGNORECASE)
    return stated[1] if stated else None


def dialect_of(line: str, delimiter: str) -> Dialect:
    """As the first line of a table shows it."""
    padded = delimiter not in "\t " and 0 < line.count(delimiter) == line.count(delimiter + " ")
    return Dialect(delimiter, padded)


def split_line(line: str, dialect: Dialect) -> tuple[list[str], list[int]]:
    """Like `split_row`, for a row on one line. Quotes that cannot be markup are text.

    The delimiter may be only a guess, so a line with too many cells is not refused. It gives one too many.
    """
    if '"' in line:
        with suppress(InputError):
            return split_row(0, line, iter(()), dialect, "")
    return line.rstrip("\r").split(dialect.delimiter, MAX_COLUMNS), []


def split_row(
    number: int, line: str, following: Lines, dialect: Dialect, file: str
) -> tuple[list[str], list[int]]:
    """A row's cells by RFC 4180, and the indexes of the quoted ones. It may take lines from `following`."""
    cells: list[str] = []
    quoted: list[int] = []
    at = 0
    while True:
        while dialect.padded and line.startswith(" ", at):
            at += 1
        if not line.startswith('"', at):
            end = line.find(dialect.delimiter, at)
            cells.append(line[at:].rstrip("\r") if end < 0 else line[at:end])
        else:
            text, line, at = _quoted_cell(number, line, at + 1, following, file)
            quoted.append(len(cells))
            cells.append(text)
            end = line.find(dialect.delimiter, at)
            if (line[at:] if end < 0 else line[at:end]).strip("\r" if dialect.delimiter == "\t" else " \r"):
                escaped = " A backslash does not do; in R, use write.csv" + advice(
                    ' or qmethod="double".', page="."
                )
                raise InputError(
                    "text follows a field's closing quote. Put the whole field in quotes, and double "
                    'each quote inside it ("").' + (escaped if '\\"' in line else ""),
                    file=file,
                    line=number,
                )
        if end < 0:
            return cells, quoted
        if len(cells) == MAX_COLUMNS:
            raise too_wide(file, number)
        at = end + 1


def _quoted_cell(number: int, line: str, at: int, following: Lines, file: str) -> tuple[str, str, int]:
    """The cell's text, the line on which it ends, and the position after its closing quote."""
    pieces, length = [], 0
    while inside := _INSIDE_QUOTES.match(line, at):
        pieces.append(inside[0])
        if inside.end() < len(line):
            return "\n".join(pieces).replace('""', '"'), line, inside.end() + 1
        length += len(line) + 1
        if length > MAX_RECORD_LENGTH or not (further := next(following, None)):
            break
        line, at = further[1], 0
    raise _UnclosedQuote(
        "a quote opens a field and is never closed. Check that the file is not truncated. If the quote is "
        'text, put the whole field in quotes, and double each quote inside it ("").',
        file=file,
        line=number,
    )


def quoted_rows(lines: Lines, dialect: Dialect, file: str) -> Iterator[Row]:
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
        yield Row(number, cells)


def tab_rows(lines: Lines, width: int, file: TextFile, *, ragged: bool = False) -> Iterator[Row]:
    """Rows of TSV, which pandas and Excel write with quoting, and most scripts without.

    With `ragged`, a sound row may have more than `width` cells.
    """
    bare_quotes = False
    for number, line in lines:
        if line.startswith('"') or '\t"' in line:
            sample, length = [(number, line)], 0
            while length < _LOOK_AHEAD and (further := next(lines, None)):
                sample.append(further)
                length += len(further[1]) + 1
            quoted = _is_quoted(
                sample, width, file, bare_quotes=bare_quotes, cut=length >= _LOOK_AHEAD, ragged=ragged
            )
            yield from (_guarded_rows if quoted else _raw_rows)(chain(sample, lines), width, file)
            return
        bare_quotes = bare_quotes or '"' in line
        if len(line) >= MAX_COLUMNS and line.count("\t") >= MAX_COLUMNS:
            raise too_wide(file.name, number)
        yield Row(number, line.rstrip("\r").split("\t"))


def _is_quoted(
    sample: list[tuple[int, str]], width: int, file: TextFile, *, bare_quotes: bool, cut: bool, ragged: bool
) -> bool:
    """Try both readings. The one that holds for longer wins, and then the one that a writer would produce."""
    inside: list[str] = []
    outside: list[str] = []
    quoted_until = raw_until = sample[-1][0] + 1
    lines = iter(sample)
    for number, line in lines:
        try:
            cells, quoted = split_row(number, line, lines, Dialect("\t"), file.name)
        except InputError as error:
            if not (cut and inside and isinstance(error, _UnclosedQuote)):
                quoted_until = number
            break
        if len(cells) < width and line.strip():
            quoted_until = number
            break
        for index, cell in enumerate(cells):
            (inside if index in quoted else outside).append(cell)
    for number, line in sample:
        is_wider = not ragged and line.rstrip().count("\t") >= width
        if line.strip() and (is_wider or line.count("\t") + 1 < width):
            raw_until = number
            break
    if quoted_until != raw_until:
        return quoted_until > raw_until
    if quoted_until <= sample[-1][0] or bare_quotes or any('"' in cell for cell in outside):
        return False
    if any('"' in cell or not cell for cell in inside):
        return True
    if width == 1 and any("\n" in cell for cell in inside):
        raise _ambiguous(file.name, sample[0][0])
    # Excel quotes every cell that has a comma, even between tabs. Other writers had no reason to quote.
    commas = all("," in cell and "\n" not in cell for cell in inside)
    excel = commas and not any("," in cell for cell in outside)
    # One or two whole sentences may as well be direct speech.
    if excel and len(inside) < 3 and all(cell.endswith((".", "!", "?", "…")) for cell in inside):
        raise InputError(
            "the quotes around a field may be text, or those that Excel puts around a comma. Save the table "
            "as CSV or JSON Lines, which leave no doubt.",
            file=file.name,
            line=sample[0][0],
        )
    reading = "removed, as Excel adds them around commas" if excel else "kept as text, as nothing needed them"
    file.warn(f"{file.name}, line {sample[0][0]}: the quotes around fields were {reading}.")
    return excel


def _raw_rows(lines: Lines, width: int, file: TextFile) -> Iterator[Row]:
    warned = False
    for number, line in lines:
        if len(cells := line.rstrip("\r").split("\t", MAX_COLUMNS)) > MAX_COLUMNS:
            raise too_wide(file.name, number)
        if not warned and '""' in line and any(map(_ESCAPED.fullmatch, cells)):
            warned = True
            file.warn(
                f"{file.name}, line {number}: a field has CSV's quoting, but other lines do not, so all "
                "quotes were kept as text. CSV and JSON Lines leave no doubt."
            )
        yield Row(number, cells)


def _guarded_rows(lines: Lines, width: int, file: TextFile) -> Iterator[Row]:
    """Quoted rows, unless a pair of quotes encloses what could as well be whole rows."""
    for row in quoted_rows(lines, Dialect("\t"), file.name):
        spanned = "\t".join(row.cells).split("\n")
        if width > 1 and len(spanned) > 1 and all(line.count("\t") == width - 1 for line in spanned):
            raise _ambiguous(file.name, row.line)
        yield row


def _ambiguous(file: str, line: int) -> InputError:
    return InputError(
        "a quote here or just below may open a field of several lines, or be text in the first of several "
        "rows. Save the table as CSV or JSON Lines, which leave no doubt.",
        file=file,
        line=line,
    )
