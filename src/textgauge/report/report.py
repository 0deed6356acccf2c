"""A command's results, in each of the five output formats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TextIO

from textgauge.report.table import (
    Cell,
    Table,
    as_latex,
    as_markdown,
    as_text,
    is_undefined,
    printable,
    tsv_line,
)

Format = Literal["text", "json", "tsv", "markdown", "latex"]
Record = Mapping[str, Cell | Sequence[Cell]]


@dataclass(frozen=True, kw_only=True)
class Report:
    """Each form is made only if its format is asked for."""

    records: Callable[[], Iterable[Record]]  # for JSON
    tables: Callable[[], Iterable[Table]]  # for people
    # For TSV, the header first. By default the records, with a column for every key.
    flat_rows: Callable[[], Iterable[Sequence[Cell]]] | None = None
    notes: Sequence[str] = ()  # for JSON; the tables carry their own

    def write(self, format: Format, out: TextIO, warnings: Sequence[str] = ()) -> None:
        if format == "json":
            import json

            results = [{key: _defined(value) for key, value in record.items()} for record in self.records()]
            lines = ",\n".join(f"  {json.dumps(result, allow_nan=False)}" for result in results)
            notes = f'"notes": {json.dumps(list(self.notes))},\n' if self.notes else ""
            out.write(f'{{"results": [\n{lines}\n],\n{notes}"warnings": {json.dumps(list(warnings))}}}\n')
        elif format == "tsv":
            rows = self.flat_rows() if self.flat_rows else _flattened(list(self.records()))
            out.writelines(tsv_line(row) + "\n" for row in rows)
        elif format == "text" and out.isatty():
            _write_to_terminal(list(self.tables()), out)
        else:
            render = {"text": as_text, "markdown": as_markdown, "latex": as_latex}[format]
            out.write("\n\n".join(map(render, self.tables())) + "\n")


def _defined(value: Cell | Sequence[Cell]) -> object:
    if isinstance(value, list | tuple):
        return [None if is_undefined(cell) else cell for cell in value]
    return None if is_undefined(value) else value


def _flattened(records: Sequence[Record]) -> Iterable[Sequence[Cell]]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    yield keys
    for record in records:
        values = (record.get(key) for key in keys)
        yield [v if isinstance(v, Cell) else " ".join(map(str, v)) for v in values]


def _write_to_terminal(tables: Sequence[Table], out: TextIO) -> None:
    import rich.box
    import rich.console
    import rich.table
    from rich.text import Text

    console = rich.console.Console(file=out, highlight=False)
    for index, table in enumerate(tables):
        if index:
            console.print()
        # Rich would cut a table that is too wide, and takes seconds over one that is very long.
        plain = as_text(Table(table.header, table.rows, decimals=table.decimals))
        if len(table.rows) > 200 or max(map(len, plain.split("\n"))) + len(table.header) + 2 > console.width:
            out.write(as_text(table) + "\n")
            continue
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
