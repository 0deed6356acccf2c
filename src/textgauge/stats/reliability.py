"""How well judges agree in their scores: Krippendorff's (2011) alpha for interval data."""

from collections.abc import Iterable, Sequence
from math import fsum


def interval_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Each unit has its judges' values, and counts if it has two. None if those values do not vary.

    Over all ordered pairs of m values, the squared differences sum to 2m times the squared deviations.
    """
    paired = [values for values in units if len(values) > 1]
    pooled = [value for values in paired for value in values]
    if len(set(pooled)) < 2:
        return None
    observed = fsum(len(values) * _variance(values) for values in paired) / len(pooled)
    return 1 - observed / _variance(pooled)


def _variance(values: Sequence[float]) -> float:
    mean = fsum(values) / len(values)
    return fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
