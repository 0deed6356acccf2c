"""Corpus scores on parts of a test set: by segment length, domain or document."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textgauge.compare.words import Numbers
from textgauge.core.metric import Array
from textgauge.core.scores import Result
from textgauge.core.statistics import checked_scores

_ROUND_LENGTHS = sorted(
    {step * 10**power for step in (5, 10, 15, 20, 30, 40) for power in range(5)} | {60, 80}
)
_MOST_BANDS = 7
_LEAST_SEGMENTS = 3


class Groups(NamedTuple):
    names: list[str]
    members: Numbers  # the group of each segment

    @property
    def sizes(self) -> Numbers:
        return np.bincount(self.members, minlength=len(self.names))


def by_label(labels: Sequence[str]) -> Groups:
    """In the order of their first segments."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return Groups(list(numbers), np.array([numbers[label] for label in labels], np.int64))


def by_length(lengths: Numbers) -> Groups:
    """Bands with round limits that suit sentences as well as paragraphs, none with only a few segments."""
    least = max(_LEAST_SEGMENTS, len(lengths) / (_MOST_BANDS + 3))
    starts, below = [int(lengths.min())], 0
    for limit in _ROUND_LENGTHS:
        shorter = int((lengths < limit).sum())
        if min(shorter - below, len(lengths) - shorter) >= least and len(starts) < _MOST_BANDS:
            starts.append(limit)
            below = shorter
    return Groups(band_names(starts), np.searchsorted(starts, lengths, side="right") - 1)


def band_names(starts: Sequence[int]) -> list[str]:
    names = [
        str(start) if start == following - 1 else f"{start}–{following - 1}"
        for start, following in pairwise(starts)
    ]
    return [*names, f"{starts[-1]}+"]


def group_scores(result: Result, groups: Groups) -> Array:
    """The score of each group as a corpus of its own; NaN where it has none."""
    columns = np.asarray(result.statistics).T
    sums = np.column_stack([np.bincount(groups.members, column, len(groups.names)) for column in columns])
    return checked_scores(result.statistics.metric, sums.astype(np.float64), by_segment=False)
