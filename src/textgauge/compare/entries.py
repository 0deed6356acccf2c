"""Systems on the same segments, as rows of statistics: what every comparison starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from textgauge.meta.places import Place
from textgauge.model.errors import InputError, listing
from textgauge.model.metric import Metric, usual_decimals
from textgauge.model.scores import Result
from textgauge.model.statistics import checked_scores, kept_rows
from textgauge.stats.paired import Measure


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


@dataclass(frozen=True, kw_only=True)
class Lineup:
    place: Place
    systems: Sequence[str]
    entries: Sequence[Entry]
    documents: Sequence[str] | None
    domains: Sequence[str] | None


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
