"""Sufficient statistics: the rows from which every corpus score is a sum and a formula."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textgauge._native import add_rows
from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Metric, origin_of, running


@dataclass(frozen=True, eq=False)
class Statistics:
    """One metric's statistics on some segments. `a + b` joins two parts of a corpus; `a[:10]` selects."""

    metric: Metric  # prepared
    preparation: str  # the signature, less the number of references, in which parts may differ
    total: Array
    count: int  # of segments
    rows: Array | None  # None if only the total was kept

    @property
    def score(self) -> float:
        """The corpus score; NaN if no segment has a score."""
        if not self.count:
            return math.nan
        return float(checked_scores(self.metric, self.total[np.newaxis], by_segment=False)[0])

    @property
    def segment_scores(self) -> Array:
        return checked_scores(self.metric, kept_rows(self), by_segment=True)

    def __len__(self) -> int:
        return self.count

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(kept_rows(self), dtype=dtype)

    def __getitem__(self, which: int | slice | Sequence[int] | NDArray[Any]) -> "Statistics":
        rows = np.atleast_2d(kept_rows(self)[list(which) if isinstance(which, tuple) else which])
        total = np.zeros_like(self.total)
        add_rows(total, rows)
        return dataclasses.replace(self, total=total, count=len(rows), rows=rows)

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        if self.preparation != other.preparation or not _same_weights(self.metric, other.metric):
            raise InputError(
                f"statistics from different preparations cannot be added: {self.preparation} and "
                + (
                    "the same with other weights or code"
                    if self.preparation == other.preparation
                    else other.preparation
                )
                + ". Score all parts with one Scorer."
            )
        total = self.total.copy()
        # Row by row where possible, which gives the very sum that scoring the whole would.
        add_rows(total, other.total[np.newaxis] if other.rows is None else other.rows)
        rows = None if self.rows is None or other.rows is None else np.concatenate([self.rows, other.rows])
        return dataclasses.replace(self, total=total, count=self.count + other.count, rows=rows)

    def __radd__(self, other: int) -> "Statistics":
        return self if other == 0 else NotImplemented  # so that sum() works


def kept_rows(statistics: Statistics) -> Array:
    if statistics.rows is None:
        raise InputError("only the total of these statistics was kept. Score with segments=True.")
    return statistics.rows


def checked_scores(metric: Metric, rows: Array, *, by_segment: bool) -> Array:
    """Rounding gives a perfect BLEU as 100.00000000000004. A larger excess is the metric's fault."""
    with running(type(metric)):
        scores = np.asarray(
            metric.score_rows(rows) if by_segment else metric.score_sums(rows), dtype=np.float64
        )
    if scores.shape != (len(rows),):
        raise InputError(
            f"{metric.name} gave scores of shape {scores.shape}. Return one number for each row."
        )
    low, high = metric.bounds
    clipped: Array = np.minimum(np.maximum(scores, low), high)
    if (outside := np.abs(scores - clipped) > 1e-9).any():
        raise InputError(
            f"{metric.name} gave {scores[outside][0]:g}, outside its bounds of {low:g} to {high:g}. "
            "Correct the metric or its bounds."
        )
    return clipped


def _same_weights(first: Metric, second: Metric) -> bool:
    # A name does not tell functions apart: every lambda has the same. A file's hash is in the signature.
    origins = map(origin_of, (first, second))
    code = [origin.load if origin and not origin.file else None for origin in origins]
    if code[0] != code[1]:
        return False
    names = [field.name for field in dataclasses.fields(first) if field.name.startswith("_")]
    pairs = ((getattr(first, name), getattr(second, name)) for name in names)
    return all(a is b or (np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b) for a, b in pairs)
