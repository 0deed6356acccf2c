"""How well a fit and its inputs agree with the judgments, and whether it is worth having."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from textgauge.core.errors import Warn, plural
from textgauge.core.metric import Array
from textgauge.stats.correlation import correlate
from textgauge.stats.method import Gold, Method, Preferences
from textgauge.tuning.result import Agreement


def _statistics(gold: Gold) -> tuple[str, ...]:
    return ("tau-wmt14",) if isinstance(gold, Preferences) else ("pearson", "kendall")


def oriented(scores: Array, higher_is_better: bool | None, gold: Gold) -> Array:
    """An input without a direction, such as length, is given the one in which it does better."""
    if higher_is_better is None:
        higher_is_better = (next(agreement_of({"": scores}, gold, None)).value or 0) >= 0
    return scores if higher_is_better else -scores


def agreement_of(columns: Mapping[str, Array], gold: Gold, data: str | None) -> Iterator[Agreement]:
    table = gold if isinstance(gold, Preferences) else gold[None, :]
    for statistic in _statistics(gold):
        for label, scores in columns.items():
            found = correlate(table, np.ascontiguousarray(scores[None, :]), Method(statistic))
            yield Agreement(metric=label, data=data, statistic=statistic, value=found.value, n=found.n)


def review(agreement: Sequence[Agreement], inputs: int, segments: int, warn: Warn) -> None:
    if segments < (wanted := max(100, 20 * inputs)):
        warn(
            f"{plural(segments, 'distinct segment')} are few for {plural(inputs, 'input')}, so the weights "
            f"and the agreement are uncertain. Judge at least {wanted:,}."
        )
    tuned, best = agreement[0], max(agreement[1 : inputs + 1], key=lambda own: own.value or 0)
    if best.value is not None and (tuned.value is None or tuned.value <= best.value + 1e-9):
        figure = "none" if tuned.value is None else f"{tuned.value:.3f}"
        warn(
            f"the combination does not beat {best.metric} ({tuned.statistic} {figure} against "
            f"{best.value:.3f}). Use that alone, or add judgments or other inputs."
        )
