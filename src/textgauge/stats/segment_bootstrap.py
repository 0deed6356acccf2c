"""Resampling whole segments, so that all that was said of one segment counts as one observation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from textgauge.model.metric import Array
from textgauge.stats.draws import bundled

RUNS = 1000
_MOST_UNITS = 1000


def resampled_sums(segments: ArrayLike, columns: ArrayLike, values: ArrayLike, *, width: int) -> Array:
    """Runs x width. Each value belongs to a segment, and is added to a column as often as that is drawn."""
    random = np.random.default_rng(0)
    units, bundles = bundled(segments, _MOST_UNITS, random)
    sums = np.bincount(bundles * width + np.asarray(columns), values, units * width).reshape(units, width)
    drawn = random.multinomial(units, np.full(units, 1 / units), size=RUNS)
    resampled: Array = drawn.astype(np.float64) @ sums
    return resampled


def percentile_interval(runs: Array, segments: int) -> tuple[float, float] | tuple[None, None]:
    """95%, expanded for few segments (Hesterberg 2015). None unless the defined runs vary."""
    from scipy.special import ndtr, stdtrit

    runs = runs[~np.isnan(runs)]
    if segments < 2 or not len(runs) or np.ptp(runs) < 1e-9:
        return None, None
    tail = float(ndtr(math.sqrt(segments / (segments - 1)) * stdtrit(segments - 1, 0.025)))
    low, high = np.quantile(runs, [tail, 1 - tail]).tolist()
    return low, high
