"""sacreBLEU's random draws and its float32 sums, so that a seed gives its very numbers.

The draws come in blocks, which keeps memory flat and leaves the generator's sequence as it is.
"""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError

Rows = Sequence[Sequence[Any]]

MAX_DRAWS = 1_000_000
_BLOCK_CELLS = 1 << 19
_EXACT_IN_FLOAT32 = 1 << 24


def seed_text() -> str:
    return os.environ.get("SACREBLEU_SEED", "12345").lower()


def seed() -> int | None:
    """Return the seed in SACREBLEU_SEED, or None for draws that are not repeatable."""
    if (text := seed_text()) == "none":
        return None
    if not text.strip().isdecimal():
        raise InputError(f"SACREBLEU_SEED is '{text}'. Set it to a whole number from 0, or to None.")
    return int(text)


def _block_shapes(draws: int, segments: int) -> Iterator[tuple[int, int]]:
    if draws > MAX_DRAWS:
        raise InputError(f"{draws:,} resamples or trials are over the limit of {MAX_DRAWS:,}. Ask for fewer.")
    # NumPy takes booleans 32 at a time, and drops those that a call leaves over.
    step = 32 * max(1, _BLOCK_CELLS // (32 * segments))
    return ((min(step, draws - done), segments) for done in range(0, draws, step))


def bootstrap_sums(tables: Sequence[Rows], draws: int, rng: np.random.Generator) -> list[NDArray[np.float32]]:
    """Return for each table a row of sums for each resample. All tables share the resamples."""
    arrays = [np.array(table, np.float32) for table in tables]
    segments = len(arrays[0])
    are_whole = [bool((array == array.round()).all() and array.min() >= 0) for array in arrays]
    sums: list[list[NDArray[np.float32]]] = [[] for _ in arrays]
    for shape in _block_shapes(draws, segments):
        picks = rng.integers(segments, size=shape)
        counts = np.array([np.bincount(row, minlength=segments) for row in picks], np.float32)
        for array, is_whole, blocks in zip(arrays, are_whole, sums, strict=True):
            block = counts @ array
            if not is_whole or block.max() >= _EXACT_IN_FLOAT32:  # then the order of the additions shows
                block = np.array([array[row].sum(0) for row in picks])
            blocks.append(block)
    return [np.concatenate(blocks) for blocks in sums]


def swapped_sums(
    pairs: Sequence[tuple[Rows, Rows]], draws: int, rng: np.random.Generator
) -> list[NDArray[Any]]:
    """Return for each pair of tables the sums of both after each random swap of rows, as [side][draw]."""
    arrays: list[NDArray[Any]] = [np.array(pair) for pair in pairs]
    side_by_side = [np.hstack([*array], dtype=np.float64) for array in arrays]
    sums: list[list[NDArray[Any]]] = [[] for _ in arrays]
    for shape in _block_shapes(draws, arrays[0].shape[1]):
        mask = rng.integers(2, size=shape, dtype=bool).astype(np.float64)
        for array, both, blocks in zip(arrays, side_by_side, sums, strict=True):
            if array.dtype.kind == "i":
                picked = mask @ both
                first, second = np.hsplit(picked, 2)
                other_first, other_second = np.hsplit(both.sum(0) - picked, 2)
            else:
                first, second = mask @ array
                other_first, other_second = (1 - mask) @ array
            blocks.append(np.array([first + other_second, other_first + second]).astype(array.dtype))
    return [np.concatenate(blocks, axis=1) for blocks in sums]


def half_width(ordered: Sequence[Any] | NDArray[Any]) -> Any:
    """Return half the width of the 95% interval, which leaves out a fortieth of the scores at each end."""
    tail = len(ordered) // 40
    return 0.5 * (ordered[-1 - tail] - ordered[tail])
