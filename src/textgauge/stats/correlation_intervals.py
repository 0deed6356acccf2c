"""Bootstrap intervals for a metric's agreement with people."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Array
from textgauge.stats.correlation import correlate
from textgauge.stats.draws import times_drawn
from textgauge.stats.formulas import combine, fraction, measure, ratio, shares, sums_by
from textgauge.stats.method import TAUS, Gold, Indices, Method, Preferences
from textgauge.stats.sample import Ranked, Sample, Weights, present, samples
from textgauge.stats.soft_accuracy import SystemPairs, approximate_p_values, soft_accuracy
from textgauge.stats.units import Units

# Two units give only one resample that has a value.
FEWEST_UNITS = 3
_BATCH = 128
_CONFIDENCE = 0.95
_MOST_JACKKNIFED = 256  # units; of more, no single one has much weight
_SHARES = ("accuracy", "acc-eq", "spa")  # These run from 0, and the other statistics from -1.

# From how often each unit is drawn (units x resamples), the resamples' values, NaN where undefined.
Statistic = Callable[[Indices], Array]


def interval(
    gold: Gold,
    metric: Array,
    method: Method,
    *,
    units: Units | None = None,
    resamples: int = 1000,
    seed: int = 0,
    threads: int = 1,
) -> tuple[float, float] | None:
    """The 95% interval from resampling the `units` of the segments, or the systems if there is one segment.

    Without `units` it is WMT's plain percentile interval, from single segments, systems or ranked pairs.
    None if the value is undefined, if there are fewer than three units, or if most resamples have no value.
    """
    if resamples < 1:
        raise InputError(f"an interval needs at least 1 resample, not {resamples}.")
    whole = correlate(gold, metric, method, seed=seed, threads=threads)
    if whole.value is None:
        return None
    random, tie = np.random.default_rng(seed), whole.tie_threshold or 0.0
    sizes = [min(_BATCH, resamples - done) for done in range(0, resamples, _BATCH)]
    labels = np.arange(metric.shape[1]) if units is None else units.labels
    if method.statistic == "spa" and not isinstance(gold, Preferences):
        unit, statistic = _soft_accuracy(gold, metric, labels, whole.value)
    elif isinstance(sample := samples(gold, method, metric)[0], Ranked) and units is None:
        return _from_single_pairs(sample, method.statistic, tie, sizes, random)
    elif isinstance(sample, Ranked) or (method.group == "item" and sample.groups > 1):
        unit, statistic = _additive(sample, method.statistic, tie, labels)
    else:
        unit, statistic = _points(sample, method.statistic, tie, labels, threads)
    if (count := int(unit.max()) + 1) < FEWEST_UNITS:
        return None
    values = np.concatenate([statistic(times_drawn(count, size, random)) for size in sizes])
    if units is None:
        return percentiles(values)
    units = replace(units, labels=unit)
    if method.statistic == "pearson" and count <= _MOST_JACKKNIFED:
        return _pearson_interval(
            whole.value, values, statistic(1 - np.eye(count, dtype=np.int64)), units, random
        )
    widening = units.widening(resamples, random)
    return widened_interval(whole.value, values, widening, method.statistic)


def widened_interval(
    value: float, resampled: Array, widening: Array, statistic: str
) -> tuple[float, float] | None:
    """Allows for few units, by `Units.widening`."""
    values = value + (resampled - value) * widening
    return percentiles(values.clip(0 if statistic in _SHARES else -1, 1))


def _pearson_interval(
    value: float, resampled: Array, jackknifed: Array, units: Units, random: np.random.Generator
) -> tuple[float, float] | None:
    """Pearson's r can hang on a few outlying units, which the bootstrap underrates, unlike the jackknife.

    So on Fisher's scale the resamples are given at least the jackknife's variance, and widened for the
    degrees of freedom that this variance has by Satterthwaite's rule.
    """
    centre, drawn, left_out = (
        np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)) for r in (value, resampled, jackknifed)
    )
    squares, count = np.square(left_out - left_out.mean()), units.count
    bounds = percentiles(resampled)
    if bounds is None or not squares.sum() > 0 or bounds[0] == bounds[1]:
        return widened_interval(value, resampled, units.widening(len(resampled), random), "pearson")
    # Quartiles, since a resample of two distinct points has an infinite z.
    deviation = np.ptp(np.nanquantile(drawn, [0.25, 0.75])) / 1.349
    scale = max(1.0, np.sqrt(squares.sum() * (count - 1) / count) / deviation) if deviation else 1.0
    freedom = min(units.degrees_of_freedom, 2 * squares.sum() ** 2 / (count * squares.var() + 1e-300))
    widening = scale * np.sqrt((freedom + 1) / random.chisquare(freedom, len(drawn)))
    return percentiles(np.tanh(centre + (drawn - centre) * widening))


def percentiles(values: Array) -> tuple[float, float] | None:
    """The 95% interval from the resamples' values. None if most of them are NaN."""
    defined = values[~np.isnan(values)]
    if 2 * len(defined) < len(values):
        return None
    low, high = np.quantile(defined, [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2]).clip(-1, 1)
    return float(low), float(high)


def _without_gaps(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def _points(
    sample: Sample, statistic: str, tie: float, labels: Indices, threads: int
) -> tuple[Indices, Statistic]:
    """Gives each point's unit, and recomputes the statistic on weighted points."""
    one_segment = sample.segment.min() == sample.segment.max()
    unit = np.arange(len(sample.segment)) if one_segment else _without_gaps(labels[sample.segment])

    def values(times: Indices) -> Array:
        # The chance that a unit is drawn more than 255 times is below 1 / 256!.
        weights = Weights(times.astype(np.uint8), unit)
        return combine(*measure(sample, statistic, weights, tie=tie, threads=threads))

    return unit, values


def _additive(sample: Sample, statistic: str, tie: float, labels: Indices) -> tuple[Indices, Statistic]:
    """Where only outputs of one segment are compared, a segment's share of the value is computed once."""
    if isinstance(sample, Ranked) and sample.groups == 1:
        segments = sample.segment
        top, bottom = fraction(statistic, sample.partners(tie)[..., None])
    else:
        segments = sample.segment[sample.starts[:-1]]
        top, bottom = measure(sample, statistic, Weights.once(len(sample.metric)), tie=tie)
    used = bottom[:, 0] > 0
    unit = _without_gaps(labels[segments[used]])
    by_unit = sums_by(unit, np.hstack([top, bottom])[used], int(unit.max()) + 1)
    return unit, lambda times: ratio(*np.einsum("uc,ur->cr", by_unit, times))


def _soft_accuracy(gold: Array, metric: Array, labels: Indices, value: float) -> tuple[Indices, Statistic]:
    """Resamples use approximate p-values, and are moved by what that changes on the whole data."""
    pairs = SystemPairs(present(gold, metric))
    unit = _without_gaps(labels[pairs.segments])
    sides = [pairs.moments(pairs.cut(side), unit) for side in (gold, metric)]

    def approximate(times: Indices) -> Array:
        return soft_accuracy(*(approximate_p_values(moments @ times.astype(np.float64)) for moments in sides))

    error = approximate(np.ones((sides[0].shape[2], 1), np.int64)) - value
    return unit, lambda times: approximate(times) - error


def _from_single_pairs(
    sample: Ranked, statistic: str, tie: float, sizes: list[int], random: np.random.Generator
) -> tuple[float, float] | None:
    """Only the number of pairs of each kind in each group matters, and those follow a multinomial law."""
    counts = sample.counts(Weights.once(len(sample.metric)), tie=tie)
    if statistic in TAUS:
        counts = counts.sum(axis=1, keepdims=True)
    pairs, filled = len(sample.tied), np.flatnonzero(counts)

    def resample(count: int) -> Array:
        drawn = np.zeros((counts.size, count))
        drawn[filled] = random.multinomial(pairs, counts.ravel()[filled] / pairs, count).T
        return combine(*shares(statistic, drawn.reshape(5, -1, count)))

    return percentiles(np.concatenate(list(map(resample, sizes)))) if pairs >= FEWEST_UNITS else None
