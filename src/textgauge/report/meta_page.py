"""One self-contained page on which metric agrees with people."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textgauge.core.arguments import File
from textgauge.meta.results import Correlation, Correlations, best_first, compared_points, compared_systems
from textgauge.report.meta import by_task, setting, shows_constant, statistic_name, task_notes
from textgauge.report.page import render_page, write_page
from textgauge.report.plots import interval_plot, scatter_plot

_MOST_SCATTER_PLOTS = 12
_MOST_POINTS = 1000
_MOST_NAMED = 80


class _StatisticTable(NamedTuple):
    """The metrics under one statistic."""

    name: str
    rows: Sequence[Correlation]
    plot: Markup | None
    tested: Sequence[Correlation]
    notes: Sequence[str]
    shows_constant: bool


class _Scatter(NamedTuple):
    label: str
    image: Markup
    shown: int
    points: int
    is_named: bool


@dataclass
class _Section:
    title: str
    point: str  # what a point of a scatter plot stands for
    tasks: list[_StatisticTable] = field(default_factory=list)
    scatter: Sequence[_Scatter] = ()
    plotted: int = 0  # metrics that have a value, of which the best get a scatter plot


def write_meta_page(correlations: Correlations, *, file: File) -> None:
    """Write the self-contained HTML page of `meta --html`, with rankings, p-values and scatter plots.

    Args:
        correlations: What `correlate` returns. For intervals and tests, pass it `ci=True` and `test="auto"`.
        file: The path to write.
    """
    sections: dict[str, _Section] = {}
    for task in by_task(correlations):
        ranked = best_first(task)
        defined = [row for row in ranked if row.value is not None]
        title = setting(task[0])
        section = sections.setdefault(
            title, _Section(title, "one output" if task[0].level == "segment" else "a system")
        )
        if not section.scatter:
            section.scatter = [_scatter(row) for row in defined[:_MOST_SCATTER_PLOTS] if compared_points(row)]
            section.plotted = len(defined)
        estimates = [(row.label, row.value or 0, row.low, row.high) for row in defined]
        constant = defined[0].constant_value if shows_constant(task) else None
        section.tasks.append(
            _StatisticTable(
                name=statistic_name(task[0]),
                rows=ranked,
                plot=interval_plot(estimates, statistic_name(task[0]), constant) if estimates else None,
                tested=[row for row in ranked if row.test],
                notes=task_notes(ranked),
                shows_constant=shows_constant(task),
            )
        )
    page = render_page(
        "meta.html",
        sections=list(sections.values()),
        warnings=correlations.warnings,
        notes=correlations.notes,
        alpha=correlations.alpha,
    )
    write_page(file, page)


def _scatter(row: Correlation) -> _Scatter:
    points = compared_points(row)
    assert points is not None
    human, metric = points
    known = np.flatnonzero(~np.isnan(human))
    shown = np.random.default_rng(0).permutation(known)[:_MOST_POINTS]
    people = "share of wins" if (row.dimension, row.level) == ("ranking", "segment") else row.dimension
    systems = compared_systems(row)
    is_named = len(systems) == len(human) and len(shown) <= _MOST_NAMED
    names = [systems[point] for point in shown] if is_named else []
    image = scatter_plot(
        metric[shown], human[shown], "metric (higher is better)", f"people ({people})", names
    )
    return _Scatter(row.label, image, len(shown), len(known), is_named)
