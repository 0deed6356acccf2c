"""Whether one metric agrees with people better than another."""

from math import sqrt

import numpy as np

from textgauge.stats.correlation import correlate
from textgauge.stats.method import Array, Gold, Method


def williams(r12: float, r13: float, r23: float, n: int) -> float | None:
    """The one-sided p-value for r12 > r13, where 1 is people and 2 and 3 are metrics (Williams 1959)."""
    from scipy.special import stdtr

    if n <= 3 or not (abs(r12) <= 1 and abs(r13) <= 1 and abs(r23) < 1 - 1e-12):
        return None
    k = 1 - r12**2 - r13**2 - r23**2 + 2 * r12 * r13 * r23
    variance = 2 * max(k, 0) * (n - 1) / (n - 3) + ((r12 + r13) / 2) ** 2 * (1 - r23) ** 3
    if k < -1e-12 or variance <= 0:  # No three variables have such correlations.
        return None
    return float(stdtr(n - 3, (r13 - r12) * sqrt((n - 1) * (1 + r23) / variance)))


def permutation_test(
    gold: Gold,
    first: Array,
    second: Array,
    method: Method,
    *,
    draws: int = 1000,
    seed: int = 0,
    threads: int = 1,
) -> float | None:
    def lead(a: Array, b: Array) -> float:
        x, y = correlate(gold, a, method).value, correlate(gold, b, method).value
        return np.nan if x is None or y is None else x - y

    a, b = first + 0 * second, second + 0 * first
    if np.isnan(lead(a, b)):
        return None
    a, b = ((x - np.nanmean(x)) / np.nanstd(x) for x in (a, b))
    random, observed = np.random.default_rng(seed), lead(a, b) - 1e-12
    swaps = (random.random(a.shape) < 0.5 for _ in range(draws))
    return (1 + sum(not lead(np.where(s, b, a), np.where(s, a, b)) < observed for s in swaps)) / (draws + 1)


def clusters(p_values: Array, *, alpha: float = 0.05) -> list[int]:
    """Ranks from 1 for metrics sorted best first, where p_values[i, j] tests that i beats j, or is NaN.

    A new cluster starts at the first metric that a member of the current one beats.
    """
    ranks: list[int] = []
    rank, start = 1, 0
    for j, column in enumerate(np.transpose(p_values)):
        if (column[start:j] <= alpha).any():
            rank, start = rank + 1, j
        ranks.append(rank)
    return ranks
