"""Runs the paired tests between systems, on all segments and group by group, and turns them into rows."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from textgauge.compare.comparison import Scope, Standing
from textgauge.compare.entries import Entry, Lineup, measure_of
from textgauge.compare.settings import Correction, Label, Test
from textgauge.core.errors import InputError, Warn, listing, plural
from textgauge.core.metric import Array, Metric
from textgauge.core.resampling import Unit
from textgauge.stats import paired
from textgauge.stats.corrections import false_discovery_rate, holm
from textgauge.stats.hybrids import mean_rows
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure, Pair, Step
from textgauge.stats.units import FEWEST_DOCUMENTS, Units, resampling_units

_CORRECTIONS: dict[Correction, Callable[[Array], Array]] = {
    "holm": holm,
    "fdr": false_discovery_rate,
    "none": np.copy,
}
_FINEST_FIRST: tuple[Unit, ...] = ("segment", "block", "document")


@dataclass(frozen=True, kw_only=True)
class Rules:
    test: Test | None
    ci: bool
    all_pairs: bool
    correction: Correction
    resamples: int  # of the test
    interval_resamples: int
    resample: Unit | None  # None leaves the choice to `resampling_units`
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


@dataclass(frozen=True)
class _Resampled:
    """All segments, one group, or the macro-average, with a measure and an outcome for each metric."""

    scope: Scope
    group: str | None
    segments: Indices
    unit: Unit
    measures: Sequence[Measure]
    outcomes: Sequence[_Outcome]


class _PairResult(NamedTuple):
    difference: float = math.nan  # the second system's score less the first's
    p_value: float = math.nan


class Contest:
    def __init__(self, lineup: Lineup, rules: Rules, baseline: int, step: Step, warn: Warn) -> None:
        self.lineup, self._rules, self._step, self._warn = lineup, rules, step, warn
        order = [baseline, *(system for system in range(len(lineup.systems)) if system != baseline)]
        self._baselines = order if rules.all_pairs else order[:1]
        pairs = combinations(order, 2) if rules.all_pairs else ((baseline, other) for other in order[1:])
        self._pairs: list[Pair] = list(pairs) if rules.test else []
        self._segments = np.arange(len(lineup.entries[0].measure.rows))
        self._groups = _groups(_labels(lineup, rules.by)) if rules.by else {}
        self.units = resampling_units(len(self._segments), lineup.documents, rules.resample)
        self.group_units = {group: self._units_of(segments) for group, segments in self._groups.items()}

    def _units_of(self, segments: Indices) -> Units:
        documents = self.lineup.documents and [self.lineup.documents[segment] for segment in segments]
        return resampling_units(len(segments), documents, self._rules.resample)

    def standings(self) -> Iterator[Standing]:
        self._warn_of_few_units()
        for resampled in self._resample_scopes():
            for metric, entry in enumerate(self.lineup.entries):
                rows = self._estimates(resampled, entry, resampled.outcomes[metric])
                yield from self._tested(rows, resampled, metric) if self._rules.test else rows

    def _warn_of_few_units(self) -> None:
        rules, units = self._rules, self.units
        tests = len(self._pairs) if rules.correction == "holm" else min(1, len(self._pairs))
        if units.count < 2 and (rules.ci or rules.test):
            self._warn(f"there is only one {units.kind}, so there is nothing to resample.")
        elif units.kind == "document" and tests * 2.0 ** (1 - units.count) > rules.alpha:
            self._warn(
                f"{units} are too few to find a difference in {plural(len(self._pairs), 'pair')} at "
                f"{rules.alpha:g}. For a result about these documents alone, use --resample block."
            )

    def _resample_scopes(self) -> Iterator[_Resampled]:
        measures = [entry.measure.by_unit(self.units.labels) for entry in self.lineup.entries]
        outcomes = [
            replace(outcome, scores=np.array(entry.scores))
            for entry, outcome in zip(self.lineup.entries, self._draw(measures, self.units, 0), strict=True)
        ]
        yield _Resampled("all", None, self._segments, self.units.kind, measures, outcomes)
        if not self._groups:
            return
        are_few = len(self._groups) < FEWEST_DOCUMENTS and bool(self.units.caveat)
        are_fixed, averaged = self._rules.by == "domain" or are_few, []
        for number, (group, segments) in enumerate(self._groups.items(), 1):
            units = self.group_units[group]
            within = [entry.measure_on(segments).by_unit(units.labels) for entry in self.lineup.entries]
            resampled = _Resampled(
                "group", group, segments, units.kind, within, self._draw(within, units, number)
            )
            yield resampled
            if not self._is_canary(group):
                # The resamples of thousands of documents would fill the memory, and are not needed.
                averaged.append(resampled if are_fixed else _scores_only(resampled))
        yield self._mean_of_fixed_groups(averaged) if are_fixed else self._mean_of_documents(averaged)

    def _mean_of_fixed_groups(self, groups: Sequence[_Resampled]) -> _Resampled:
        """Domains, and documents that are too few to draw, are each resampled within themselves."""
        by_metric = zip(*(group.outcomes for group in groups), strict=True)
        outcomes = [sum(others, first) / len(groups) for first, *others in by_metric]
        lone = [group for group in groups if len(group.measures[0].rows) < 2]
        if lone and len(outcomes[0].moves):
            self._warn(
                f"the {self._rules.by} {listing([each.group for each in lone])} has one {lone[0].unit}, so "
                "the bootstrap says nothing of it, nor of the macro-average. For p-values, use --test "
                "randomization."
            )
        measures = [
            Measure(np.concatenate([measure.rows for measure in measures]), measures[0].formula)
            for measures in zip(*(group.measures for group in groups), strict=True)
        ]
        unit = min((group.unit for group in groups), key=_FINEST_FIRST.index)
        segments = np.concatenate([group.segments for group in groups])
        return _Resampled("macro", None, segments, unit, measures, outcomes)

    def _mean_of_documents(self, documents: Sequence[_Resampled]) -> _Resampled:
        """Documents are a sample, and are drawn."""
        measures = [
            measure_of(Metric(), mean_rows(np.transpose([outcome.scores for outcome in outcomes])))
            for outcomes in zip(*(document.outcomes for document in documents), strict=True)
        ]
        outcomes = self._draw(measures, Units("document", np.arange(len(documents))), len(self._groups) + 1)
        segments = np.concatenate([document.segments for document in documents])
        return _Resampled("macro", None, segments, "document", measures, outcomes)

    def _is_canary(self, group: str) -> bool:
        """WMT24's files start with a marker that systems copy. As a domain it would add 10 points of BLEU."""
        return group == "canary" and len(self._groups) > 1 and self._groups[group].tolist() == [0]

    @property
    def has_canary(self) -> bool:
        return "canary" in self._groups and self._is_canary("canary")

    def _draw(self, measures: Sequence[Measure], units: Units, number: int) -> list[_Outcome]:
        """Every set of segments has draws of its own, whatever else is asked for."""
        rules = self._rules
        moves = swapped = [np.empty(0)] * len(measures)
        if rules.ci or rules.test == "bootstrap":
            random = np.random.default_rng([rules.seed, number, 0])
            moves = paired.bootstrap(measures, units, rules.interval_resamples, random, self._step)
        if rules.test == "randomization" and self.lineup.entries[0].uneven is None:
            random = np.random.default_rng([rules.seed, number, 1])
            swapped = paired.randomization(measures, self._pairs, rules.resamples, random, self._step)
        return [
            _Outcome(measure.scores, *drawn) for measure, *drawn in zip(measures, moves, swapped, strict=True)
        ]

    def _estimates(self, resampled: _Resampled, entry: Entry, outcome: _Outcome) -> list[Standing]:
        """A row for each system, with its score and interval."""
        rows, segments = [], resampled.segments
        for system, name in enumerate(self.lineup.systems):
            score, low, high = float(outcome.scores[system]), None, None
            if self._rules.ci:
                low, high = paired.interval(score, outcome.moves[:, system], entry.bounds)
            rows.append(
                Standing(
                    system=name,
                    test_set=self.lineup.place.test_set,
                    language_pair=self.lineup.place.language_pair,
                    metric=entry.label,
                    signature=entry.signature,
                    higher_is_better=entry.higher_is_better,
                    scope=resampled.scope,
                    group=resampled.group,
                    score=_defined(score),
                    n=len(segments) if entry.scored is None else int(entry.scored[segments, system].sum()),
                    resample=resampled.unit if self._rules.ci or self._rules.test else None,
                    low=low,
                    high=high,
                )
            )
        return rows

    def _tested(self, rows: Sequence[Standing], resampled: _Resampled, metric: int) -> Iterator[Standing]:
        entry = self.lineup.entries[metric]
        if entry.uneven is None:
            results = [self._pair_result(resampled, metric, pair) for pair in range(len(self._pairs))]
        else:
            scope = resampled.scope, resampled.group
            results = [by_scope.get(scope, _PairResult()) for by_scope in self._results_on_shared_segments]
        differences, p_values = np.array(results).T
        difference = self._by_systems(differences, mirrored=-1)
        raw = self._by_systems(p_values)
        adjusted = self._by_systems(_CORRECTIONS[self._rules.correction](p_values))
        ranks = self._ranks(entry, resampled.outcomes[metric].scores, difference, adjusted)
        for baseline in self._baselines:
            for system, row in enumerate(rows):
                p_adjusted = _defined(adjusted[baseline, system])
                yield replace(
                    row,
                    baseline=rows[baseline].system,
                    difference=_defined(difference[baseline, system]),
                    p_value=_defined(raw[baseline, system]),
                    p_adjusted=p_adjusted,
                    significant=None if p_adjusted is None else p_adjusted <= self._rules.alpha,
                    cluster=ranks.get(system),
                )

    def _pair_result(self, resampled: _Resampled, metric: int, number: int) -> _PairResult:
        first, second = pair = self._pairs[number]
        outcome = resampled.outcomes[metric]
        if self._rules.test == "randomization":
            by_chance = outcome.swapped[:, number]
        else:
            by_chance = outcome.moves[:, first] - outcome.moves[:, second]
        p_value = paired.p_value(outcome.scores[first], outcome.scores[second], by_chance)
        p_value = float(np.maximum(p_value, resampled.measures[metric].least_p_value(pair)))
        return _PairResult(outcome.scores[second] - outcome.scores[first], p_value)

    @cached_property
    def _results_on_shared_segments(self) -> list[Mapping[tuple[Scope, str | None], _PairResult]]:
        """For each pair, by scope and group: the result on the segments that both systems have."""
        rules = replace(self._rules, ci=False, all_pairs=False)
        results: list[Mapping[tuple[Scope, str | None], _PairResult]] = []
        for pair in self._pairs:
            if (shared := self.lineup.shared_by(pair)) is None:
                results.append({})
                continue
            contest = Contest(shared, rules, 0, self._step, lambda _: None)
            scopes = contest._resample_scopes()
            results.append({(each.scope, each.group): contest._pair_result(each, 0, 0) for each in scopes})
        return results

    def _by_systems(self, by_pair: Array, mirrored: int = 1) -> Array:
        table = np.full((len(self.lineup.systems),) * 2, np.nan)
        for (first, second), value in zip(self._pairs, by_pair, strict=True):
            table[first, second], table[second, first] = value, mirrored * value + 0.0
        return table

    def _ranks(self, entry: Entry, scores: Array, difference: Array, adjusted: Array) -> dict[int, int]:
        if entry.higher_is_better is None or len(self._pairs) < math.comb(len(scores), 2):
            return {}
        sign = -1 if entry.higher_is_better else 1
        order = np.argsort(sign * scores, kind="stable")
        order = order[np.isfinite(scores[order])]
        beats = (adjusted <= self._rules.alpha) & (sign * difference > 0)
        return dict(zip(order.tolist(), paired.strict_clusters(beats[np.ix_(order, order)]), strict=True))


def _scores_only(resampled: _Resampled) -> _Resampled:
    nothing = np.empty(0)
    outcomes = [_Outcome(outcome.scores, nothing, nothing) for outcome in resampled.outcomes]
    return replace(resampled, measures=(), outcomes=outcomes)


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _labels(lineup: Lineup, label: Label) -> Sequence[str]:
    if (labels := lineup.documents if label == "document" else lineup.domains) is None:
        line = "a document" if label == "document" else "a document, a tab and a domain"
        raise InputError(
            f"--by {label} needs a {label} for every segment, and the input has none. Give --documents "
            f"FILE, with {line} on each line (in Python, {label}s=)."
        )
    return labels


def _groups(labels: Sequence[str]) -> dict[str, Indices]:
    groups: dict[str, list[int]] = {}
    for segment, label in enumerate(labels):
        groups.setdefault(label, []).append(segment)
    return {label: np.array(segments) for label, segments in groups.items()}
