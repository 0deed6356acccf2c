"""Tables that people open in a spreadsheet, where a text must stay a text."""

import csv
import io
import re
from collections.abc import Iterable

# What a spreadsheet would run as a formula, and what would look like such a text with its guard.
_RISKY = re.compile("'*[-=+@\t\r]")


def guarded(text: str) -> str:
    return "'" + text if _RISKY.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def spreadsheet_text(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    cells = ([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=delimiter).writerows(cells)
    return "\ufeff" + text.getvalue()
