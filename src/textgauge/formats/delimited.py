"""A corpus in CSV or TSV: a header, and one segment in each row."""

from textgauge.formats.fields import find_layout, given_names, is_usual
from textgauge.formats.options import Request
from textgauge.formats.records import stream_of
from textgauge.formats.stream import Stream
from textgauge.formats.table import read_table
from textgauge.formats.text import TextFile


def read(file: TextFile, request: Request, *, delimiter: str) -> Stream:
    given = given_names(request.options)
    table = read_table(file, known=lambda name: name in given or is_usual(name), delimiter=delimiter)
    if table.fields:
        # A wrong header is reported at its own line, and before the faults that it causes in the rows.
        find_layout(table.fields, request, file=file.name, line=table.header_line)
    records = ((line, table.fields, cells, sum(map(len, cells))) for line, cells in table.rows)
    return stream_of(records, file, request)
