"""What the bootstraps of correlations and of campaigns share.

They draw with NumPy. `paired.py` draws natively, as there the draws are most of the work.
"""

import numpy as np
from numpy.typing import ArrayLike

from textgauge.core.errors import InputError
from textgauge.core.options import require_seed
from textgauge.stats.method import Indices

_MOST_RESAMPLES = 20_000


def check_resampling(resamples: int, seed: int) -> None:
    if not 1 <= resamples <= _MOST_RESAMPLES:
        raise InputError(f"the number of resamples must be from 1 to {_MOST_RESAMPLES:,}, not {resamples}.")
    require_seed(seed)


def bundled(clusters: ArrayLike, most: int, random: np.random.Generator) -> tuple[int, Indices]:
    """The number of units to draw from, and each point's unit.

    Beyond `most`, clusters are dealt into that many random bundles. Their sums vary as much, and the cost no
    longer grows.
    """
    distinct, cluster = np.unique(clusters, return_inverse=True)
    units = min(len(distinct), most)
    return units, (random.permutation(len(distinct)) % units)[cluster]


def times_drawn(units: int, resamples: int, random: np.random.Generator) -> Indices:
    """Units x resamples."""
    drawn = random.integers(units, size=(resamples, units))
    return np.stack([np.bincount(row, minlength=units) for row in drawn], axis=1)
