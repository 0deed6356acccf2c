"""A file that labels segments: on each line a document and, optionally, a domain."""

from collections.abc import Sequence
from unicodedata import normalize

from textgauge.core.errors import InputError, plural
from textgauge.formats.corpus.stream import DOCUMENTS, DOMAINS, SIZES, ColumnBatch, Stream
from textgauge.formats.ratings.spellings import warn_of_twins
from textgauge.io.columns import base_name, read_columns, select_cells
from textgauge.io.headerless import outer_layout
from textgauge.io.quoting import CsvDialect, TableRow, quoted_rows
from textgauge.io.table import header_names, normalise
from textgauge.io.text import TextFile, with_row_ends

_DOCUMENT = "document documents documentid doc docid docname"
_DOMAIN = "domain domains genre"
_NAMES = {*_DOCUMENT.split(), *_DOMAIN.split()}


def read_documents(file: TextFile) -> Stream:
    """Read whole, since only all lines together tell which column is which."""
    file = with_row_ends(file)
    rows = _named_columns(file) if _has_header(file) else _bare_columns(file)
    for line, cells in rows:
        if not cells[0]:
            raise InputError("no document is named. Name one for every segment.", file=file.name, line=line)
    batch: ColumnBatch = {DOCUMENTS: [cells[0] for _, cells in rows], SIZES: [0] * len(rows)}
    if any(cells[1] for _, cells in rows):
        batch[DOMAINS] = [cells[1] for _, cells in rows]
        warn_of_twins(batch[DOMAINS], "domain", file.name, file.warn)
    return Stream(name=file.name, batches=iter([batch] if rows else []), unit="line")


def _has_header(file: TextFile) -> bool:
    """A name that comes again further down is a document's own."""
    lines = [line.strip() for line in file.head().split("\n")]
    return any(
        lines.count(line) == 1
        and set(names) & set(_DOCUMENT.split())
        and (not at or set(names) <= {*_NAMES, ""})
        for at, line in enumerate(lines[:20])
        for names in (*header_names(line), list(map(normalise, line.split())))
    )


def _named_columns(file: TextFile) -> list[TableRow]:
    rows = select_cells(read_columns(file, _NAMES), file, _DOCUMENT, _DOMAIN)
    return [TableRow(line, [normalize("NFC", cell) for cell in cells]) for line, cells in rows if any(cells)]


def _bare_columns(file: TextFile) -> list[TableRow]:
    frame = outer_layout(file.head())
    written = ((at, normalize("NFC", line.rstrip())) for at, line in frame.lines(file, in_order=True))
    lines = [(at, line) for at, line in written if line.strip(' \t,;"')]
    if lines and (blanks := lines[-1][0] - frame.start + 1 - len(lines)):
        file.warn(f"{file.name}: skipped {plural(blanks, 'blank line')}.")
    if frame.dialect:
        return _document_first(
            _two_columns([TableRow(at, frame.cells(line)) for at, line in lines], file), file
        )
    if any("\t" in line for _, line in lines):
        rows = _two_columns([TableRow(number, line.split("\t")) for number, line in lines], file)
        return _document_first(rows, file)
    # Other separators may be part of a name, so they count only if they give documents and domains.
    for separator in ";,| ":
        if all(separator in line for _, line in lines):
            try:
                if separator == " ":
                    rows = [TableRow(number, line.split()) for number, line in lines]
                else:
                    rows = list(quoted_rows(iter(lines), CsvDialect(separator, False), file.name))
                return _document_first(_two_columns(rows, file), file)
            except InputError:
                continue
    return [TableRow(number, [line.strip().strip('"'), ""]) for number, line in lines]


def _two_columns(rows: Sequence[TableRow], file: TextFile) -> list[TableRow]:
    if not any(cell.strip() for _, cells in rows for cell in cells[:1]) and all(len(c) > 1 for _, c in rows):
        rows = [TableRow(line, cells[1:]) for line, cells in rows]  # The sheet's first column is empty.
    for line, cells in rows:
        if any(map(str.strip, cells[2:])):
            raise InputError(
                f"the line has {len(cells)} fields. Give a document and at most a domain, or name these "
                "columns in a header.",
                file=file.name,
                line=line,
            )
    return [
        TableRow(line, [cell.strip().strip('"') for cell in [*cells, "", ""][:2]]) for line, cells in rows
    ]


def _document_first(rows: list[TableRow], file: TextFile) -> list[TableRow]:
    """WMT's own .docs files have the domain first. A document has one domain, which shows the order."""
    swapped = [TableRow(line, cells[::-1]) for line, cells in rows]
    may_swap = all(all(cells) for _, cells in swapped) and not _second_domain(swapped)
    if may_swap and base_name(file).endswith(".docs"):
        return swapped
    if not (fault := _second_domain(rows)):
        return rows
    if may_swap:
        file.warn(f"{file.name}: the first column groups the second, so it was read as the domain.")
        return swapped
    raise InputError(
        f"the document '{fault.cells[0]}' has a second domain, '{fault.cells[1]}'. Give each document one "
        "domain, or add the header 'document, domain'.",
        file=file.name,
        line=fault.line,
    )


def _second_domain(rows: Sequence[TableRow]) -> TableRow | None:
    domains: dict[str, str] = {}
    return next((row for row in rows if domains.setdefault(row.cells[0], row.cells[1]) != row.cells[1]), None)


read = read_documents  # noqa  MOVED
