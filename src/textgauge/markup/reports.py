"""What the commands print, and the files that sum up a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TextIO

from textgauge.io.spreadsheet import spreadsheet_text
from textgauge.markup.context import ProfileLogger
from textgauge.markup.metric import DocumentMetric
from textgauge.markup.results import Average, DocumentScore, MarkupResults, Row, Scored
from textgauge.report.report import Format, Record, Report
from textgauge.report.scores import ARROWS
from textgauge.report.table import Cell, Table, as_text, printable, tsv_line

_COUNTS = {
    "inputs": "Inputs",
    "malformed": "Malformed",
    "failed": "Failed",
    "no_reference": "No Reference",
    "metric_errors": "Metric Errors",
}
_COLUMNS = "input_file markup_engine metric_engine score unit input_text hypothesis_text reference_text"


@dataclass(frozen=True, kw_only=True)
class _Narrated(Report):
    """As text, Markup Metrics' lines come before the table."""

    lines: Sequence[str]

    def write(self, format: Format, out: TextIO, warnings: Sequence[str] = ()) -> None:
        if format == "text":
            out.write("\n".join(self.lines) + "\n\n")
        super().write(format, out, warnings)


def _record(row: DocumentScore | Average) -> Record:
    level = "document" if isinstance(row, DocumentScore) else "schema" if row.schema else "overall"
    return {"level": level, "system": row.system, "schema": row.schema, "language_pair": None, **asdict(row)}


def _shown(row: Row, decimals: int) -> str:
    return "n/a" if row.score is None else f"{row.score:.{decimals}f}{row.unit}"


def _heading(row: Row) -> str:
    return row.metric + ARROWS[row.higher_is_better]


def _signatures(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row.signature for row in rows))


def _lines(results: MarkupResults, decimals: int) -> Iterator[str]:
    groups: dict[tuple[str, str, str | None], list[DocumentScore]] = defaultdict(list)
    for row in results.documents:
        groups[row.system, row.metric, row.schema].append(row)
    begun = False
    for mean in results.averages:
        if not begun:
            yield f"Processing {mean.system} with {mean.metric}"
        if begun := mean.schema is not None:
            yield f"     {mean.schema}"
        for row in groups[mean.system, mean.metric, mean.schema]:
            lacking = row.score is None and row.reference is None and row.error is None
            remark = f" ({row.error})" if row.error else " (no reference)" if lacking else ""
            yield f"            {row.input} ({row.output}): {_shown(row, decimals)}{remark}"
        names = filter(None, (mean.system, mean.metric, mean.schema))
        yield f"     Average {' / '.join(names)}: {_shown(mean, decimals)}"


def averages_table(averages: Sequence[Average], decimals: int) -> Table:
    counts = [key for key in _COUNTS if any(getattr(mean, key) for mean in averages)]
    rows = [
        [m.system, _heading(m), m.schema or "Overall Average", m.score, *(getattr(m, key) for key in counts)]
        for m in averages
    ]
    header = [
        "Markup Engine",
        "Metric Engine",
        "Schema Name",
        "Average Score",
        *map(_COUNTS.__getitem__, counts),
    ]
    return Table(header, rows, _signatures(averages), decimals)


def run_report(results: MarkupResults, decimals: int) -> Report:
    rows: list[DocumentScore | Average] = [*results.documents, *results.averages]
    return _Narrated(
        lines=list(map(printable, _lines(results, decimals))),
        records=lambda: map(_record, rows),
        tables=lambda: [averages_table(results.averages, decimals)],
    )


def selftest_report(results: MarkupResults, decimals: int) -> Report:
    documents = results.documents
    rows: list[Sequence[Cell]] = [
        [row.reference or "", row.system, _heading(row), row.score] for row in documents
    ]
    table = Table(["Reference File", "Test File", "Engine", "Score"], rows, _signatures(documents), decimals)
    return Report(records=lambda: map(_record, documents), tables=lambda: [table])


def score_report(results: MarkupResults, decimals: int) -> Report:
    documents = results.documents
    row: list[Cell] = [documents[0].system, *(row.score for row in documents)]
    table = Table(["system", *map(_heading, documents)], [row], _signatures(documents), decimals)
    return Report(records=lambda: map(_record, documents), tables=lambda: [table])


def log_text(results: MarkupResults) -> str:
    lines = [*(f"warning: {warning}" for warning in results.warnings), *_lines(results, 2)]
    return "\n".join([*map(printable, lines), "", as_text(averages_table(results.averages, 2)), ""])


def timing_text(clock: ProfileLogger) -> str:
    times = defaultdict(list)
    for name, seconds in clock.times:
        times[name].append(seconds)
    rows: list[Sequence[Cell]] = [[name, round(sum(own), 6), len(own)] for name, own in times.items()]
    return "".join(f"{tsv_line(row)}\n" for row in [["Context", "Time (s)", "Calls"], *rows])


def results_csv(engines: Sequence[Sequence[Scored]], metrics: Sequence[DocumentMetric]) -> str:
    rows: list[Sequence[object]] = [_COLUMNS.split()]
    for metric, scored in ((metric, scored) for own in engines for metric in metrics for scored in own):
        output, reading = scored.output, scored.readings.get(metric.label)
        reference = reading.reference.text if reading and reading.reference else ""
        names = (output.case.short_path, output.engine, metric.label)
        texts = (metric.unit, output.case.input.text, output.document.text, reference)
        rows.append([*names, reading and reading.score, *texts])
    return spreadsheet_text(rows)
