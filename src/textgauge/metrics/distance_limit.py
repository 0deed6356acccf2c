"""How far an output may be from the nearest judged translation, and still take its score as an estimate."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError, choices
from textgauge.core.metric import Array, ratio
from textgauge.formats.edit_costs import EditCosts
from textgauge.metrics.nearest import (
    JudgedTranslations,
    Nearest,
    WordSplit,
    all_scores,
    leave_one_out,
    native_costs,
)
from textgauge.store.database import Database
from textgauge.store.queries import distinct_sources, entry_columns

# With `none`, the nearest judged translation gives its score however far it is, as in EvalTrans.
LimitRule = Literal["auto", "none"]

_OUTERMOST = 0.025  # Beyond this share of the targets, too few are left to measure an error on.
_LEAST_TARGETS = 100  # for a leave-one-out error
# In edits per word. Half of the words in place is a likeness in any database, and unrelated sentences of
# one language come as near as 0.8.
_ALIKE, _UNRELATED, _UNMEASURED = 0.5, 0.8, 0.75
_TOLERATED_GROWTH = 2  # of the error, over that of the nearest quarter of the targets
_TOLERATED_EXCESS = 0.1  # of a corpus's outputs that are too far, over the usual share
_SAMPLE_TARGETS, _SAMPLE_DISTANCES, _SOURCES_AT_ONCE = 5_000, 250_000, 100


class DistanceLimit(NamedTuple):
    """The greatest distance at which an output still gets an estimate."""

    distance: float = _UNMEASURED  # in edits per word of the output
    usual_share: float = _OUTERMOST  # of the judged targets that are farther than that from all others
    is_measured: bool = False


def check_limit_rule(limit: LimitRule) -> None:
    """Refuse a value of `limit` that is not a `LimitRule`."""
    if limit not in get_args(LimitRule):
        raise InputError(f"limit cannot be '{limit}'. {choices(str(limit), get_args(LimitRule))}")


def relative_distance(nearest: Nearest) -> Array:
    """Return each distance in edits per word of the output."""
    return nearest.distance / np.maximum(nearest.length, 1)


def distance_limit(
    database: Database, language: str | None, costs: EditCosts | None, split: WordSplit, threads: int = 1
) -> DistanceLimit:
    """Find the distance up to which the database's leave-one-out error is both known and low."""
    judged = list(_sample(database, language))
    nearest = leave_one_out(judged, native_costs(costs), threads, split)
    tested = ~np.isnan(nearest.score)
    if tested.sum() < _LEAST_TARGETS:
        return DistanceLimit()
    distances, scores = relative_distance(nearest)[tested], all_scores(judged)[tested]
    errors = np.abs(nearest.score[tested] - scores)
    known_up_to = np.clip(np.quantile(distances, 1 - _OUTERMOST), _ALIKE, _UNRELATED)
    limit = min(float(known_up_to), _low_error_up_to(distances, errors, scores))
    return DistanceLimit(limit, max(_OUTERMOST, float((distances > limit).mean())), is_measured=True)


def _low_error_up_to(distances: Array, errors: Array, scores: Array) -> float:
    """Find the cut beyond which the errors exceed a tolerated one by the most in all, if they do anywhere.

    An error is tolerated too while it is below that of giving every target the mean score.
    """
    near_error = errors[distances <= np.quantile(distances, 0.25)].mean()
    tolerated = max(_TOLERATED_GROWTH * near_error, np.abs(scores - scores.mean()).mean())
    steps, step_of_target = np.unique(distances, return_inverse=True)
    excess_from = np.bincount(step_of_target, errors - tolerated)[::-1].cumsum()[::-1]
    cut = int(excess_from.argmax())
    return float(steps[cut - 1 : cut + 1].mean()) if cut and excess_from[cut] > 1e-9 else math.inf


def _sample(database: Database, language: str | None) -> Iterator[JudgedTranslations]:
    """Yield the sources in an order that looks random, but that neither a seed nor a new source changes."""
    order = sorted(distinct_sources(database), key=lambda number: zlib.crc32(b"%d" % number))
    targets = distances = 0
    for first in range(0, len(order), _SOURCES_AT_ONCE):
        numbers = order[first : first + _SOURCES_AT_ONCE]
        unordered = entry_columns(database, numbers=numbers, language_pair=language)
        entries = {entry.number: entry for entry in unordered}
        for judged in (JudgedTranslations.of(entries[number]) for number in numbers if number in entries):
            if (size := len(judged.scores)) > 1:
                yield judged
                targets, distances = targets + size, distances + size * (size - 1) // 2
                if targets >= _SAMPLE_TARGETS or distances >= _SAMPLE_DISTANCES:
                    return


def too_far(
    nearest: Nearest, sources: Sequence[str], outputs: Sequence[str], limit: DistanceLimit
) -> NDArray[np.bool_]:
    """Mark the outputs that get no estimate. An empty or copied one gets none, whatever its distance."""
    untranslated = np.array([output in ("", source) for source, output in zip(sources, outputs, strict=True)])
    is_beyond = relative_distance(nearest) > limit.distance + 1e-9
    is_extrapolated = ~np.isnan(nearest.score) & (nearest.identical == 0)
    unlike: NDArray[np.bool_] = (is_beyond | untranslated) & is_extrapolated
    return unlike


def corpus_score(points: Array, scored: Array, far: Array, lowest_points: Array, usual: Array) -> Array:
    """Give the mean score of corpora, such that no output gains by being too far. NaN if too many are.

    The arguments are sums: the scores of the `scored` outputs, and for the `far` ones the lowest judged
    scores of their sources. Real systems have some such outputs, so the `usual` number of them count with
    that lowest score, which no estimate is below. Any more count with 0.
    """
    total = scored + far
    mean = ratio(points + lowest_points * np.minimum(1, ratio(usual, far)), total, math.nan)
    few_are_far = far <= usual + _TOLERATED_EXCESS * total + 1e-9
    return np.where((scored > 0) & few_are_far, mean, math.nan)
