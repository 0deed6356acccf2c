# TEMPORARY: use `csv_lines` or `write_csv`.
from collections.abc import Iterable

from textgauge.io.output import csv_lines
from textgauge.io.output import escape_formula as guarded  # noqa  MOVED
from textgauge.io.output import unescape_formula as unguarded  # noqa  MOVED


def spreadsheet_text(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    return "".join(csv_lines(rows, delimiter=delimiter, excel=True))
