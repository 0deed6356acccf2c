"""Several systems on the same segments, as rows of statistics: what every comparison starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError, listing
from textgauge.core.metric import Array, Metric, usual_decimals
from textgauge.core.results import Result
from textgauge.core.statistics import checked_scores, kept_rows
from textgauge.meta.testsets import TestSetKey
from textgauge.stats.hybrids import mean_rows
from textgauge.stats.method import Indices
from textgauge.stats.paired import MetricRows, Pair, adjusted_rows


@dataclass(frozen=True, kw_only=True)
class MetricStatistics:
    """The statistics of one metric or dimension, for every system and segment."""

    label: str
    signature: str | None
    higher_is_better: bool | None
    bounds: tuple[float, float]
    decimals: int
    rows: MetricRows  # with a unit for each segment
    scores: Sequence[float]  # by system
    is_scored: NDArray[np.bool_] | None = None  # systems x segments, if some may have no score
    # Systems x segments, with NaN, if the systems have different segments. Each pair is then tested on those
    # that both have.
    uneven: Array | None = None
    is_adjusted: bool = False  # whether the means allow for how hard each system's segments are

    def rows_on(self, segments: Indices) -> MetricRows:
        """Return the rows of some segments, adjusted within those if the whole is adjusted."""
        if self.uneven is None or not self.is_adjusted:
            return self.rows.on(segments)
        return stacked_rows(Metric(), adjusted_rows(self.uneven[:, segments]))


@dataclass(frozen=True, kw_only=True)
class SystemScores:
    """The systems of one test set under some metrics, with any labels of the segments."""

    test_set_key: TestSetKey
    systems: Sequence[str]
    metrics: Sequence[MetricStatistics]
    documents: Sequence[str] | None = None
    domains: Sequence[str] | None = None

    def __str__(self) -> str:
        return f"{self.test_set_key} {self.metrics[0].label}".strip()

    def narrowed(self, cells: Array, systems: Sequence[int], segments: Indices) -> "SystemScores":
        """Narrow one metric's segment scores, systems x segments, to these systems and segments."""
        cells = cells[list(systems)][:, segments]
        is_scored = ~np.isnan(cells)
        is_even = bool(is_scored.all())
        rows = stacked_rows(Metric(), mean_rows(cells) if is_even else adjusted_rows(cells))
        metric = replace(
            self.metrics[0],
            rows=rows,
            scores=rows.scores.tolist(),
            is_scored=is_scored,
            uneven=None if is_even else cells,
            is_adjusted=not is_even,
        )
        return SystemScores(
            test_set_key=self.test_set_key,
            systems=[self.systems[system] for system in systems],
            metrics=[metric],
            documents=self.documents and [self.documents[segment] for segment in segments],
            domains=self.domains and [self.domains[segment] for segment in segments],
        )

    def shared_by(self, pair: Pair) -> "SystemScores | None":
        """Return two systems with uneven scores on the segments that both have, or None if there are none."""
        cells = self.metrics[0].uneven
        assert cells is not None
        segments = np.flatnonzero(~np.isnan(cells[list(pair)]).any(axis=0))
        return self.narrowed(cells, pair, segments) if len(segments) else None


def stacked_rows(metric: Metric, rows_by_system: Sequence[Array]) -> MetricRows:
    """Stack the systems' rows of statistics, with the metric's formula for their sums."""
    # Each column is in one piece, which is how resampling reads them.
    stacked = np.array([rows.T for rows in rows_by_system]).transpose(2, 0, 1)
    return MetricRows(stacked, partial(checked_scores, metric, by_segment=False))


def from_results(by_system: Mapping[str, Mapping[str, Result]]) -> SystemScores:
    """Gather results by system and metric, which must come from the same segments and settings."""
    (first_system, first_results), *_ = by_system.items()
    for system, results in by_system.items():
        if set(results) != set(first_results):
            raise InputError(
                f"{system} was scored with {listing(list(results))}, and {first_system} with "
                f"{listing(list(first_results))}. Score all systems in one call of score_systems."
            )
        for label, result in results.items():
            _require_pairable(system, result, first_system, first_results[label])
    metrics = [
        _statistics(label, [results[label] for results in by_system.values()]) for label in first_results
    ]
    any_result = next(iter(first_results.values()))
    return SystemScores(
        test_set_key=TestSetKey(any_result.key.test_set, any_result.key.language_pair),
        systems=[str(system) for system in by_system],
        metrics=metrics,
        documents=any_result.documents,
        domains=any_result.domains,
    )


def _require_pairable(system: str, result: Result, first_system: str, first: Result) -> None:
    if len(result.statistics) != len(first.statistics) or result.segment_ids != first.segment_ids:
        fault = "on different segments"
    elif result.signature != first.signature:
        fault = f"in two ways, {first.signature} and {result.signature}"
    else:
        return
    raise InputError(f"{first_system} and {system} were scored {fault}. Score all systems together.")


def _statistics(label: str, results: Sequence[Result]) -> MetricStatistics:
    metric = results[0].statistics.metric
    return MetricStatistics(
        label=label,
        signature=results[0].signature,
        higher_is_better=metric.higher_is_better,
        bounds=metric.bounds,
        decimals=usual_decimals(metric),
        rows=stacked_rows(metric, [kept_rows(result.statistics) for result in results]),
        scores=[result.score for result in results],
    )
