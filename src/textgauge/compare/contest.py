"""Resamples a line-up, as a whole and group by group, and turns that into standings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from textgauge.compare.comparison import Scope, Standing
from textgauge.compare.entries import Entry, Lineup, measure_of
from textgauge.compare.settings import Correction, Label, Test, Unit
from textgauge.model.errors import InputError, Warn, listing
from textgauge.model.metric import Array, Metric
from textgauge.stats import paired
from textgauge.stats.corrections import false_discovery_rate, holm
from textgauge.stats.hybrids import mean_rows
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure, Pair, Step

_CORRECTIONS: dict[Correction, Callable[[Array], Array]] = {
    "holm": holm,
    "fdr": false_discovery_rate,
    "none": np.copy,
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    test: Test | None
    ci: bool
    all_pairs: bool
    correction: Correction
    resamples: int  # of the test
    interval_resamples: int
    resample: Unit
    by: Label | None
    alpha: float
    seed: int


@dataclass(frozen=True)
class _Outcome:
    """What resampling shows of one metric. A kind that was not asked for has no resamples."""

    scores: Array  # by system
    moves: Array  # resamples x systems, by the bootstrap
    swapped: Array  # resamples x pairs, by randomization

    def __add__(self, other: "_Outcome") -> "_Outcome":
        return _Outcome(self.scores + other.scores, self.moves + other.moves, self.swapped + other.swapped)

    def __truediv__(self, count: int) -> "_Outcome":
        return _Outcome(self.scores / count, self.moves / count, self.swapped / count)


class Contest:
    def __init__(self, lineup: Lineup, rules: Rules, baseline: int, step: Step, warn: Warn) -> None:
        self._lineup, self._rules, self._step, self._warn = lineup, rules, step, warn
        order = [baseline, *(at for at in range(len(lineup.systems)) if at != baseline)]
        self._baselines = order if rules.all_pairs else order[:1]
        pairs = combinations(order, 2) if rules.all_pairs else ((baseline, other) for other in order[1:])
        self._pairs: list[Pair] = list(pairs) if rules.test else []
        self._segments = np.arange(len(lineup.entries[0].measure.rows))
        self._groups = _groups(_labels(lineup, rules.by, "--by")) if rules.by else {}
        self._units = None
        if rules.resample == "document":
            self._units = np.unique(_labels(lineup, "document", "--resample"), return_inverse=True)[1]

    def standings(self) -> Iterator[Standing]:
        measures = self._measures(None)
        if len(measures[0].rows) < 2 and (self._rules.ci or self._rules.test):
            self._warn(f"there is only one {self._rules.resample}, so there is nothing to resample.")
        outcomes = [
            replace(outcome, scores=np.array(entry.scores))
            for entry, outcome in zip(self._lineup.entries, self._resampled(measures, 0), strict=True)
        ]
        yield from self._standings("all", None, self._segments, measures, outcomes)
        if self._groups:
            yield from self._breakdown(measures)

    def _breakdown(self, whole: Sequence[Measure]) -> Iterator[Standing]:
        """Domains are fixed, so each is resampled within itself. Documents are a sample, and are drawn."""
        sums: list[_Outcome] = []
        scores, lone = [], []
        for number, (group, segments) in enumerate(self._groups.items(), 1):
            measures = self._measures(segments)
            outcomes = self._resampled(measures, number)
            yield from self._standings("group", group, segments, measures, outcomes)
            if self._is_canary(group):
                self._warn("WMT's canary line is no translation, and is left out of the macro-average.")
                continue
            scores.append([outcome.scores for outcome in outcomes])
            lone += [group] * (len(measures[0].rows) < 2)
            if self._rules.by == "domain":
                sums = [a + b for a, b in zip(sums, outcomes, strict=True)] if sums else outcomes
        if self._rules.by == "document":
            whole = [measure_of(Metric(), mean_rows(np.transpose(own))) for own in zip(*scores, strict=True)]
            macro = self._resampled(whole, len(self._groups) + 1)
        else:
            macro = [outcome / len(scores) for outcome in sums]
            if lone and len(macro[0].moves):
                self._warn(
                    f"the domain {listing(lone)} has one {self._rules.resample}, so the bootstrap says "
                    "nothing of it, nor of the macro-average. For p-values, use --test randomization."
                )
        counted = np.concatenate([own for group, own in self._groups.items() if not self._is_canary(group)])
        yield from self._standings("macro", None, counted, whole, macro)

    def _is_canary(self, group: str) -> bool:
        """WMT24's files start with a marker that systems copy. As a domain it would add 10 points of BLEU."""
        return group == "canary" and len(self._groups) > 1 and self._groups[group].tolist() == [0]

    def _measures(self, segments: Indices | None) -> list[Measure]:
        measures = [e.measure if segments is None else e.measure.on(segments) for e in self._lineup.entries]
        if self._units is None:
            return measures
        return [m.by_unit(self._units if segments is None else self._units[segments]) for m in measures]

    def _resampled(self, measures: Sequence[Measure], number: int) -> list[_Outcome]:
        """Every set of segments has draws of its own, whatever else is asked for."""
        rules = self._rules
        moves = swapped = [np.empty(0)] * len(measures)
        if rules.ci or rules.test == "bootstrap":
            random = np.random.default_rng([rules.seed, number, 0])
            moves = paired.bootstrap(measures, rules.interval_resamples, random, self._step)
        if rules.test == "randomization":
            random = np.random.default_rng([rules.seed, number, 1])
            swapped = paired.randomization(measures, self._pairs, rules.resamples, random, self._step)
        return [_Outcome(m.scores, *own) for m, *own in zip(measures, moves, swapped, strict=True)]

    def _standings(
        self,
        scope: Scope,
        group: str | None,
        segments: Indices,
        measures: Sequence[Measure],
        outcomes: Sequence[_Outcome],
    ) -> Iterator[Standing]:
        for entry, measure, outcome in zip(self._lineup.entries, measures, outcomes, strict=True):
            own = [
                Standing(
                    system=system,
                    test_set=self._lineup.place.test_set,
                    language_pair=self._lineup.place.language_pair,
                    metric=entry.label,
                    signature=entry.signature,
                    higher_is_better=entry.higher_is_better,
                    scope=scope,
                    group=group,
                    score=_defined(outcome.scores[at]),
                    n=len(segments) if entry.scored is None else int(entry.scored[segments, at].sum()),
                )
                for at, system in enumerate(self._lineup.systems)
            ]
            if self._rules.ci:
                ends = (
                    paired.interval(score, moves, entry.bounds)
                    for score, moves in zip(outcome.scores.tolist(), outcome.moves.T, strict=True)
                )
                own = [replace(row, low=low, high=high) for row, (low, high) in zip(own, ends, strict=True)]
            yield from self._tested(own, entry, measure, outcome) if self._rules.test else own

    def _tested(
        self, own: Sequence[Standing], entry: Entry, measure: Measure, outcome: _Outcome
    ) -> Iterator[Standing]:
        found = np.array([self._p_value(column, measure, outcome) for column in range(len(self._pairs))])
        raw, adjusted = map(self._by_systems, (found, _CORRECTIONS[self._rules.correction](found)))
        ranks = self._ranks(entry, outcome.scores, adjusted)
        for baseline in self._baselines:
            for at, row in enumerate(own):
                p_adjusted = _defined(adjusted[baseline, at])
                yield replace(
                    row,
                    baseline=own[baseline].system,
                    difference=None
                    if at == baseline
                    else _defined(outcome.scores[at] - outcome.scores[baseline]),
                    p_value=_defined(raw[baseline, at]),
                    p_adjusted=p_adjusted,
                    significant=None if p_adjusted is None else p_adjusted <= self._rules.alpha,
                    cluster=ranks.get(at),
                )

    def _p_value(self, column: int, measure: Measure, outcome: _Outcome) -> float:
        first, second = pair = self._pairs[column]
        if self._rules.test == "randomization":
            by_chance = outcome.swapped[:, column]
        else:
            by_chance = outcome.moves[:, first] - outcome.moves[:, second]
        found = paired.p_value(outcome.scores[first], outcome.scores[second], by_chance)
        return float(np.maximum(found, measure.least_p_value(pair)))

    def _by_systems(self, p_values: Array) -> Array:
        table = np.full((len(self._lineup.systems),) * 2, np.nan)
        for (first, second), p_value in zip(self._pairs, p_values, strict=True):
            table[first, second] = table[second, first] = p_value
        return table

    def _ranks(self, entry: Entry, scores: Array, adjusted: Array) -> dict[int, int]:
        if entry.higher_is_better is None or len(self._pairs) < math.comb(len(scores), 2):
            return {}
        order = np.argsort(-scores if entry.higher_is_better else scores, kind="stable")
        order = order[np.isfinite(scores[order])]
        ranks = paired.strict_clusters(adjusted[np.ix_(order, order)] <= self._rules.alpha)
        return dict(zip(order.tolist(), ranks, strict=True))


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _labels(lineup: Lineup, label: Label, flag: str) -> Sequence[str]:
    if (labels := lineup.documents if label == "document" else lineup.domains) is None:
        line = "a document" if label == "document" else "a document, a tab and a domain"
        raise InputError(
            f"{flag} {label} needs a {label} for every segment, and the input has none. Give --documents "
            f"FILE, with {line} on each line (in Python, {label}s=)."
        )
    return labels


def _groups(labels: Sequence[str]) -> dict[str, Indices]:
    groups: dict[str, list[int]] = {}
    for at, label in enumerate(labels):
        groups.setdefault(label, []).append(at)
    return {label: np.array(segments) for label, segments in groups.items()}
