"""Whether systems differ on the same segments: the paired bootstrap, and approximate randomization.

Both add up rows of statistics under random weights, which is one matrix product for all systems and
metrics.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from textgauge._native_stats import count_draws
from textgauge.core.metric import Array
from textgauge.stats.units import Units

Pair = tuple[int, int]
Step = Callable[[int], None]  # called with the number of resamples just done
Weights = Callable[[int, int], NDArray[np.generic]]  # resamples x units, from the first and their number

_WEIGHTS_AT_ONCE = 1 << 18  # They stay in the processor's cache.
_LEAST_AT_ONCE = 32  # Each product reads all rows, so a huge corpus needs several resamples in each.


@dataclass(frozen=True)
class Measure:
    """One metric's rows, as units x systems x width. A unit is a segment, or what is drawn as one."""

    rows: Array
    formula: Callable[[Array], Array]  # a score for each of several sums of rows

    @cached_property
    def totals(self) -> Array:
        totals: Array = self.rows.sum(axis=0)
        return totals

    @cached_property
    def scores(self) -> Array:
        return self.formula(self.totals)

    def scores_of(self, sums: Array) -> Array:
        return self.formula(sums.reshape(-1, sums.shape[-1])).reshape(sums.shape[:-1])

    def on(self, units: NDArray[np.intp]) -> "Measure":
        return Measure(self.rows[units], self.formula)

    def by_unit(self, unit_of_row: NDArray[np.intp]) -> "Measure":
        """With the rows of each unit added up."""
        rows = self.rows
        if (np.diff(unit_of_row) < 0).any():
            order = np.argsort(unit_of_row, kind="stable")
            rows, unit_of_row = rows[order], unit_of_row[order]
        starts = np.flatnonzero(np.diff(unit_of_row, prepend=-1))
        if len(starts) < len(rows):
            rows = np.add.reduceat(rows, starts, axis=0)
        return Measure(rows, self.formula)

    def least_p_value(self, pair: Pair) -> float:
        """Systems that differ on k units favour the same one on all with a chance of 2^(1-k)."""
        for rows in (self.rows[:256], self.rows):
            if (differing := int((rows[:, pair[0]] != rows[:, pair[1]]).any(axis=1).sum())) > 64:
                break
        return min(1.0, 2.0 ** (1 - differing))


def bootstrap(
    measures: Sequence[Measure], units: Units, resamples: int, random: np.random.Generator, step: Step
) -> list[Array]:
    """For each measure, resamples x systems: by how much the score moves when units are drawn anew.

    The measures have a row for each of the units.
    """
    if units.count < 2:
        step(resamples)
        return [np.full((resamples, len(measure.scores)), np.nan) for measure in measures]

    times_drawn = partial(count_draws, int(random.integers(2**64, dtype=np.uint64)), units.count)
    widening = units.widening(resamples, random)[:, None]
    sums = _weighted_sums(measures, resamples, times_drawn, step)
    return [(m.scores_of(own) - m.scores) * widening for m, own in zip(measures, sums, strict=True)]


def randomization(
    measures: Sequence[Measure],
    pairs: Sequence[Pair],
    resamples: int,
    random: np.random.Generator,
    step: Step,
) -> list[Array]:
    """For each measure, resamples x pairs: the difference in score after swapping units at random."""
    units = len(measures[0].rows)

    def swapped(first: int, count: int) -> NDArray[np.generic]:
        coins = random.integers(2**64, size=(count, -(-units // 64)), dtype=np.uint64)
        return np.unpackbits(coins.astype("<u8").view(np.uint8), axis=1, count=units)

    differences = []
    for measure, sums in zip(measures, _weighted_sums(measures, resamples, swapped, step), strict=True):
        own = np.empty((resamples, len(pairs)), order="F")
        for column, (first, second) in enumerate(pairs):
            moved = sums[:, second] - sums[:, first]
            own[:, column] = measure.formula(measure.totals[first] + moved)
            own[:, column] -= measure.formula(measure.totals[second] - moved)
        differences.append(own)
    return differences


def _weighted_sums(measures: Sequence[Measure], resamples: int, weights: Weights, step: Step) -> list[Array]:
    """For each measure, resamples x systems x width."""
    table, places = _distinct_columns(measures)
    sums = np.empty((resamples, len(table)), table.dtype)
    at_once = max(_LEAST_AT_ONCE, _WEIGHTS_AT_ONCE // table.shape[1])
    for start in range(0, resamples, at_once):
        count = min(at_once, resamples - start)
        np.matmul(weights(start, count).astype(table.dtype, copy=False), table.T, sums[start : start + count])
        step(count)
    return [sums[:, own].astype(np.float64, copy=False) for own in places]


def _distinct_columns(measures: Sequence[Measure]) -> tuple[NDArray[np.floating], list[NDArray[np.intp]]]:
    """Columns x units, and for each measure, systems x width: where its columns are in that table.

    A column that a system shares with the first, such as the reference's length, is there once.
    """
    columns: list[Array] = []
    places = []
    for measure in measures:
        own = np.empty(measure.totals.shape, np.intp)
        for (system, at), total in np.ndenumerate(measure.totals):
            column = measure.rows[:, system, at]
            if system and total == measure.totals[0, at] and np.array_equal(column, columns[own[0, at]]):
                own[system, at] = own[0, at]
            else:
                own[system, at] = len(columns)
                columns.append(column)
        places.append(own)
    # Single precision is twice as fast, and exact for counts that stay below 2^24.
    small = all(np.abs(column).sum() < 2**21 and (column == np.rint(column)).all() for column in columns)
    return np.array(columns, np.float32 if small else np.float64), places


def p_value(first: float, second: float, by_chance: Array) -> float:
    """Two-sided, or NaN. A difference by chance that ties with the real one counts against it."""
    sizes = np.abs(by_chance[np.isfinite(by_chance)])
    if not len(sizes) or not np.isfinite(first - second):
        return np.nan
    rounding = 1e-10 * max(abs(first), abs(second), sizes.max())
    return (int((sizes >= abs(first - second) - rounding).sum()) + 1) / (len(sizes) + 1)


def interval(
    score: float, moves: Array, bounds: tuple[float, float]
) -> tuple[float, float] | tuple[None, None]:
    """95%, from the bootstrap's moves. None unless they vary."""
    moves = np.sort(moves[np.isfinite(moves)])
    if len(moves) < 2 or moves[-1] - moves[0] <= 1e-12 * abs(score):
        return None, None
    tail = max(0, (len(moves) + 1) // 40 - 1)
    return max(bounds[0], score + float(moves[tail])), min(bounds[1], score + float(moves[-1 - tail]))


def strict_clusters(differ: NDArray[np.bool_]) -> list[int]:
    """Ranks from 1 for systems sorted best first. As in WMT's rankings of systems, a border stands only
    where all above it differ from all below."""
    return list(accumulate(int(differ[:at, at:].all()) for at in range(len(differ))))
