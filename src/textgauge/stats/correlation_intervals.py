"""Bootstrap intervals for a metric's agreement with people."""

from collections.abc import Callable

import numpy as np

from textgauge.model.errors import InputError
from textgauge.model.metric import Array
from textgauge.stats.correlation import correlate
from textgauge.stats.draws import times_drawn
from textgauge.stats.formulas import combine, measure, shares
from textgauge.stats.method import TAUS, Gold, Method, Preferences
from textgauge.stats.sample import Ranked, Sample, Weights, present, samples
from textgauge.stats.soft_accuracy import SystemPairs, soft_accuracy

# Two units give only one resample that has a value.
FEWEST_UNITS = 3
_BATCH = 128
_CONFIDENCE = 0.95

# Gives the values of so many resamples, NaN where undefined.
Resample = Callable[[int], Array]


def interval(
    gold: Gold,
    metric: Array,
    method: Method,
    *,
    resamples: int = 1000,
    seed: int = 0,
    threads: int = 1,
) -> tuple[float, float] | None:
    """The percentile interval from resampled segments; points if there is one segment; pairs of Preferences.

    None if the value is undefined, if there are fewer than three units, or if most resamples have no value.
    """
    if resamples < 1:
        raise InputError(f"an interval needs at least 1 resample, not {resamples}.")
    whole = correlate(gold, metric, method, seed=seed, threads=threads)
    if whole.value is None:
        return None
    random, tie = np.random.default_rng(seed), whole.tie_threshold or 0.0
    if method.statistic == "spa" and not isinstance(gold, Preferences):
        units, resample = _soft_accuracy(gold, metric, random)
    elif isinstance(sample := samples(gold, method, metric)[0], Ranked):
        units, resample = _pairs(sample, method.statistic, tie, random)
    elif method.group == "item" and sample.groups > 1:
        units, resample = _groups(sample, method.statistic, tie, random)
    else:
        units, resample = _points(sample, method.statistic, tie, random, threads)
    if units < FEWEST_UNITS:
        return None
    values = np.concatenate([resample(min(_BATCH, resamples - done)) for done in range(0, resamples, _BATCH)])
    return percentiles(values)


def percentiles(values: Array) -> tuple[float, float] | None:
    """The 95% interval from the resamples' values. None if most of them are NaN."""
    defined = values[~np.isnan(values)]
    if 2 * len(defined) < len(values):
        return None
    low, high = np.quantile(defined, [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2]).clip(-1, 1)
    return float(low), float(high)


def _points(
    sample: Sample, statistic: str, tie: float, random: np.random.Generator, threads: int
) -> tuple[int, Resample]:
    segments, unit = np.unique(sample.segment, return_inverse=True)
    if len(segments) == 1:
        unit = np.arange(len(unit))
    units = int(unit.max()) + 1

    def resample(count: int) -> Array:
        # The chance that a unit is drawn more than 255 times is below 1 / 256!.
        weights = Weights(times_drawn(units, count, random).astype(np.uint8), unit)
        return combine(*measure(sample, statistic, weights, tie=tie, threads=threads))

    return units, resample


def _groups(sample: Sample, statistic: str, tie: float, random: np.random.Generator) -> tuple[int, Resample]:
    """Each segment is a group, so its share is computed once."""
    top, bottom = measure(sample, statistic, Weights.once(len(sample.metric)), tie=tie)

    def resample(count: int) -> Array:
        times = times_drawn(sample.groups, count, random)
        return combine(top * times, bottom * times)

    return int(np.count_nonzero(bottom)), resample


def _pairs(sample: Ranked, statistic: str, tie: float, random: np.random.Generator) -> tuple[int, Resample]:
    """Only the number of pairs of each kind in each group matters, and those follow a multinomial law."""
    counts = sample.counts(Weights.once(len(sample.metric)), tie=tie)
    if statistic in TAUS:
        counts = counts.sum(axis=1, keepdims=True)
    pairs, filled = len(sample.tied), np.flatnonzero(counts)

    def resample(count: int) -> Array:
        drawn = np.zeros((counts.size, count))
        drawn[filled] = random.multinomial(pairs, counts.ravel()[filled] / pairs, count).T
        return combine(*shares(statistic, drawn.reshape(5, -1, count)))

    return pairs, resample


def _soft_accuracy(gold: Array, metric: Array, random: np.random.Generator) -> tuple[int, Resample]:
    pairs = SystemPairs(present(gold, metric), random)
    human, scores = pairs.cut(gold), pairs.cut(metric)
    segments = human.shape[1]

    def resample(count: int) -> Array:
        drawn = random.integers(segments, size=(count, segments))
        return np.array(
            [soft_accuracy(pairs.p_values(human, at), pairs.p_values(scores, at)) for at in drawn]
        )

    return segments, resample
