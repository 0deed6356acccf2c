"""What `tune` prints."""

from collections.abc import Iterator
from dataclasses import asdict

from textgauge.core.errors import plural
from textgauge.core.spelling import spell
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table
from textgauge.tuning.result import Tuning


def tuning_report(tuning: Tuning, *, file: str | None, decimals: int) -> Report:
    fitted, weights = tuning.fitted, tuning.weights

    def records() -> Iterator[Record]:
        for own in tuning.agreement:
            yield asdict(own) | {"weight": weights.get(own.metric)}

    def tables() -> Iterator[Table]:
        shown = [own for own in tuning.agreement if own.data is None or own.statistic == fitted.statistic]
        rows: dict[str, list[Cell]] = {}
        for own in shown:
            rows.setdefault(own.metric, [own.metric, weights.get(own.metric, "")]).append(own.value)
        header = [own.data or own.statistic for own in shown if own.metric == shown[0].metric]
        notes = [
            f"Fitted to '{fitted.dimension}' on {plural(fitted.outputs, 'output')} of "
            f"{plural(fitted.segments, 'distinct segment')}: {fitted.method}, penalty {fitted.penalty:g}.",
            f"tuned is measured on held-out segments ({fitted.folds} folds, seed {fitted.seed})."
            + (f" Each set's column is {fitted.statistic}." if len(fitted.data) > 1 else ""),
            f"Wrote {file}. Score with -m {spell('tuned', {'file': file})}"
            if file
            else "Nothing was written. To keep the metric, add -o FILE.json.",
        ]
        yield Table(["metric", "weight", *header], list(rows.values()), notes, decimals)

    return Report(records=records, tables=tables)
