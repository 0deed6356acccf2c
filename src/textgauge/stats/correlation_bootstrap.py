"""The bootstrap of correlations: 95% intervals for a metric's agreement with people.

A resample is a weight for each unit, namely how often it was drawn. Each kind of statistic has its own way
from those weights to values, and the rest is common to all.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError
from textgauge.core.metric import Array
from textgauge.stats.correlation import Coefficient, correlate, correlate_sample
from textgauge.stats.formulas import combine, fraction, measure, ratio, shares, sums_by
from textgauge.stats.method import TAUS, Gold, Indices, Method, Preferences
from textgauge.stats.sample import (
    RankedSample,
    Sample,
    ScoredSample,
    Weights,
    listed_sample,
    present,
    samples,
)
from textgauge.stats.soft_accuracy import SystemPairs, approximate_p_values, soft_accuracy
from textgauge.stats.units import Units, times_drawn

# Two units give only one resample that has a value.
FEWEST_UNITS = 3
_BATCH = 128  # resamples at a time
_MOST_KEPT_WEIGHTS = 1 << 22
_CONFIDENCE = 0.95
_MOST_JACKKNIFED = 256  # units; of more, no single one has much weight
_SHARES = ("accuracy", "acc-eq", "spa")  # These run from 0, and the other statistics from -1.
# These ignore whether two equal points are a pair, so such points can be one of twice the weight.
_BY_WEIGHT = ("spearman", "kendall", "kendall-c")

Interval = tuple[float, float]
# Units x resamples. The chance that a unit is drawn more than 255 times is below 1 / 256!.
TimesDrawn = NDArray[np.uint8]
# Gives the resamples' values, with NaN where one is undefined.
Statistic = Callable[[TimesDrawn], Array]


def interval(
    gold: Gold,
    metric: Array,
    method: Method,
    *,
    units: Units | None = None,
    resamples: int = 1000,
    seed: int = 0,
    threads: int = 1,
) -> Interval | None:
    """Return the 95% interval of a correlation between tables of systems by segments.

    The `units` of the segments are resampled, or the systems if there is one segment. Without `units` this
    is WMT's plain percentile interval, from single segments, systems or ranked pairs. There is none if the
    value is undefined, if there are fewer than three units, or if most resamples have no value.
    """
    if resamples < 1:
        raise InputError(f"an interval needs at least 1 resample, not {resamples}.")
    if method.statistic != "spa" or isinstance(gold, Preferences):
        (sample,) = samples(gold, method, metric)
        whole = correlate_sample(sample, method, threads=threads)
        return sample_interval(
            sample, method, whole, units=units, resamples=resamples, seed=seed, threads=threads
        )
    if (value := correlate(gold, metric, method, seed=seed).value) is None:
        return None
    unit, statistic = _soft_accuracy(gold, metric, units, value)
    return _resampled_interval(value, statistic, unit, method, units, resamples, seed)


def sample_interval(
    sample: Sample,
    method: Method,
    whole: Coefficient,
    *,
    units: Units | None,
    resamples: int,
    seed: int,
    threads: int = 1,
) -> Interval | None:
    """Return the same interval for a sample of points, whose correlation `whole` is known."""
    if whole.value is None:
        return None
    tie = whole.tie_threshold or 0.0
    if isinstance(sample, RankedSample) and units is None:
        return _interval_from_single_pairs(sample, method.statistic, tie, resamples, seed)
    if isinstance(sample, RankedSample) or (method.group == "item" and sample.groups > 1):
        unit, statistic = _within_segments(sample, method.statistic, tie, units)
    else:
        is_one_segment = sample.segment.min() == sample.segment.max()
        unit = np.arange(len(sample.segment)) if is_one_segment else _unit_numbers(sample.segment, units)
        statistic = _on_weighted_points(sample, method.statistic, tie, unit, threads)
    return _resampled_interval(whole.value, statistic, unit, method, units, resamples, seed)


def percentile_interval(values: Array, statistic: str) -> Interval | None:
    """Return the middle 95% of the resamples' values, or None if most of them are NaN."""
    defined = values[~np.isnan(values)].clip(0 if statistic in _SHARES else -1, 1)
    if 2 * len(defined) < len(values):
        return None
    low, high = np.quantile(defined, [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2])
    return float(low), float(high)


def _resampled_interval(
    value: float,
    statistic: Statistic,
    unit: Indices,
    method: Method,
    units: Units | None,
    resamples: int,
    seed: int,
) -> Interval | None:
    """Draw the units that `unit` numbers, and allow for their being few or unequal."""
    if (count := int(unit.max()) + 1) < FEWEST_UNITS:
        return None
    if count * resamples <= _MOST_KEPT_WEIGHTS:
        batches, used_random = _kept_draws(count, resamples, seed)
        random = deepcopy(used_random)
        values = np.concatenate([statistic(times) for times in batches])
    else:
        random = np.random.default_rng(seed)
        values = np.concatenate([statistic(times) for times in _draws(count, resamples, random)])
    if units is None:
        return percentile_interval(values, method.statistic)

    units = replace(units, labels=unit)
    if method.statistic == "pearson" and count <= _MOST_JACKKNIFED:
        jackknifed = statistic(1 - np.eye(count, dtype=np.uint8))
        if (widened := _widened_by_jackknife(value, values, jackknifed, units, random)) is not None:
            return percentile_interval(widened, "pearson")
    widened = value + (values - value) * units.widening(resamples, random)
    return percentile_interval(widened, method.statistic)


def _batch_sizes(resamples: int) -> list[int]:
    return [min(_BATCH, resamples - done) for done in range(0, resamples, _BATCH)]


def _draws(units: int, resamples: int, random: np.random.Generator) -> Iterator[TimesDrawn]:
    return (times_drawn(units, size, random).astype(np.uint8) for size in _batch_sizes(resamples))


@lru_cache(maxsize=2)
def _kept_draws(units: int, resamples: int, seed: int) -> tuple[list[TimesDrawn], np.random.Generator]:
    """Return the draws that all metrics of one table get, and the generator as they leave it."""
    random = np.random.default_rng(seed)
    return list(_draws(units, resamples, random)), random


def _widened_by_jackknife(
    value: float, resampled: Array, jackknifed: Array, units: Units, random: np.random.Generator
) -> Array | None:
    """Widen the resamples of Pearson's r, or return None if they do not vary.

    Pearson's r can hang on a few outlying units, which the bootstrap underrates, unlike the jackknife. So on
    Fisher's scale the resamples are given at least the jackknife's variance, and widened for the degrees of
    freedom that this variance has by Satterthwaite's rule.
    """
    centre, drawn, left_out = (
        np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)) for r in (value, resampled, jackknifed)
    )
    squares, count = np.square(left_out - left_out.mean()), units.count
    bounds = percentile_interval(resampled, "pearson")
    if bounds is None or not squares.sum() > 0 or bounds[0] == bounds[1]:
        return None
    # Quartiles, since a resample of two distinct points has an infinite z.
    bootstrap_deviation = np.ptp(np.nanquantile(drawn, [0.25, 0.75])) / 1.349
    jackknife_deviation = np.sqrt(squares.sum() * (count - 1) / count)
    scale = max(1.0, jackknife_deviation / bootstrap_deviation) if bootstrap_deviation else 1.0
    satterthwaite = 2 * squares.sum() ** 2 / (count * squares.var() + 1e-300)
    freedom = min(units.degrees_of_freedom, satterthwaite)
    widening = scale * np.sqrt((freedom + 1) / random.chisquare(freedom, len(drawn)))
    widened: Array = np.tanh(centre + (drawn - centre) * widening)
    return widened


def _unit_numbers(segments: Indices, units: Units | None) -> Indices:
    """Return these segments' units, numbered from 0 without gaps."""
    labels = segments if units is None else units.labels[segments]
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _weighted_sums(by_unit: Array, times: TimesDrawn) -> Array:
    """Return columns x resamples, from a row for each unit."""
    # Not BLAS, whose threads cost more than so small a product, and decide the order of its sums.
    sums: Array = np.einsum("uc,ur->cr", by_unit, times.astype(np.float64))
    return sums


def _on_weighted_points(sample: Sample, statistic: str, tie: float, unit: Indices, threads: int) -> Statistic:
    """Recompute the statistic for each resample, on points that count as often as their unit is drawn."""
    if isinstance(sample, ScoredSample) and sample.groups == 1:
        if statistic == "pearson":
            return _pearson_from_moments(sample, unit)
        if statistic in _BY_WEIGHT:
            return _on_distinct_points(sample, statistic, unit, threads)
    return lambda times: combine(*measure(sample, statistic, Weights(times, unit), tie=tie, threads=threads))


def _pearson_from_moments(sample: ScoredSample, unit: Indices) -> Statistic:
    """Sum each unit's moments once, so that a resample costs a step for each unit and not for each point."""
    # About the median, the moments lose nothing by cancellation even where an outlier is not drawn.
    x, y = ((scores - np.median(scores)) / np.ptp(scores) for scores in (sample.human, sample.metric))
    terms = (np.ones(len(x)), x, y, x * x, y * y, x * y)
    by_unit = np.stack([np.bincount(unit, term) for term in terms], axis=1, dtype=np.float64)

    def values(times: TimesDrawn) -> Array:
        n, sum_x, sum_y, sum_xx, sum_yy, sum_xy = _weighted_sums(by_unit, times)
        spread_x, spread_y = n * sum_xx - sum_x**2, n * sum_yy - sum_y**2
        varies = (spread_x > 1e-12 * n * sum_xx) & (spread_y > 1e-12 * n * sum_yy)
        return ratio(n * sum_xy - sum_x * sum_y, np.sqrt(spread_x * varies) * np.sqrt(spread_y * varies))

    return values


def _on_distinct_points(sample: ScoredSample, statistic: str, unit: Indices, threads: int) -> Statistic:
    """Count equal points of one unit as one. In data made of pairs, an output recurs many times."""
    order = np.lexsort([unit, sample.metric, sample.human])
    human, metric, unit = sample.human[order], sample.metric[order], unit[order]
    is_new = np.append(True, (np.diff(human) != 0) | (np.diff(metric) != 0) | (np.diff(unit) != 0))
    position = np.arange(len(is_new))
    earlier_copies = position - np.maximum.accumulate(position * is_new)

    @cache
    def merged(most_copies: int) -> tuple[ScoredSample, Indices, Indices]:
        """Return the merged points, the distinct values of 256 x unit + copies, and each point's of those."""
        first = np.flatnonzero(earlier_copies % most_copies == 0)
        copies = np.diff(first, append=len(position))
        kinds, kind = np.unique(256 * unit[first] + copies, return_inverse=True)
        return listed_sample(human[first], metric[first], unit[first]), kinds, kind

    def values(times: TimesDrawn) -> Array:
        # A weight must stay one byte. Powers of two let most batches share their points.
        points, kinds, kind = merged(256 >> int(times.max()).bit_length())
        table = times[kinds // 256] * (kinds % 256).astype(np.uint8)[:, np.newaxis]
        return combine(*measure(points, statistic, Weights(table, kind), threads=threads))

    return values


def _within_segments(
    sample: Sample, statistic: str, tie: float, units: Units | None
) -> tuple[Indices, Statistic]:
    """Where only outputs of one segment are compared, compute each segment's share of the value once."""
    if isinstance(sample, RankedSample) and sample.groups == 1:
        segments = sample.segment
        top, bottom = fraction(statistic, sample.partners(tie)[..., None])
    else:
        segments = sample.segment[sample.starts[:-1]]
        top, bottom = measure(sample, statistic, Weights.once(len(sample.metric)), tie=tie)
    has_value = bottom[:, 0] > 0
    unit = _unit_numbers(segments[has_value], units)
    by_unit = sums_by(unit, np.hstack([top, bottom])[has_value], int(unit.max()) + 1)
    return unit, lambda times: ratio(*_weighted_sums(by_unit, times))


def _soft_accuracy(
    gold: Array, metric: Array, units: Units | None, value: float
) -> tuple[Indices, Statistic]:
    """Use approximate p-values in the resamples, and shift those by what that changes on the whole data."""
    pairs = SystemPairs(present(gold, metric))
    unit = _unit_numbers(pairs.segments, units)
    sides = [pairs.moments(pairs.centred_scores(side), unit) for side in (gold, metric)]

    def approximate(times: TimesDrawn) -> Array:
        return soft_accuracy(*(approximate_p_values(moments @ times.astype(np.float64)) for moments in sides))

    error = approximate(np.ones((sides[0].shape[2], 1), np.uint8)) - value
    return unit, lambda times: approximate(times) - error


def _interval_from_single_pairs(
    sample: RankedSample, statistic: str, tie: float, resamples: int, seed: int
) -> Interval | None:
    """Draw the number of pairs of each kind in each group, which is all that matters and is multinomial."""
    if (pairs := len(sample.tied)) < FEWEST_UNITS:
        return None
    counts = sample.counts(Weights.once(len(sample.metric)), tie=tie)
    if statistic in TAUS:
        counts = counts.sum(axis=1, keepdims=True)
    filled, random = np.flatnonzero(counts), np.random.default_rng(seed)

    def resample(size: int) -> Array:
        drawn = np.zeros((counts.size, size))
        drawn[filled] = random.multinomial(pairs, counts.ravel()[filled] / pairs, size).T
        return combine(*shares(statistic, drawn.reshape(5, -1, size)))

    return percentile_interval(
        np.concatenate([resample(size) for size in _batch_sizes(resamples)]), statistic
    )
