"""Several metrics against one set of human scores, by one statistic, with intervals and tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from textgauge.core.metric import Array
from textgauge.meta.documents import DocumentsFile, Resampling
from textgauge.meta.results import Correlation, best_first
from textgauge.stats.correlation import correlate
from textgauge.stats.method import Gold, Method, Preferences
from textgauge.stats.units import Units

Test = Literal["auto", "williams", "permutation"]

_PEARSON = Method("pearson")


@dataclass(frozen=True, kw_only=True)
class Effort:
    """What to compute beyond the values themselves."""

    ci: bool
    test: Test | None
    resamples: int
    alpha: float
    seed: int
    threads: int
    step: Callable[[], None]  # called after each interval or test
    resample: Resampling | None = None
    documents_file: DocumentsFile | None = None


def williams_applies(method: Method) -> bool:
    return (method.statistic, method.group) == ("pearson", "none")


def run_contest(
    gold: Gold,
    entries: Sequence[tuple[Correlation, Array]],
    method: Method,
    effort: Effort,
    *,
    units: Units | None,
    test: str | None,
) -> list[Correlation]:
    """Fills in each entry's blank correlation from its scores. Without `units`, it resamples as WMT does."""
    rows = [_measured(row, gold, scores, method, effort, units) for row, scores in entries]
    if test is None:
        return rows
    from textgauge.stats.significance import clusters

    scores = {row.label: own for row, own in entries}
    ranked = [row.label for row in best_first(rows) if row.value is not None]
    p_values = np.full((len(ranked), len(ranked)), np.nan)
    for better, worse in combinations(range(len(ranked)), 2):
        p_values[better, worse] = _p_value(
            test, gold, scores[ranked[better]], scores[ranked[worse]], method, effort, units
        )
        effort.step()
    tested = {
        label: (
            cluster,
            {
                other: None if np.isnan(p) else p
                for other, p in zip(ranked[at + 1 :], p_values[at, at + 1 :].tolist(), strict=True)
            },
        )
        for at, (label, cluster) in enumerate(
            zip(ranked, clusters(p_values, alpha=effort.alpha), strict=True)
        )
    }
    return [
        replace(row, test=test, cluster=tested[row.label][0], p_values=tested[row.label][1])
        if row.label in tested
        else row
        for row in rows
    ]


def _measured(
    row: Correlation, gold: Gold, scores: Array, method: Method, effort: Effort, units: Units | None
) -> Correlation:
    found = correlate(gold, scores, method, seed=effort.seed, threads=effort.threads)
    low = high = None
    if effort.ci and found.value is not None:
        from textgauge.stats.correlation_intervals import interval

        bounds = interval(
            gold,
            scores,
            method,
            units=units,
            resamples=effort.resamples,
            seed=effort.seed,
            threads=effort.threads,
        )
        low, high = bounds or (None, None)
        effort.step()
    grouped = method.group != "none"
    return replace(
        row,
        value=found.value,
        n=found.n,
        reason=found.reason,
        pairs=found.pairs,
        groups=found.groups if grouped else None,
        dropped_groups=found.dropped_groups if grouped else None,
        tie_threshold=found.tie_threshold,
        constant_value=found.constant_value,
        low=low,
        high=high,
    )


def _p_value(
    test: str, gold: Gold, first: Array, second: Array, method: Method, effort: Effort, units: Units | None
) -> float | None:
    from textgauge.stats.significance import permutation_test, williams

    if test == "permutation" or isinstance(gold, Preferences):
        return permutation_test(
            gold,
            first,
            second,
            method,
            units=units,
            draws=effort.resamples,
            seed=effort.seed,
            threads=effort.threads,
        )
    # All three correlations must be of the same points.
    gaps = np.isnan(gold) | np.isnan(first) | np.isnan(second)
    first = np.where(gaps, np.nan, first)
    r12, r13, r23 = (
        correlate(a, b, _PEARSON).value
        for a, b in ((gold, first), (gold, np.where(gaps, np.nan, second)), (first, second))
    )
    return None if r12 is None or r13 is None or r23 is None else williams(r12, r13, r23, int((~gaps).sum()))
