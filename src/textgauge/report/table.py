"""The one table renderer: text, Markdown and LaTeX. Users' text stays text in each."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

Cell = str | int | float | bool | None

_MOST_RICH_ROWS = 200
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
    """Rows of unrounded values under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()  # lines that follow the table
    decimals: int | Sequence[int] = 2  # for all columns, or for each
    title: str = ""

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds no text, and so is aligned to the right."""
        return all(row[column] == "" or not isinstance(row[column], str | bool) for row in self.rows)

    def shown(self) -> list[list[str]]:
        """Return the header and the rows as text, with the numbers rounded."""
        rows = (self.header, *self.rows)
        return [[self._show(cell, column) for column, cell in enumerate(row)] for row in rows]

    def _show(self, cell: Cell, column: int) -> str:
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        if is_undefined(cell):
            return "n/a"
        decimals = self.decimals if isinstance(self.decimals, int) else self.decimals[column]
        return f"{cell:.{decimals}f}" if isinstance(cell, float) else printable(str(cell))


def is_undefined(cell: object) -> bool:
    """Tell whether a value is None, NaN or infinite, which tables show as n/a."""
    return cell is None or (isinstance(cell, float) and not math.isfinite(cell))


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal or break a row."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _width(text: str) -> int:
    """Count a text's columns on a terminal: two for a wide character, and none for a combining one."""
    if text.isascii():
        return len(text)
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _aligned(table: Table, rows: list[list[str]]) -> Iterator[list[str]]:
    """Yield the rows with each cell padded to its column's width."""
    widths = [max(_width(row[column]) for row in rows) for column in range(len(table.header))]
    numeric = [table.is_numeric(column) for column in range(len(table.header))]
    for row in rows:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        yield [
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, numeric, strict=True)
        ]


def write_text_tables(tables: Iterable[Table], out: TextIO) -> None:
    """Write tables as text, with an empty line between them. A terminal gets rules and styles too."""
    if not out.isatty():
        out.write("\n\n".join(map(as_text, tables)) + "\n")
        return
    for index, table in enumerate(tables):
        if index:
            out.write("\n")
        _write_to_terminal(table, out)


def _write_to_terminal(table: Table, out: TextIO) -> None:
    import rich.box
    import rich.console
    import rich.table
    from rich.text import Text

    console = rich.console.Console(file=out, highlight=False)
    lines = as_text(Table(table.header, table.rows, decimals=table.decimals)).split("\n")
    width = max(map(len, lines)) + len(table.header) + 2
    # Rich would cut a table that is too wide, and takes seconds over one that is very long.
    if width > console.width or len(table.rows) > _MOST_RICH_ROWS:
        out.write(as_text(table) + "\n")
        return
    if table.title:
        console.print(Text(printable(table.title), style="bold"), soft_wrap=True)
    header, *rows = table.shown()
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, name in enumerate(header):
        drawn.add_column(Text(name), justify="right" if table.is_numeric(column) else "left")
    for row in rows:
        drawn.add_row(*map(Text, row))
    console.print(drawn)
    for note in ["", *table.notes] if table.notes else []:
        console.print(Text(printable(note), style="dim"), soft_wrap=True)


def as_text(table: Table) -> str:
    """Render a table as plain text in aligned columns."""
    lines = ["  ".join(row).rstrip() for row in _aligned(table, table.shown())]
    title = [printable(table.title)] if table.title else []
    notes = ["", *map(printable, table.notes)] if table.notes else []
    return "\n".join([*title, *lines, *notes])


def as_markdown(table: Table) -> str:
    """Render a table as GitHub's Markdown, with the notes as a list."""

    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\1", text)

    header, *rows = _aligned(table, [[escape(cell) for cell in row] for row in table.shown()])
    rule = [
        "-" * max(2, _width(name) - 1) + (":" if table.is_numeric(column) else "-")
        for column, name in enumerate(header)
    ]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    notes = [f"- {escape(printable(note))}" for note in table.notes if note]
    title = [f"**{escape(printable(table.title))}**", ""] if table.title else []
    return "\n".join([*title, *lines, *([""] if notes else []), *notes])


def as_latex(table: Table) -> str:
    """Render a table for LaTeX's booktabs package. The title and the notes become comments."""
    escaped = [
        ["".join(_LATEX.get(character, character) for character in cell) for cell in row]
        for row in table.shown()
    ]
    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, escaped))
    columns = "".join("r" if table.is_numeric(column) else "l" for column in range(len(table.header)))
    notes = [f"% {printable(note)}" for note in (table.title, *table.notes) if note]
    begin = rf"\begin{{tabular}}{{{columns}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", *notes]
    )
