"""P-values adjusted for the number of tests. One that is NaN stays so, and is not counted."""

import numpy as np

from textgauge.core.metric import Array


def holm(p_values: Array) -> Array:
    """Bounds the chance of any false finding (Holm 1979)."""
    order = _ascending(p_values)
    adjusted = p_values.copy()
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def false_discovery_rate(p_values: Array) -> Array:
    """Bounds the expected share of false findings (Benjamini and Hochberg 1995)."""
    order = _ascending(p_values)[::-1]
    adjusted = p_values.copy()
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted


def _ascending(p_values: Array) -> list[int]:
    return [at for at in np.argsort(p_values).tolist() if not np.isnan(p_values[at])]
