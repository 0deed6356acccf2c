"""A command's results, in each of the five output formats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TextIO

from textgauge.report.table import Cell, Table, as_latex, as_markdown, is_undefined, write_text_tables

Format = Literal["text", "json", "tsv", "markdown", "latex"]
Value = Cell | Sequence["Value"] | Mapping[str, "Value"]
Record = Mapping[str, Value]  # one row of the JSON output


@dataclass(frozen=True, kw_only=True)
class Report:
    """A command's results. Each form is made only if its format is asked for."""

    records: Callable[[], Iterable[Record]]  # for JSON
    tables: Callable[[], Iterable[Table]]  # for text, Markdown and LaTeX
    # For TSV, the header first. By default the records, with a column for every key.
    flat_rows: Callable[[], Iterable[Sequence[Cell]]] | None = None
    # Writes the text format, where that is something other than the tables.
    write_text: Callable[[TextIO], None] | None = None
    notes: Sequence[str] = ()  # for JSON; the tables carry their own

    def write(self, format: Format, out: TextIO, warnings: Sequence[str] = ()) -> None:
        """Write the report in one format. Only JSON has a place for the warnings."""
        if format == "json":
            out.write(self._json(warnings))
        elif format == "tsv":
            from textgauge.io.output import csv_lines

            rows = self.flat_rows() if self.flat_rows else _flattened(list(self.records()))
            out.writelines(csv_lines(rows, delimiter="\t"))
        elif format != "text":
            render = as_markdown if format == "markdown" else as_latex
            out.write("\n\n".join(map(render, self.tables())) + "\n")
        elif self.write_text:
            self.write_text(out)
        else:
            write_text_tables(self.tables(), out)

    def _json(self, warnings: Sequence[str]) -> str:
        """Return one JSON object, with a line for each record."""
        import json

        records = ({key: _with_nulls(value) for key, value in record.items()} for record in self.records())
        lines = ",\n".join(f"  {json.dumps(record, allow_nan=False)}" for record in records)
        notes = f'"notes": {json.dumps(list(self.notes))},\n' if self.notes else ""
        return f'{{"results": [\n{lines}\n],\n{notes}"warnings": {json.dumps(list(warnings))}}}\n'


def _with_nulls(value: Value) -> object:
    """Replace NaN and infinity, which JSON lacks, in a value or a list."""
    if isinstance(value, list | tuple):
        return [None if is_undefined(cell) else cell for cell in value]
    return None if is_undefined(value) else value


def _flattened(records: Sequence[Record]) -> Iterable[Sequence[Cell]]:
    """Yield a header with every key, and then a row for each record. A list becomes one cell."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    yield keys
    for record in records:
        values = (record.get(key) for key in keys)
        yield [value if isinstance(value, Cell) else " ".join(map(str, value)) for value in values]
