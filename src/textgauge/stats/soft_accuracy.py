"""Soft pairwise accuracy (Thompson et al. 2024): is the metric as sure as people of each pair of systems?"""

import numpy as np
from numpy.typing import NDArray

from textgauge.model.metric import Array
from textgauge.stats.method import Indices
from textgauge.stats.sample import NOISE

PERMUTATIONS = 1000


class SystemPairs:
    """Paired permutation tests between all systems. A pair uses the segments that are `kept` for both."""

    def __init__(self, kept: NDArray[np.bool_], random: np.random.Generator) -> None:
        self._cells = np.ix_(kept.any(axis=1), kept.any(axis=0))
        self.kept = kept[self._cells]
        self._complete = bool(self.kept.all())
        first, second = np.triu_indices(len(self.kept), 1)
        overlap = (self.kept @ self.kept.T)[first, second]
        self._first, self._second = first[overlap], second[overlap]
        # People and metrics get the same permutations, so that chance alone does not set them apart.
        # Drawn in this shape and type, those of seed 4 are mt-metrics-eval's.
        uniform = random.random((PERMUTATIONS, self.kept.shape[1]), np.float32)
        self._swaps = (uniform.T <= 0.5).astype(np.float64, order="C")

    def __len__(self) -> int:
        return len(self._first)

    def cut(self, table: Array) -> Array:
        """The systems and segments in use, with each segment centred, and 0 in the missing cells."""
        scores = np.where(self.kept, table[self._cells], 0.0)
        centred: Array = (scores - scores.sum(axis=0) / self.kept.sum(axis=0)) * self.kept
        level = np.abs(centred).max(axis=0, initial=0) <= NOISE * np.abs(scores).max(axis=0, initial=0)
        return centred * ~level  # type: ignore[no-any-return]

    def p_values(self, scores: Array, segments: Indices | slice = slice(None)) -> Array:
        """For each pair, that the first system is better. NaN if it shares none of the `segments`."""
        scores, kept = scores[:, segments], self.kept[:, segments]
        # A sum that is 0 but for rounding is a tie, and ties count.
        noise = 1e-11 * np.abs(scores).max()
        sums = scores @ self._swaps if self._complete else None
        values = np.empty(len(self))
        for start in range(0, len(self), 256):
            part = slice(start, start + 256)
            first, second = self._first[part], self._second[part]
            shared = kept[first] & kept[second]
            if sums is None:
                moved = ((scores[first] - scores[second]) * shared) @ self._swaps
            else:
                moved = sums[first] - sums[second]
            # The first system's lead does not shrink if it had none in the segments that are swapped.
            reached = np.bitwise_count(np.packbits(moved <= noise, axis=1)).sum(axis=1)
            values[part] = np.where(shared.any(axis=1), reached / PERMUTATIONS, np.nan)
        return values


def soft_accuracy(human: Array, metric: Array) -> float:
    """From the p-values of both."""
    gaps = np.abs(human - metric)
    gaps = gaps[~np.isnan(gaps)]
    return float(1 - gaps.mean()) if len(gaps) else np.nan
