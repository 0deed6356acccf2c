"""Systems on the same segments, as rows of statistics: what every comparison starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from textgauge.core.errors import InputError, listing
from textgauge.core.metric import Array, Metric, usual_decimals
from textgauge.core.scores import Result
from textgauge.core.statistics import checked_scores, kept_rows
from textgauge.meta.places import Place
from textgauge.stats.adjusted_means import adjusted_rows
from textgauge.stats.hybrids import mean_rows
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure, Pair


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One metric or dimension."""

    label: str
    signature: str | None
    higher_is_better: bool | None
    bounds: tuple[float, float]
    decimals: int
    measure: Measure  # with a unit for each segment
    scores: Sequence[float]  # by system
    scored: np.typing.NDArray[np.bool_] | None = None  # segments x systems, if some have no score
    # Systems x segments, with NaN, if the systems have different segments. Each pair is then tested on those
    # that both have.
    uneven: Array | None = None
    is_adjusted: bool = False  # whether the means allow for how hard each system's segments are

    def measure_on(self, segments: Indices) -> Measure:
        if self.uneven is None or not self.is_adjusted:
            return self.measure.on(segments)
        return measure_of(Metric(), adjusted_rows(self.uneven[:, segments]))


@dataclass(frozen=True, kw_only=True)
class Lineup:
    place: Place
    systems: Sequence[str]
    entries: Sequence[Entry]
    documents: Sequence[str] | None
    domains: Sequence[str] | None

    def with_scores(self, cells: Array, systems: Sequence[int], segments: Indices) -> "Lineup":
        """Narrow one metric's segment scores, systems x segments, to these systems and segments."""
        cells = cells[list(systems)][:, segments]
        scored = ~np.isnan(cells)
        measure = measure_of(Metric(), mean_rows(cells) if scored.all() else adjusted_rows(cells))
        entry = replace(
            self.entries[0],
            measure=measure,
            scores=measure.scores.tolist(),
            scored=scored.T,
            uneven=None if scored.all() else cells,
            is_adjusted=not scored.all(),
        )
        return Lineup(
            place=self.place,
            systems=[self.systems[system] for system in systems],
            entries=[entry],
            documents=self.documents and [self.documents[segment] for segment in segments],
            domains=self.domains and [self.domains[segment] for segment in segments],
        )

    def shared_by(self, pair: Pair) -> "Lineup | None":
        """Two systems of an uneven line-up on the segments that both have, or None if there are none."""
        cells = self.entries[0].uneven
        assert cells is not None
        segments = np.flatnonzero(~np.isnan(cells[list(pair)]).any(axis=0))
        return self.with_scores(cells, pair, segments) if len(segments) else None


def measure_of(metric: Metric, rows: Sequence[np.typing.NDArray[np.float64]]) -> Measure:
    # With each column in one piece, which is how resampling reads them.
    stacked = np.array([own.T for own in rows]).transpose(2, 0, 1)
    return Measure(stacked, partial(checked_scores, metric, by_segment=False))


def lineup_of(results: Mapping[str, Mapping[str, Result]]) -> Lineup:
    """From results by system and metric, which must come from the same segments and settings."""
    (first_system, first), *_ = results.items()
    for system, own in results.items():
        if set(own) != set(first):
            raise InputError(
                f"{system} was scored with {listing(list(own))}, and {first_system} with "
                f"{listing(list(first))}. Score all systems in one call of score_systems."
            )
        for label, result in own.items():
            _require_pairable(system, result, first_system, first[label])
    entries = []
    for label, result in first.items():
        metric = result.statistics.metric
        entries.append(
            Entry(
                label=label,
                signature=result.signature,
                higher_is_better=metric.higher_is_better,
                bounds=metric.bounds,
                decimals=usual_decimals(metric),
                measure=measure_of(metric, [kept_rows(own[label].statistics) for own in results.values()]),
                scores=[own[label].score for own in results.values()],
            )
        )
    return Lineup(
        place=Place(*result.key[:2]),
        systems=[str(system) for system in results],
        entries=entries,
        documents=result.documents,
        domains=result.domains,
    )


def _require_pairable(system: str, result: Result, first_system: str, first: Result) -> None:
    if len(result.statistics) != len(first.statistics) or result.segment_ids != first.segment_ids:
        fault = "on different segments"
    elif result.signature != first.signature:
        fault = f"in two ways, {first.signature} and {result.signature}"
    else:
        return
    raise InputError(f"{first_system} and {system} were scored {fault}. Score all systems together.")
