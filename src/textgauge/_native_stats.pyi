"""The inner loops of correlation and resampling. native/stats/kernels.hpp defines each."""

import numpy as np
from numpy.typing import NDArray

class Points:
    """Scores in groups that begin at `starts`, and each group's points in the order of either score.

    In draw d, point p counts weights[unit[p], d] times.
    """

    def __init__(
        self,
        human: NDArray[np.float64],
        metric: NDArray[np.float64],
        by_human: NDArray[np.int64],
        by_metric: NDArray[np.int64],
        starts: NDArray[np.int64],
    ) -> None: ...
    def count_pairs(
        self, gap: float, tie: float, weights: NDArray[np.uint8], unit: NDArray[np.int64], threads: int
    ) -> NDArray[np.float64]:
        """7 x groups x draws: five kinds of pair, the points, and the lesser number of distinct scores."""

    def count_partners(self, gap: float, tie: float) -> NDArray[np.float64]:
        """5 x points."""

    def spearman(
        self, weights: NDArray[np.uint8], unit: NDArray[np.int64], threads: int
    ) -> NDArray[np.float64]:
        """Groups x draws."""

    def calibrate_ties(self, worth: NDArray[np.int64]) -> float: ...

def pearson(
    human: NDArray[np.float64],
    metric: NDArray[np.float64],
    starts: NDArray[np.int64],
    weights: NDArray[np.uint8],
    unit: NDArray[np.int64],
    threads: int,
) -> NDArray[np.float64]:
    """Groups x draws, with groups and weights as in Points."""

def choose_subsets(key: int, rows: int, draws: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Rows x draws."""

def count_draws(key: int, units: int, first: int, count: int) -> NDArray[np.float32]:
    """Resamples x units."""

def sum_subsets(
    rows: NDArray[np.float64], starts: NDArray[np.int64], key: int, first: int, count: int, threads: int
) -> NDArray[np.float64]:
    """Columns x groups x draws."""
