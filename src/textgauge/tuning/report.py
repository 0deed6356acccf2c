"""What `tune` prints."""

from collections.abc import Iterator
from dataclasses import asdict

from textgauge.core.errors import plural
from textgauge.core.options import format_spec
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table
from textgauge.tuning.fit import Tuning


def tuning_report(tuning: Tuning, *, file: str | None, decimals: int) -> Report:
    """Return the weights and the agreement, with a line on the `file` that was written."""
    fitted, weights = tuning.fitted, tuning.weights

    def records() -> Iterator[Record]:
        for row in tuning.agreement:
            yield asdict(row) | {"weight": weights.get(row.metric)}

    def tables() -> Iterator[Table]:
        shown = [row for row in tuning.agreement if row.data is None or row.statistic == fitted.statistic]
        rows: dict[str, list[Cell]] = {}
        for row in shown:
            rows.setdefault(row.metric, [row.metric, weights.get(row.metric, "")]).append(row.value)
        header = [row.data or row.statistic for row in shown if row.metric == shown[0].metric]
        notes = [
            f"Fitted to '{fitted.dimension}' on {plural(fitted.outputs, 'output')} of "
            f"{plural(fitted.segments, 'distinct segment')}: {fitted.method}, penalty {fitted.penalty:g}.",
            f"tuned is measured on held-out segments ({fitted.folds} folds, seed {fitted.seed})."
            + (f" Each set's column is {fitted.statistic}." if len(fitted.data) > 1 else ""),
            f"Wrote {file}. Score with -m {format_spec('tuned', {'file': file})}"
            if file
            else "Nothing was written. To keep the metric, add -o FILE.json.",
        ]
        yield Table(["metric", "weight", *header], list(rows.values()), notes, decimals)

    return Report(records=records, tables=tables)
