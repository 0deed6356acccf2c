"""Hybrid systems (Graham and Liu 2016): each takes every segment from one of two real systems."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError
from textgauge.core.metric import Array

Choices = NDArray[np.int32]  # hybrids x segments: the system that each segment comes from

MAX_HYBRIDS = 1_000_000
_CELLS_AT_ONCE = 2_000_000


def draw_hybrids(count: int, *, systems: int, segments: int, seed: int) -> Iterator[Choices]:
    """Yield some hybrids at a time. A hybrid depends on the seed and on its number, not on `count`."""
    if systems < 2:
        raise InputError(f"hybrids need at least two systems, and there are {systems}. Add more.")
    if not 1 <= count <= MAX_HYBRIDS:
        raise InputError(f"the number of hybrids must be from 1 to {MAX_HYBRIDS:,}, not {count:,}.")
    for_parents, for_segments = np.random.default_rng(seed).spawn(2)
    step = max(1, _CELLS_AT_ONCE // segments)
    for start in range(0, count, step):
        size = min(step, count - start)
        ordered_pair = (for_parents.random((size, 1)) * systems * (systems - 1)).astype(np.int32)
        first, other = np.divmod(ordered_pair, systems - 1)
        second = other + (other >= first)
        yield np.where(for_segments.random((size, segments)) < 0.5, first, second)


def hybrid_sums(choices: Choices, rows: Sequence[Array]) -> Array:
    """Return each hybrid's sum of rows, given each system's row for each segment."""
    sums = np.zeros((len(choices), rows[0].shape[1]))
    for system, system_rows in enumerate(rows):
        taken = choices == system
        hybrids = taken.any(axis=1)
        sums[hybrids] += taken[hybrids].astype(np.float64) @ system_rows
    return sums


def mean_rows(values: Array) -> list[Array]:
    """Turn a table of systems x segments into rows that sum to a mean which skips NaN."""
    known = ~np.isnan(values)
    return list(np.stack([np.where(known, values, 0), known], axis=-1))
