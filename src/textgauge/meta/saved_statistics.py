"""Turns a file of statistics back into results, with the formulas that their signatures name."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from textgauge._native import add_rows
from textgauge.core.errors import InputError
from textgauge.core.metric import Metric, is_built_in
from textgauge.core.options import parse_spec
from textgauge.core.results import Result
from textgauge.core.statistics import Statistics, checked_scores
from textgauge.formats.statistics_npz import SavedStatistics, damaged, read_statistics


def saved_results(path: str) -> list[Result]:
    """Return each result in a file of statistics."""
    return [_restored(saved, path) for saved in read_statistics(path)]


class _Ratio(Metric):
    """Stands in for a metric whose score is its first column over its second."""


def _restored(saved: SavedStatistics, path: str) -> Result:
    """Return the result that a statistics file holds, with the formula that its signature names."""
    from textgauge.scoring.spec import metric_specs

    label, signature, key, higher_is_better, is_ratio, segment_ids, rows = saved
    if is_ratio:
        metric: Metric = type("Saved", (_Ratio,), {"higher_is_better": higher_is_better})()
    elif parse_spec(signature)[0] == "custom":
        # Opening a data file must not run the code that it names.
        raise InputError(
            f"{label} has a formula of its own, in a Python file. Install it as an entry point, or pass "
            "its results to textgauge.correlate.",
            file=path,
        )
    else:
        metric = metric_specs([signature])[0].metric
    with _refusing_damage(path) if is_ratio or is_built_in(type(metric)) else nullcontext():
        total = np.zeros(rows.shape[1])
        add_rows(total, rows)
        statistics = Statistics(metric, signature, total, len(rows), rows)
        score = statistics.score
        checked_scores(metric, rows, by_segment=True)  # A damaged row must fail here, and not later.
    return Result(
        metric=label,
        score=score,
        signature=signature,
        key=key,
        statistics=statistics,
        segment_ids=segment_ids,
    )


@contextmanager
def _refusing_damage(path: str) -> Iterator[None]:
    """Blame the file if a formula fails. Only it knows how wide its rows are, and which numbers fit."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except (FloatingPointError, IndexError, ValueError):
        raise damaged(path) from None
