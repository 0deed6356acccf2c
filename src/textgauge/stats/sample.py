"""The cells that have both a human and a metric score, laid out group by group for the kernels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from math import lcm
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textgauge._native_stats import Points
from textgauge.core.errors import InputError
from textgauge.core.metric import Array
from textgauge.stats.method import TAUS, Gold, Indices, Method, Preferences

# Scores that differ by less than this, relative to their size, differ only by rounding.
NOISE = 1e-13


class Weights(NamedTuple):
    """In draw d, point p counts table[unit[p], d] times."""

    table: NDArray[np.uint8]
    unit: Indices

    @classmethod
    def once(cls, points: int) -> Self:
        return cls(np.ones((1, 1), np.uint8), np.zeros(points, np.int64))


@dataclass(frozen=True, eq=False)
class Sample(ABC):
    """Points in groups. Group g is the points from starts[g] to starts[g + 1], and is not empty.

    Pairs are counted by kind: concordant, discordant, tied by the metric, by people, by both. Metric scores
    that differ by no more than `tie` are tied.
    """

    metric: Array
    segment: Indices
    starts: Indices

    @property
    def groups(self) -> int:
        return len(self.starts) - 1

    def per_point(self, values: NDArray[np.number]) -> Array:
        """Repeat each group's value for each of its points."""
        return np.repeat(values, np.diff(self.starts)).astype(np.float64, copy=False)

    def groups_lie_in(self, unit: Indices) -> bool:
        """Tell whether all points of a group always have the same unit."""
        return bool((self.per_point(unit[self.starts[:-1]]) == unit).all())

    @abstractmethod
    def counts(self, weights: Weights, *, tie: float = 0.0, threads: int = 1) -> Array:
        """Count pairs, as kinds x groups x draws. Copies of one point do not pair with each other."""

    @abstractmethod
    def partners(self, tie: float = 0.0) -> Array:
        """Count the pairs that each point is in, as kinds x points."""

    @abstractmethod
    def best_tie(self) -> float:
        """Return the lowest tie threshold with the highest mean accuracy."""

    @abstractmethod
    def doubled(self, first: Array, second: Array) -> Self:
        """Turn point p into 2p with its score in `first`, and 2p + 1 with that in `second`."""

    @cached_property
    def pairs(self) -> Array:
        """The number of pairs in each group."""
        return self.counts(Weights.once(len(self.metric)))[:5, :, 0].sum(axis=0)  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class ScoredSample(Sample):
    """Points that people gave scores. Those closer than `gap` are no pair."""

    human: Array
    gap: float

    @cached_property
    def points(self) -> Points:
        orders = [np.argsort(scores) for scores in (self.human, self.metric)]
        if self.groups > 1:
            # NumPy sorts narrow integers by radix.
            names = np.arange(self.groups, dtype=np.min_scalar_type(self.groups))
            group = np.repeat(names, np.diff(self.starts))
            orders = [order[np.argsort(group[order], kind="stable")] for order in orders]
        return Points(self.human, self.metric, orders[0], orders[1], self.starts)

    def counts(self, weights: Weights, *, tie: float = 0.0, threads: int = 1) -> Array:
        """Count pairs. After their kinds come the points, and the distinct scores on the coarser side."""
        return self.points.count_pairs(self.gap, tie, *weights, threads)

    def partners(self, tie: float = 0.0) -> Array:
        return self.points.count_partners(self.gap, tie)

    def best_tie(self) -> float:
        sizes = np.diff(self.starts)
        return self.points.calibrate_ties(_pair_weights(sizes * (sizes - 1) // 2))

    def doubled(self, first: Array, second: Array) -> Self:
        metric, human = np.column_stack([first, second]).ravel(), self.human.repeat(2)
        return replace(
            self, metric=metric, segment=self.segment.repeat(2), starts=2 * self.starts, human=human
        )


@dataclass(frozen=True, eq=False)
class RankedSample(Sample):
    """Points that people compared in pairs. `first` is the better one, unless the pair is `tied`."""

    first: Indices
    second: Indices
    tied: NDArray[np.bool_]

    @cached_property
    def _group(self) -> Indices:
        return self.per_point(np.arange(self.groups)).astype(np.int64)[self.first]

    def _kinds(self, tie: float) -> Indices:
        lead = self.metric[self.first] - self.metric[self.second]
        metric_ties = np.abs(lead) <= tie
        return np.where(self.tied, 3 + metric_ties, np.where(metric_ties, 2, lead < 0))

    def counts(self, weights: Weights, *, tie: float = 0.0, threads: int = 1) -> Array:
        bins = self._kinds(tie) * self.groups + self._group
        first, second = weights.unit[self.first], weights.unit[self.second]
        draws = weights.table.T.astype(np.uint16, order="C")
        sums = [np.bincount(bins, draw[first] * draw[second], 5 * self.groups) for draw in draws]
        return np.stack(sums, axis=1, dtype=np.float64).reshape(5, self.groups, -1)

    def partners(self, tie: float = 0.0) -> Array:
        size = len(self.metric)
        bins = self._kinds(tie) * size + np.stack([self.first, self.second])
        return np.bincount(bins.ravel(), minlength=5 * size).reshape(5, size).astype(np.float64)

    def best_tie(self) -> float:
        # To the kernel, each pair is a group of two points.
        human = np.column_stack([~self.tied, np.zeros(len(self.tied))]).ravel()
        ends = np.column_stack([self.first, self.second]).ravel()
        apart = ScoredSample(
            self.metric[ends], self.segment[ends], np.arange(0, len(ends) + 1, 2), human, 0.0
        )
        return apart.points.calibrate_ties(_pair_weights(self.pairs.astype(np.int64))[self._group])

    def doubled(self, first: Array, second: Array) -> Self:
        return replace(
            self,
            metric=np.column_stack([first, second]).ravel(),
            segment=self.segment.repeat(2),
            starts=2 * self.starts,
            first=np.add.outer(2 * self.first, [0, 0, 1, 1]).ravel(),
            second=np.add.outer(2 * self.second, [0, 1, 0, 1]).ravel(),
            tied=self.tied.repeat(4),
        )


def _pair_weights(pairs: Indices) -> Indices:
    """Return what one pair adds to a mean over groups, in integers: exactly, or else to 62 bits."""
    pairs = np.maximum(pairs, 1)
    return min(lcm(*set(pairs.tolist())), 2**62 // len(pairs)) // pairs


def present(gold: Gold, *metrics: Array) -> NDArray[np.bool_]:
    """Mark the cells that have a score in every table."""
    tables = metrics if isinstance(gold, Preferences) else (gold, *metrics)
    if any(table.ndim != 2 or table.shape != tables[0].shape for table in tables):
        shapes = " and ".join(str(table.shape) for table in tables)
        raise InputError(f"scores must be tables of systems by segments of one shape, not {shapes}.")
    if any((np.abs(table) > 1e150).any() for table in tables):
        raise InputError("a score is infinite, or too large to square. Write a missing score as NaN.")
    return ~np.logical_or.reduce([np.isnan(table) for table in tables])  # type: ignore[no-any-return]


def samples(gold: Gold, method: Method, *metrics: Array) -> list[Sample]:
    """Return a sample for each metric, all on the same cells."""
    kept = present(gold, *metrics)
    segments, by_item = kept.shape[1], method.group == "item"
    if isinstance(gold, Preferences):
        better, worse = np.where(gold.sign < 0, [gold.second, gold.first], [gold.first, gold.second])
        better, worse = better.astype(np.int64), worse.astype(np.int64)
        usable = kept.ravel()[better] & kept.ravel()[worse] & (better != worse)
        if by_item:
            usable &= better % segments == worse % segments
        better, worse = better[usable], worse[usable]
        kept = np.zeros(kept.shape, bool)
        kept.ravel()[better] = kept.ravel()[worse] = True

    def flat(table: NDArray[np.number]) -> Array:
        return np.asarray(table.T[kept.T] if by_item else table[kept], np.float64)

    axis_within_group = {"none": None, "item": 0, "system": 1}[method.group]
    sizes = np.atleast_1d(np.count_nonzero(kept, axis=axis_within_group))
    starts = np.append(0, sizes[sizes > 0].cumsum())
    segment = flat(np.broadcast_to(np.arange(segments), kept.shape)).astype(np.int64)
    scores = [_without_rounding_noise(flat(metric), starts) for metric in metrics]
    if isinstance(gold, Preferences):
        point = np.zeros(kept.size, np.int64)
        point[flat(np.arange(kept.size).reshape(kept.shape)).astype(np.int64)] = np.arange(starts[-1])
        tied = gold.sign[usable] == 0
        return [RankedSample(metric, segment, starts, point[better], point[worse], tied) for metric in scores]
    human, gap = _without_rounding_noise(flat(gold), starts), 0.0
    if method.statistic in TAUS and method.threshold:
        # 33.3 - 8.3 is 24.999999999999996, and must pass a threshold of 25.
        gap = max(method.threshold - NOISE * np.abs(human).max(initial=0), method.threshold / 2)
    return [ScoredSample(metric, segment, starts, human, gap) for metric in scores]


def listed_sample(
    human: Array, metric: Array, segment: Indices, group: Indices | None = None
) -> ScoredSample:
    """Make a sample from at least one point, without NaN, where a table would be mostly gaps."""
    starts = np.array([0, len(human)])
    if group is not None:
        order = np.argsort(group, kind="stable")
        human, metric, segment = human[order], metric[order], segment[order]
        starts = np.append(np.flatnonzero(np.diff(group[order], prepend=-1)), len(human))
    return ScoredSample(
        _without_rounding_noise(metric, starts), segment, starts, _without_rounding_noise(human, starts), 0.0
    )


def is_constant(scores: Array) -> bool:
    """Tell whether the scores differ by rounding at most."""
    low, high = scores.min(), scores.max()
    return bool(high - low <= NOISE * max(-low, high))


def _without_rounding_noise(scores: Array, starts: Indices) -> Array:
    """Make a group exactly constant if it is so but for rounding, which ranks would take for an order."""
    low, high = np.minimum.reduceat(scores, starts[:-1]), np.maximum.reduceat(scores, starts[:-1])
    noisy = (low < high) & (high - low <= NOISE * np.maximum(-low, high))
    if not noisy.any():
        return scores
    sizes = np.diff(starts)
    return np.where(noisy.repeat(sizes), low.repeat(sizes), scores)
