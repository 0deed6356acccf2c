"""A mean from a probability sample, with predictions as control variates.

Whatever the predictions and the spreads are, every unit can be drawn and its probability is known. So
poor ones widen the interval, and do not move its centre.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array


def inclusion_probabilities(spreads: Array, size: int) -> Array:
    """Return probabilities in proportion to the positive spreads (Neyman's optimum), but at most 1."""
    probabilities = np.ones(len(spreads))
    uncertain = np.full(len(spreads), size < len(spreads))
    while uncertain.any():
        remaining = spreads[uncertain]
        probabilities[uncertain] = remaining * (size - (~uncertain).sum()) / remaining.sum()
        if not (over := probabilities > 1).any():
            break
        probabilities[over], uncertain[over] = 1, False
    return probabilities


def draw(probabilities: Array, random: np.random.Generator) -> NDArray[np.intp]:
    """Draw units with exactly these probabilities, spread evenly along their order.

    This is the pivotal method of Deville and Tillé (1998): two neighbours at a time put their
    probabilities together, and one of them is settled.
    """
    chosen = []
    undecided, carried = -1, 0.0
    for unit, (probability, uniform) in enumerate(
        zip(probabilities.tolist(), random.random(len(probabilities)).tolist(), strict=True)
    ):
        both = carried + probability
        if probability >= 1:
            chosen.append(unit)
        elif both < 1:
            undecided, carried = (unit if uniform * both < probability else undecided), both
        else:
            winner, undecided = (
                (undecided, unit) if uniform * (2 - both) < 1 - probability else (unit, undecided)
            )
            chosen.append(winner)
            carried = both - 1
    if carried > 0.5:  # It is 0 or 1, but for rounding.
        chosen.append(undecided)
    return np.sort(np.array(chosen, dtype=np.intp))


class EstimatedTotal(NamedTuple):
    """An estimated sum, with the variance and the third moment of its error."""

    value: float
    variance: float = 0.0
    third_moment: float = 0.0
    degrees_of_freedom: float = math.inf


def estimate_total(values: Array, probabilities: Array, population: int) -> EstimatedTotal:
    """Estimate a sum by Hájek's method, from units in the order of `draw`.

    The variance is from successive differences, because drawing along the order evens out slow trends.
    """
    certain = probabilities >= 1
    total = float(values[certain].sum())
    values, probabilities = values[~certain], probabilities[~certain]
    if not (size := len(values)):
        return EstimatedTotal(total)
    weights = 1 / probabilities
    weights *= (population - certain.sum()) / weights.sum()
    total += float(weights @ values)
    if size == 1:
        return EstimatedTotal(total, math.inf)
    errors = weights * (values - np.average(values, weights=weights)) * np.sqrt(1 - probabilities)
    variance = float((np.diff(errors) ** 2).sum()) / 2 * size / (size - 1)
    # Neighbouring differences overlap, so each is worth two thirds of a degree of freedom.
    return EstimatedTotal(total, variance, float((errors**3).sum()), 2 * (size - 1) / 3)


def confidence_interval(total: EstimatedTotal) -> tuple[float, float]:
    """Return Student's 95% interval, moved towards the long tail by Hall's (1992) first term.

    Human scores are skewed: a sample that misses the few very bad outputs has both a high mean and a
    small variance.
    """
    from scipy.special import stdtrit

    if total.variance in (0, math.inf):
        return total.value - total.variance, total.value + total.variance
    quantile = float(stdtrit(total.degrees_of_freedom, 0.975))
    half = quantile * math.sqrt(total.variance)
    shift = total.third_moment / total.variance * (2 * quantile**2 + 1) / 6
    centre = total.value + max(-half / 2, min(half / 2, shift))
    return centre - half, centre + half
