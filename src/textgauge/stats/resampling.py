"""Bootstrap intervals for a metric's agreement with people."""

import numpy as np

from textgauge.stats.correlation import correlate
from textgauge.stats.method import Array, Gold, Method, Preferences


def interval(
    gold: Gold,
    metric: Array,
    method: Method,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    threads: int = 1,
) -> tuple[float, float] | None:
    random, values = np.random.default_rng(seed), []
    for _ in range(resamples):
        if isinstance(gold, Preferences):
            at = random.integers(len(gold.sign), size=len(gold.sign))
            result = correlate(Preferences(gold.first[at], gold.second[at], gold.sign[at]), metric, method)
        else:
            axis = int(metric.shape[1] > 1)
            at = random.integers(metric.shape[axis], size=metric.shape[axis])
            result = correlate(gold.take(at, axis), metric.take(at, axis), method)
        if result.value is not None:
            values.append(result.value)
    if not values:
        return None
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
