"""Word edit distances among the translations of one source. The sources are in native/nearest.

A group is UTF-8 sentences, with a line feed between them and one space between words.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

class Costs:
    def __init__(self, unit: int, table: Mapping[tuple[str, str], int]) -> None:
        """Costs from 0 to 10**12 by (old, new) word, with "" for none. Other edits cost `unit`."""

def nearest(
    groups: Sequence[bytes],
    sizes: Sequence[tuple[int, int]],
    scores: NDArray[np.float64],
    perfect: float,
    costs: Costs | None,
    threads: int,
) -> NDArray[np.float64]:
    """A group's sizes count its stored sentences, which have scores, and the sought ones that follow.

    If none is sought, each stored one is, among the others. A sought sentence's row has the mean score of
    the nearest, their distance in units, 1 if one is identical, its own length, and the plain edits to the
    nearest perfect sentence with that one's length. What does not exist is NaN.
    """

def distances(group: bytes, first: int) -> NDArray[np.int64]:
    """Plain distances: a row for each sentence from `first` on, and a column for every sentence."""

def align(group: bytes, pairs: Sequence[tuple[int, int]], costs: Costs) -> list[tuple[int, str]]:
    """For each (old, new) pair of sentences, the distance and its steps, as letters from "=sdi"."""
