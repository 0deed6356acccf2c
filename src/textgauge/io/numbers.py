"""Turn cells into numbers, truth values and segment ids, as programs and spreadsheets write them."""

import math
import re
from typing import Self

from textgauge.core.errors import InputError, WarningRecord, listing, plural
from textgauge.io.text import TextFile

_MISSING = frozenset(["", "-", "none", "nan", "-nan", "null", "na", "n/a", "#n/a", "#nv", "<na>"])
# Spreadsheets write these in the language of their menus.
_TRUTHS = {
    **dict.fromkeys(
        ["true", "yes", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"], True
    ),
    **dict.fromkeys(["false", "no", "0", "0.0", "falsch", "faux", "falso", "onwaar"], False),
}
_NUMBER = re.compile(r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_WHOLE = re.compile(r"(.*::)?0*([0-9]+?)(?:[.,]0+)?")


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number, or stands for a missing one."""
    cell = cell.strip()
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _MISSING


def plain_number(cell: str) -> float | None:
    """Return the finite number in a cell, with any comma as its decimal point, or else None."""
    if not _NUMBER.fullmatch(cell := cell.strip()):
        return None
    return value if math.isfinite(value := float(cell.replace(",", ".").replace("−", "-"))) else None


def truth(cell: str, column: str, *, file: str, line: int) -> bool | None:
    """Return the truth value in a cell of this column, or None for a missing one."""
    if (value := _TRUTHS.get(word := cell.lower())) is None and word not in _MISSING:
        raise InputError(f"{column} is '{cell[:40]}'. Write true or false.", file=file, line=line)
    return value


def segment_id(cell: str) -> str:
    """Return the id as written, except that '012' and '12.0' are '12', also after 'document::'."""
    cell = cell.strip()
    if cell.isdigit() and cell[0] != "0":
        return cell
    return (whole[1] or "") + whole[2] if (whole := _WHOLE.fullmatch(cell)) else cell


def whole_number(cell: str, what: str, *, least: int, file: str, line: int) -> int:
    """Return the integer in a cell, which may be written as '12.0'. `what` names it in an error."""
    digits = segment_id(cell.strip().removeprefix("-"))
    if digits.isdecimal() and len(digits) < 19:
        number = -int(digits) if "-" in cell else int(digits)
        if number >= least:
            return number
    raise InputError(
        f"the {what} is '{cell[:40]}'. It must be a whole number, {least} or more.", file=file, line=line
    )


class NumberReader:
    """Reads the values of one file. Leaving its `with` block settles what only the whole file can show.

    Args:
        file: The file.
        by_position: Whether a row's position gives its segment, so that a blank line takes a segment's place.
        has_gaps: Whether the format lists what was never scored, so that a missing value is no news.
    """

    def __init__(self, file: TextFile, *, by_position: bool = False, has_gaps: bool = False) -> None:
        self._file, self._by_position, self._has_gaps = file, by_position, has_gaps
        self._missing = 0
        self._missing_lines: list[int] = []
        self.point_line: int | None = None  # the first with a decimal point
        self._comma: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            return
        if self._comma and (self.point_line or not self._comma_is_decimal):
            line, cell = self._comma
            doubt = (
                f"has a comma, but line {self.point_line} has a point"
                if self.point_line
                else "may have a decimal comma or a thousands separator"
            )
            raise InputError(
                f"'{cell}' {doubt}. Write all numbers with a decimal point and no thousands separator.",
                file=self._file.name,
                line=line,
            )
        if self._missing and not self._has_gaps:
            lines = listing(self._missing_lines[:5]) + (", ..." if len(self._missing_lines) > 5 else "")
            kept = " Each still counts as a segment, so remove empty lines that are only spacing."
            message = f"{self._file.name}: left out {plural(self._missing, 'missing value')} (line {lines})."
            self._file.warn(WarningRecord(message + (kept if self._by_position else ""), "missing-values"))

    def read(self, cell: str, line: int) -> float | None:
        """Return the finite number in a cell, or None for a missing one."""
        try:
            value = float(cell)
        except ValueError:
            return self._read_unusual(cell.strip(), line)
        if not math.isfinite(value) or "_" in cell:
            return self._read_unusual(cell.strip(), line)
        if not self.point_line and "." in cell:
            self.point_line = line
        return value

    def _read_unusual(self, cell: str, line: int) -> float | None:
        if cell.lower() in _MISSING:
            self._missing += 1
            if len(self._missing_lines) < 6 and line not in self._missing_lines:
                self._missing_lines.append(line)
            return None
        if (value := plain_number(cell)) is None:
            raise InputError(
                f"'{cell[:40]}' is not a finite number. Write it like -1234.5, or NaN if it is missing.",
                file=self._file.name,
                line=line,
            )
        if "," in cell:
            self._comma = self._comma or (line, cell)
            self._comma_is_decimal |= not _THOUSANDS.fullmatch(cell)
        elif "." in cell:
            self.point_line = self.point_line or line
        return value
