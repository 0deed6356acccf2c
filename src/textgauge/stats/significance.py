"""Whether one metric agrees with people better than another."""

from math import sqrt

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Array
from textgauge.stats.correlation import obstacle, soft_obstacle
from textgauge.stats.method import Gold, Method, Preferences
from textgauge.stats.sample import present, samples
from textgauge.stats.soft_accuracy import SystemPairs
from textgauge.stats.swaps import Draws, SwapTest, soft_accuracy_swap_test, swap_test
from textgauge.stats.units import Units


def williams(r12: float, r13: float, r23: float, n: int) -> float | None:
    """Return Williams's one-sided p-value for r12 > r13, where 1 is people and 2 and 3 are metrics."""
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
    units: Units | None = None,
    draws: int = 1000,
    seed: int = 0,
    threads: int = 1,
) -> float | None:
    """Return the one-sided p-value that `first` agrees with people better, on the cells that both have.

    `units` divides the segments. Without it, as in mt-metrics-eval, or if there is one segment, single cells
    are swapped. The result is None if the statistic is undefined for either metric.
    """
    if draws < 1:
        raise InputError(f"a permutation test needs at least 1 draw, not {draws}.")
    if method.statistic == "spa" and not isinstance(gold, Preferences):
        kept = present(gold, first, second)
        pairs = SystemPairs(kept)
        if soft_obstacle(pairs, gold, first) or soft_obstacle(pairs, gold, second):
            return None
        unit = pairs.segments if units is None else units.labels[pairs.segments]
        test: SwapTest | None = soft_accuracy_swap_test(pairs, gold, first, second, unit)
        groups = len(pairs)
    else:
        one, other = samples(gold, method, first, second)
        if obstacle(one, method) or obstacle(other, method):
            return None
        is_one_segment = one.segment.min() == one.segment.max()
        unit_of_cell = None if units is None or is_one_segment else units.labels[one.segment]
        test = swap_test(one, other, method.statistic, unit_of_cell)
        groups = one.groups
    if test is None:
        return None
    key = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    batch_size = min(max(2**16 // groups, 128), 1024)  # A batch has some numbers for each group and draw.
    batches = (
        Draws(key, done, min(batch_size, draws - done), threads) for done in range(0, draws, batch_size)
    )
    reached = sum(int(test(batch).sum()) for batch in batches)
    return (reached + 1) / (draws + 1)


def metric_clusters(p_values: Array, *, alpha: float = 0.05) -> list[int]:
    """Return ranks from 1 for metrics sorted best first. p_values[i, j] tests that i beats j, or is NaN.

    A new cluster starts at the first metric that a member of the current one beats.
    """
    ranks: list[int] = []
    rank, start = 1, 0
    for j, column in enumerate(np.transpose(p_values)):
        if (column[start:j] <= alpha).any():
            rank, start = rank + 1, j
        ranks.append(rank)
    return ranks
