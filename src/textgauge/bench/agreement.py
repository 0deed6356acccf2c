"""How well one metric agrees with people on one dimension of a data set, from plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from textgauge.core.errors import InputError, choices
from textgauge.core.metric import Array
from textgauge.stats.cluster_bootstrap import ClusterBootstrap
from textgauge.stats.correlation import correlate_sample
from textgauge.stats.correlation_intervals import FEWEST_UNITS, widened_interval
from textgauge.stats.formulas import combine, fraction, measure, ratio
from textgauge.stats.method import TAUS, Indices, Method
from textgauge.stats.sample import NOISE, Scored, Weights, is_constant, listed_sample, present

Design = Literal["ratings", "pairs", "better-worse"]
Grouping = Literal["none", "input", "system"]
Level = Literal["segment", "system"]

_CORRELATIONS = ("pearson", "spearman", "kendall", "kendall-c")
STATISTICS = (*_CORRELATIONS, *TAUS, "accuracy")
DEFAULT_STATISTICS = {
    "ratings": ("pearson", "kendall"),
    "pairs": ("pearson", "kendall", "accuracy"),
    "better-worse": ("pearson", "kendall", "tau-wmt12"),
}


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """A value, or else the reason that there is none.

    `n` counts examples, or systems at that level; for tau-* and for the accuracy of choices, pairs.
    """

    statistic: str
    value: float | None
    n: int
    p_value: float | None = None
    reason: str | None = None
    low: float | None = None
    high: float | None = None
    groups: int | None = None  # that count towards the value
    dropped_groups: int | None = None  # that have data but no value


def check_statistics(statistics: Sequence[str]) -> None:
    for statistic in statistics:
        if statistic not in STATISTICS:
            raise InputError(
                f"the benchmark has no statistic '{statistic}'. {choices(statistic, STATISTICS)}"
            )


def agreements(
    human: Array,
    metric: Array,
    *,
    design: Design = "ratings",
    statistics: Sequence[str] | None = None,
    original: bool = False,
    higher_is_better: bool | None = None,
    level: Level = "segment",
    group: Grouping = "none",
    inputs: Indices | None = None,
    systems: Indices | None = None,
    bootstrap: ClusterBootstrap | None = None,
    threads: int = 1,
) -> list[Agreement]:
    """One for each statistic. The arrays have an entry for each example, NaN where there is no score.

    The sign is the scores' own, unless `higher_is_better` is False. `inputs` and `systems` number those of
    the examples from 0. `original` gives a tie within a pair to its first member.
    """
    statistics = statistics or DEFAULT_STATISTICS[design]
    check_statistics(statistics)
    human, metric = np.asarray(human, np.float64), np.asarray(metric, np.float64)
    kept = present(human[np.newaxis], metric[np.newaxis])[0]
    if design != "ratings" and len(human) % 2:
        raise InputError(f"{len(human):,} examples cannot be pairs. Give both members of each.")
    if design == "pairs":
        kept = (kept[::2] & kept[1::2]).repeat(2)
        if original:
            human, metric = _winners(human), _winners(metric)
    by = "system" if level == "system" else group
    labels = {"none": None, "input": inputs, "system": systems}[by]
    reason = None
    if by != "none" and labels is None:
        reason = f"the examples do not name their {by}"
    elif by == "system" and design != "ratings":
        reason = "pairs compare different systems, so they give no scores by system"
    elif kept.sum() < 2:
        reason = "too few points: fewer than 2 have both a human and a metric score"
    if reason:
        return [
            Agreement(statistic=name, value=None, n=int(kept.sum()), reason=reason) for name in statistics
        ]

    unit = np.zeros(len(human), np.int64) if bootstrap is None else bootstrap.unit
    if np.count_nonzero(np.bincount(unit[kept])) < FEWEST_UNITS:
        bootstrap = None
    metric = -metric if higher_is_better is False else metric
    points = _Points(np.where(kept, human, np.nan), metric, unit, labels, bootstrap, threads)
    results = []
    for statistic in statistics:
        if level == "system":
            results.append(points.of_systems(statistic))
        elif design != "ratings" and (statistic not in _CORRELATIONS or (design == "pairs" and not original)):
            results.append(points.of_choices(statistic))
        else:
            results.append(points.of_examples(statistic, group))
    return results


def _winners(scores: Array) -> Array:
    first = _lead(scores) >= 0
    return np.column_stack([first, ~first]).ravel().astype(np.float64)


def _lead(scores: Array) -> Array:
    """For each pair +1, 0 or -1. A mean over references in another order differs by rounding alone."""
    first, second = scores[::2], scores[1::2]
    lead: Array = np.sign(first - second) * (
        abs(first - second) > NOISE * np.maximum(abs(first), abs(second))
    )
    return lead


@dataclass(frozen=True)
class _Points:
    human: Array  # NaN where either side has no score
    metric: Array
    unit: Indices
    labels: Indices | None  # of groups or systems
    bootstrap: ClusterBootstrap | None
    threads: int

    def of_examples(self, statistic: str, group: Grouping) -> Agreement:
        kept = ~np.isnan(self.human)
        labels = None if self.labels is None else self.labels[kept]
        sample = listed_sample(self.human[kept], self.metric[kept], self.unit[kept], labels)
        result = _correlated(sample, statistic, group)
        if result.value is None or self.bootstrap is None:
            return result
        if group != "input":
            return _bounded(
                result, self.bootstrap.correlations(sample, statistic, threads=self.threads), self.bootstrap
            )
        # A group is drawn whole, so its share is computed once.
        top, bottom = measure(sample, statistic, Weights.once(len(sample.metric)))
        if np.count_nonzero(bottom) < FEWEST_UNITS:
            return result
        sums = self.bootstrap.sums(sample.segment[sample.starts[:-1]], top[:, 0], bottom[:, 0])
        return _bounded(result, ratio(*sums), self.bootstrap)

    def of_systems(self, statistic: str) -> Agreement:
        assert self.labels is not None
        kept = ~np.isnan(self.human)
        members = [np.flatnonzero(kept & (self.labels == system)) for system in np.unique(self.labels[kept])]
        human, metric = (
            np.array([side[own].mean() for own in members]) for side in (self.human, self.metric)
        )
        result = _correlated(listed_sample(human, metric, np.arange(len(members))), statistic, "none")
        if result.value is None or self.bootstrap is None:
            return result
        columns = ((self.unit[own], np.ones(len(own)), self.human[own], self.metric[own]) for own in members)
        sizes, human, metric = np.stack([self.bootstrap.sums(*own) for own in columns], axis=1)
        drawn = sizes > 0
        draw = np.nonzero(drawn)[1]
        sample = listed_sample(human[drawn] / sizes[drawn], metric[drawn] / sizes[drawn], draw, draw)
        top, bottom = measure(sample, statistic, Weights.once(len(draw)))
        values = np.full(drawn.shape[1], np.nan)
        values[drawn.any(axis=0)] = combine(top.T, bottom.T)
        return _bounded(result, values, self.bootstrap)

    def of_choices(self, statistic: str) -> Agreement:
        """Only the two members of a pair are compared. Pairs that people tie are left out."""
        people = np.nan_to_num(_lead(self.human))
        kept = people != 0
        verdict = (people * _lead(self.metric))[kept]
        wins, losses, ties = ((verdict == sign).astype(np.float64) for sign in (1, -1, 0))
        if statistic in TAUS:
            top, bottom = fraction(statistic, np.stack([wins, losses, ties, 0 * ties, 0 * ties]))
        else:
            # A correlation of the winners is 2 x accuracy - 1, whichever coefficient is taken.
            top, bottom = (wins + ties / 2 if statistic == "accuracy" else verdict), np.ones(len(verdict))
        n = int(bottom.sum()) * (2 if statistic in _CORRELATIONS else 1)
        result = Agreement(statistic=statistic, value=None, n=n)
        if not len(verdict):
            return replace(result, reason="the human judgments are constant: every pair is a tie")
        if not n or is_constant(self.metric[kept.repeat(2)]):
            return replace(result, reason="the metric is constant" + ("" if n else " within each pair"))
        if self.labels is not None and statistic not in TAUS:
            group = self.labels[::2][kept]
            sizes = np.bincount(group)
            top, bottom = top / sizes[group], bottom / sizes[group]
            result = replace(result, groups=int(np.count_nonzero(sizes)), dropped_groups=0)
        elif statistic != "tau-wmt12":  # which counts ties against, and so is not 0 by chance
            result = replace(result, p_value=_sign_test(int(wins.sum()), int(losses.sum())))
        result = replace(result, value=float(np.clip(top.sum() / bottom.sum(), -1, 1)))
        if self.bootstrap is None:
            return result
        return _bounded(
            result, ratio(*self.bootstrap.sums(self.unit[::2][kept], top, bottom)), self.bootstrap
        )


def _correlated(sample: Scored, statistic: str, group: Grouping) -> Agreement:
    found = correlate_sample(sample, Method(statistic, "item" if group == "input" else group))
    reason = found.reason and found.reason.replace("segment", "input")
    result = Agreement(statistic=statistic, value=found.value, n=found.n, reason=reason)
    if group != "none":
        return replace(result, groups=found.groups, dropped_groups=found.dropped_groups)
    return result if found.value is None else replace(result, p_value=_p_value(sample, statistic))


def _bounded(result: Agreement, resampled: Array, bootstrap: ClusterBootstrap) -> Agreement:
    assert result.value is not None
    low, high = widened_interval(result.value, resampled, bootstrap.widening, result.statistic) or (
        None,
        None,
    )
    return replace(result, low=low, high=high)


def _p_value(sample: Scored, statistic: str) -> float | None:
    """Two-sided, for no correlation."""
    if statistic not in _CORRELATIONS:
        return None
    import scipy.stats

    test = getattr(scipy.stats, "kendalltau" if statistic.startswith("kendall") else f"{statistic}r")
    human, metric = sample.human, sample.metric
    if statistic == "pearson":  # SciPy warns of scores whose spread is small beside their mean.
        human, metric = human - human.mean(), metric - metric.mean()
    with np.errstate(all="ignore"):  # Two points leave no degree of freedom.
        p_value = float(test(human, metric).pvalue)
    return None if np.isnan(p_value) else p_value


def _sign_test(wins: int, losses: int) -> float:
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
