"""The one table renderer: text, TSV, Markdown and LaTeX. Users' text stays text in each."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

Cell = str | int | float | bool | None

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$])")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # They would join a \\ before them.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "±": r"$\pm$",
    "∞": r"$\infty$",
}


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()  # lines that follow the table
    decimals: int | Sequence[int] = 2  # for all columns, or for each
    title: str = ""

    def is_numeric(self, column: int) -> bool:
        return all(row[column] == "" or not isinstance(row[column], str | bool) for row in self.rows)

    def shown(self) -> list[list[str]]:
        """The header and the rows, rounded."""
        return [[self._show(cell, at) for at, cell in enumerate(row)] for row in (self.header, *self.rows)]

    def _show(self, cell: Cell, column: int) -> str:
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        if is_undefined(cell):
            return "n/a"
        decimals = self.decimals if isinstance(self.decimals, int) else self.decimals[column]
        return f"{cell:.{decimals}f}" if isinstance(cell, float) else printable(str(cell))


def is_undefined(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and not math.isfinite(cell))


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal or break a row."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _aligned(table: Table, rows: list[list[str]]) -> Iterator[list[str]]:
    widths = [max(_width(row[column]) for row in rows) for column in range(len(table.header))]
    numeric = [table.is_numeric(column) for column in range(len(table.header))]
    for row in rows:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        yield [
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, numeric, strict=True)
        ]


def as_text(table: Table) -> str:
    lines = ["  ".join(row).rstrip() for row in _aligned(table, table.shown())]
    title = [printable(table.title)] if table.title else []
    return "\n".join([*title, *lines, *([""] if table.notes else []), *map(printable, table.notes)])


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\1", text)

    header, *rows = _aligned(table, [[escape(cell) for cell in row] for row in table.shown()])
    rule = ["-" * max(2, _width(name) - 1) + "-:"[table.is_numeric(at)] for at, name in enumerate(header)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    notes = [f"- {escape(printable(note))}" for note in table.notes if note]
    title = [f"**{escape(printable(table.title))}**", ""] if table.title else []
    return "\n".join([*title, *lines, *([""] if notes else []), *notes])


def as_latex(table: Table) -> str:
    """Needs the booktabs package. The title and the notes become comments."""
    escaped = [
        ["".join(_LATEX.get(character, character) for character in cell) for cell in row]
        for row in table.shown()
    ]
    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, escaped))
    columns = "".join("lr"[table.is_numeric(column)] for column in range(len(table.header)))
    notes = [f"% {printable(note)}" for note in (table.title, *table.notes) if note]
    begin = rf"\begin{{tabular}}{{{columns}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", *notes]
    )


def tsv_line(row: Sequence[Cell]) -> str:
    """Unrounded, and quoted as spreadsheets expect."""
    return "\t".join(map(_tsv_cell, row))


def _tsv_cell(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if not isinstance(cell, str):
        return "" if is_undefined(cell) else repr(cell)
    if cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        cell = "'" + cell  # A spreadsheet would run it as a formula.
    return '"' + cell.replace('"', '""') + '"' if re.search('["\t\r\n]', cell) else cell
