"""Soft pairwise accuracy (Thompson et al. 2024): is the metric as sure as people of each pair of systems?"""

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array
from textgauge.stats.formulas import combine, mean_shares, sums_by
from textgauge.stats.method import Indices
from textgauge.stats.sample import NOISE

PERMUTATIONS = 1000


class SystemPairs:
    """Paired permutation tests between all systems. A pair uses the segments that are `kept` for both."""

    def __init__(self, kept: NDArray[np.bool_]) -> None:
        self._cells = np.ix_(kept.any(axis=1), kept.any(axis=0))
        self.kept = kept[self._cells]
        self.segments: Indices = np.flatnonzero(kept.any(axis=0))  # those in use
        self._complete = bool(self.kept.all())
        first, second = np.triu_indices(len(self.kept), 1)
        overlap = (self.kept @ self.kept.T)[first, second]
        self._first, self._second = first[overlap], second[overlap]

    def __len__(self) -> int:
        return len(self._first)

    def centred_scores(self, table: Array) -> Array:
        """Return the systems and segments in use, with each segment centred, and 0 in the missing cells."""
        scores = np.where(self.kept, table[self._cells], 0.0)
        centred: Array = (scores - scores.sum(axis=0) / self.kept.sum(axis=0)) * self.kept
        is_constant = np.abs(centred).max(axis=0, initial=0) <= NOISE * np.abs(scores).max(axis=0, initial=0)
        return centred * ~is_constant  # type: ignore[no-any-return]

    def p_values(self, scores: Array, seed: int) -> Array:
        """Return, for each pair, the p-value that the first system is better."""
        # People and metrics get the same permutations, so that chance alone does not set them apart.
        # Drawn in this shape and type, those of seed 4 are mt-metrics-eval's.
        uniform = np.random.default_rng(seed).random((PERMUTATIONS, len(self.segments)), np.float32)
        swaps = (uniform.T <= 0.5).astype(np.float64, order="C")
        # A sum that is 0 but for rounding is a tie, and ties count.
        noise = 1e-11 * np.abs(scores).max()
        sums = scores @ swaps if self._complete else None
        values = np.empty(len(self))
        for batch in self._batches():
            if sums is None:
                moved = self._differences(scores, batch) @ swaps
            else:
                moved = sums[self._first[batch]] - sums[self._second[batch]]
            # The first system's lead does not shrink if it had none in the segments that are swapped.
            values[batch] = np.bitwise_count(np.packbits(moved <= noise, axis=1)).sum(axis=1) / PERMUTATIONS
        return values

    def moments(self, scores: Array, unit: Indices) -> Array:
        """Return the sum of differences, that of their squares and their number, as 3 x pairs x units."""
        units = int(unit.max()) + 1
        moments = np.empty((3, len(self), units))
        for batch in self._batches():
            differences = self._differences(scores, batch)
            shared = (self.kept[self._first[batch]] & self.kept[self._second[batch]]).astype(np.float64)
            for moment, terms in zip(moments, (differences, differences**2, shared), strict=True):
                moment[batch] = sums_by(unit, terms.T, units).T
        return moments

    def _batches(self) -> list[slice]:
        return [slice(start, start + 256) for start in range(0, len(self), 256)]

    def _differences(self, scores: Array, batch: slice) -> Array:
        first, second = self._first[batch], self._second[batch]
        differences: Array = (scores[first] - scores[second]) * (self.kept[first] & self.kept[second])
        return differences


def approximate_p_values(moments: Array) -> Array:
    """Approximate the permutations by a normal distribution. A pair that shares no segment gets NaN."""
    from scipy.special import ndtr

    total, squares, segments = moments
    differs = squares > NOISE * squares.max(axis=0)
    p_values = np.where(differs, ndtr(-total / np.sqrt(np.where(differs, squares, 1))), 1.0)
    return np.where(segments > 0, p_values, np.nan)


def soft_accuracy(human: Array, metric: Array) -> Array:
    """Return the value of each draw, from the p-values of both sides, which are pairs x draws."""
    return 1 - combine(*mean_shares(np.abs(human - metric)))
