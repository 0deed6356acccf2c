"""A corpus in CSV or TSV: a header, and one segment in each row."""

from textgauge.formats.corpus.fields import find_layout, given_names, is_usual
from textgauge.formats.corpus.options import Request
from textgauge.formats.corpus.records import stream_of
from textgauge.formats.corpus.stream import Stream
from textgauge.io.table import read_table
from textgauge.io.text import TextFile


def read(file: TextFile, request: Request, *, delimiter: str) -> Stream:
    given = given_names(request.options)
    table = read_table(file, known=lambda name: name in given or is_usual(name), delimiter=delimiter)
    if table.fields:
        # A wrong header is reported at its own line, and before the faults that it causes in the rows.
        find_layout(table.fields, request, file=file.name, line=table.header_line)
    records = ((line, table.fields, cells, sum(map(len, cells))) for line, cells in table.rows)
    return stream_of(records, file, request)
