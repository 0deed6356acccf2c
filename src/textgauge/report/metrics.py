"""The report of `textgauge metrics`."""

from collections.abc import Iterator, Sequence

from textgauge.core.options import write_value
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table
from textgauge.scoring.listing import MetricInfo

_BETTER = {True: "higher", False: "lower", None: "neither"}


def metrics_report(metrics: Sequence[MetricInfo], *, with_options: bool) -> Report:
    def tables() -> Iterator[Table]:
        hint = (
            [] if with_options else ["Options: textgauge metrics NAME. Your own metric: -m custom:file=FILE."]
        )
        yield Table(["metric", "better", "range", "needs", "description"], list(map(_row, metrics)), hint)
        if with_options:
            rows = [
                [
                    m.name,
                    option,
                    "" if m.defaults[option] is None else write_value(m.defaults[option]),
                    m.values[option],
                ]
                for m in metrics
                for option in m.values
            ]
            yield Table(["metric", "option", "default", "values"], rows)

    return Report(records=lambda: map(_record, metrics), tables=tables)


def _row(metric: MetricInfo) -> Sequence[Cell]:
    needs = ["references"] * metric.needs_references + ["sources"] * metric.needs_sources
    bounds = " to ".join(f"{bound:g}".replace("inf", "∞") for bound in metric.bounds)
    return [metric.name, _BETTER[metric.higher_is_better], bounds, ", ".join(needs), metric.description]


def _record(metric: MetricInfo) -> Record:
    return {
        "metric": metric.name,
        "description": metric.description,
        "higher_is_better": metric.higher_is_better,
        "minimum": metric.bounds[0],
        "maximum": metric.bounds[1],
        "needs_references": metric.needs_references,
        "needs_sources": metric.needs_sources,
        "options": [
            option if value is None else f"{option}={write_value(value)}"
            for option, value in metric.defaults.items()
        ],
    }
