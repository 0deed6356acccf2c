"""Tables of scores by system and group, shaded by their distance from the baseline's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textgauge.core.metric import Array

_SHADES = 4


class Cell(NamedTuple):
    score: float | None
    difference: float | None  # from the baseline's
    shade: int  # from -4, far worse than the baseline, to 4
    significant: bool


@dataclass(frozen=True, kw_only=True)
class Grid:
    measure: str
    higher_is_better: bool | None
    decimals: int
    systems: Sequence[str]  # the baseline first
    groups: Sequence[str]
    sizes: Sequence[int]
    scores: Array  # systems by groups; NaN where there is none
    significant: frozenset[tuple[int, int]] = frozenset()  # places in `scores`
    left_out: int = 0  # groups

    def cells(self) -> list[list[Cell]]:
        differences = self.scores - self.scores[0]
        gains = np.nan_to_num(differences) * {True: 1, False: -1, None: 0}[self.higher_is_better]
        # One broken system must not bleach the others.
        full = np.quantile(np.abs(gains[gains != 0]), 0.85) if gains.any() else 1
        shades = np.sign(gains) * np.rint(_SHADES * np.sqrt(np.minimum(np.abs(gains) / full, 1)))
        return [
            [
                Cell(
                    _known(self.scores[row, column]),
                    _known(differences[row, column]) if row else None,
                    int(shades[row, column]),
                    (row, column) in self.significant,
                )
                for column in range(len(self.groups))
            ]
            for row in range(len(self.systems))
        ]


def most_telling(scores: Array, sizes: Sequence[int], most: int) -> list[int]:
    """All groups if they are few, or else those where the systems differ most, by spread times size."""
    if len(sizes) <= most:
        return list(range(len(sizes)))
    spread = np.nan_to_num(np.fmax.reduce(scores) - np.fmin.reduce(scores))
    return [int(at) for at in np.lexsort((-np.array(sizes), -spread * sizes))[:most]]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
