"""Sums of statistics for files whose lines were scored before. The sources are in native/lines."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# A row for each item, and whether it was found. The rows of the others are zeros.
_LookupResults = tuple[NDArray[np.float64], NDArray[np.bool_]]

class LinePool:
    """The distinct UTF-8 texts of each segment with their rows, in `budget` bytes. For one thread."""

    def __init__(self, segments: int, width: int, budget: int) -> None: ...
    def add(self, segments: NDArray[np.int64], texts: Sequence[bytes], rows: NDArray[np.float64]) -> None:
        """Keeps the texts that there is room for, if a file's line with those bytes reads as them."""
    def add_system(self, texts: Sequence[bytes]) -> None:
        """Says that these texts, which were added, are one system's. It changes only the speed."""
    def look_up(self, texts: Sequence[bytes]) -> _LookupResults:
        """The row of each segment's text."""
    def sum_files(self, paths: Sequence[bytes], threads: int) -> _LookupResults:
        """For each file that has a known text for each segment, a line each: its rows' sum, in order."""
    def sum_contents(self, contents: Sequence[bytes], threads: int) -> _LookupResults: ...
