"""How values on any scale become EvalTrans's score from 0 to 10."""

import math

from textgauge.core.entries import PERFECT
from textgauge.core.judgments import Scale

EVALTRANS = Scale("evaltrans", 0, PERFECT)  # Its name is that of its dimension too.

_WORST_MQM = 25.0  # the penalty for a non-translation, and for five major errors

# Of a judgment j in the dimension d. Values that are from 0 to 10 already are spared the rounding.
POINTS = """CASE WHEN d.worst = 0 AND d.best = 10 THEN j.value WHEN j.value = d.best THEN 10.0
    ELSE max(0.0, (j.value - d.worst) * 10 / (d.best - d.worst)) END"""


def ends(scale: Scale) -> tuple[float, float] | tuple[None, None]:
    """The values that score 0 and 10. Between them the score is linear."""
    worst, best = (scale.low, scale.high) if scale.higher_is_better else (scale.high, scale.low)
    if scale.name == "mqm" and best == 0 and math.isinf(worst):
        return math.copysign(_WORST_MQM, worst), best
    return (worst, best) if math.isfinite(best - worst) and worst != best else (None, None)


def whole_score(score: float | None) -> int:
    """The nearest whole number, halves up. A 10 would make a reference, so nothing less rounds to it."""
    if score is None:
        return -1
    return int(PERFECT) if score >= PERFECT else min(int(PERFECT) - 1, math.floor(score + 0.5))


def describe_scale(scale: Scale) -> str:
    direction = "higher" if scale.higher_is_better else "lower"
    return f"{scale.name}, from {scale.low:g} to {scale.high:g}, {direction} is better"


def negation_advice(scale: Scale, value: float) -> str | None:
    """For a value that is off its scale. Most people write MQM's penalties as positive numbers."""
    if scale.name == "mqm" and scale.high == 0 and value > 0:
        return "Penalties are written negated: -5 for a major error."
    return None
