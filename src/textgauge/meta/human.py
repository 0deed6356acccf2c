"""Judgments as tables of systems x segments: one for each test set, language pair and dimension."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product
from math import fsum, isnan

import numpy as np

from textgauge.core.errors import InputError, choices
from textgauge.core.judgments import Judgments, Ranking
from textgauge.core.metric import Array, ratio
from textgauge.meta.documents import judged_documents
from textgauge.meta.places import UNNAMED, Place, natural_order, place_of
from textgauge.stats.method import Preferences
from textgauge.stats.ranking_pairs import times_shown

RANKING = "ranking"  # the dimension of rankings


@dataclass(frozen=True, eq=False)
class HumanTable:
    """Higher is better throughout. Systems and segments are sorted, so a file's order never matters."""

    place: Place
    dimension: str
    by_system: Mapping[str, float] = field(default_factory=dict)  # only if given at that level
    by_segment: Mapping[tuple[str, str], float] = field(default_factory=dict)
    rankings: Sequence[Ranking] = ()
    length: int | None = None  # of a bare column
    # Beside standardised scores, the raw ones, in whose points a threshold is given.
    raw: Mapping[tuple[str, str], float] = field(default_factory=dict)
    documents: Mapping[str, str] = field(default_factory=dict)  # by segment, where known
    text_pairs: Set[tuple[str, str]] = frozenset()  # the cells of judgments that belong to no real system
    counts_rated_only: bool = False  # Then the segments' numbers may not be the test set's lines.

    @cached_property
    def _outputs(self) -> set[tuple[str, str]]:
        ranked = (
            (system, r.key.segment or "") for r in self.rankings for _, group in r.entries for system in group
        )
        return {*self.by_segment, *ranked}

    @cached_property
    def systems(self) -> list[str]:
        return sorted({*self.by_system, *(system for system, _ in self._outputs)})

    @cached_property
    def segments(self) -> list[str]:
        return sorted({segment for _, segment in self._outputs}, key=natural_order)

    @cached_property
    def preferences(self) -> Preferences:
        """Every pair of outputs that a judge ranked together. Those shown as one are tied."""
        row = {system: at * len(self.segments) for at, system in enumerate(self.systems)}
        column = {segment: at for at, segment in enumerate(self.segments)}
        by_segment: dict[int, list[Ranking]] = defaultdict(list)
        for ranking in self.rankings:
            by_segment[column[ranking.key.segment or ""]].append(ranking)
        pairs = []
        for offset, rankings in by_segment.items():
            for (rank, group), (other, others) in (p for r in rankings for p in combinations(r.entries, 2)):
                for a, b in product(group, others):
                    outcome = (rank < other) - (rank > other)
                    pair = (row[a] + offset, row[b] + offset)
                    pairs.append((*pair, outcome) if a < b else (*pair[::-1], -outcome))
            for group, count in times_shown(rankings).items():
                pairs += count * [
                    (row[a] + offset, row[b] + offset, 0) for a, b in combinations(sorted(group), 2)
                ]
        first, second, sign = np.array(sorted(pairs), dtype=np.int64).reshape(-1, 3).T.copy()
        return Preferences(first, second, sign.astype(np.int8))

    @cached_property
    def cells(self) -> Array:
        """A score for each output, or NaN. From rankings it is the share of wins, a tie counting half."""
        if not self.rankings:
            return grid(self.by_segment.get, self.systems, self.segments)
        first, second, sign = self.preferences
        cells, size = np.concatenate([first, second]), len(self.systems) * len(self.segments)
        wins = np.bincount(cells, np.concatenate([1 + sign, 1 - sign]) / 2, size).astype(np.float64)
        return ratio(wins, np.bincount(cells, minlength=size).astype(np.float64), np.nan).reshape(
            len(self.systems), -1
        )

    def system_scores(self, seed: int, remark: Callable[[str, str], None]) -> Array:
        """As given; or else by TrueSkill from rankings."""
        scores: Mapping[str, float | None] = self.by_system
        if not scores and self.rankings:
            from textgauge.stats.ranking import system_ranking

            ranked = system_ranking(self.rankings, seed=seed)
            for own in (own for own in ranked if own.reason):
                remark(own.system, f"left out, as TrueSkill gives no score: {own.reason}")
            scores = {own.system: own.score for own in ranked}
        return np.array([scores.get(system) for system in self.systems], dtype=np.float64)


def grid(
    value: Callable[[tuple[str, str]], float | None], systems: Iterable[str], segments: Sequence[str]
) -> Array:
    return np.array(
        [[value((system, segment)) for segment in segments] for system in systems], dtype=np.float64
    )


def row_means(table: Array) -> Array:
    known = ~np.isnan(table)
    return ratio(np.where(known, table, 0).sum(axis=1), known.sum(axis=1), np.nan)


def human_tables(
    judgments: Judgments, dimensions: Sequence[str], lower_is_better: Sequence[str] = ()
) -> list[HumanTable]:
    """Several judges' values for one output are averaged."""
    if unknown := [name for name in dimensions if name not in all_dimensions(judgments)]:
        raise InputError(
            f"the judgments have no dimension '{unknown[0]}'. "
            f"{choices(unknown[0], all_dimensions(judgments))}"
        )
    values: dict[tuple[Place, str], dict[tuple[str, str | None], list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for (test_set, pair, system, segment), value, dimension, *_ in judgments.values:
        if dimension in dimensions and not isnan(value):
            values[place_of(test_set, pair, system), dimension][system or UNNAMED, segment].append(value)
    tables = []
    for (place, dimension), by_key in values.items():
        scale = judgments.scales.get(dimension)
        sign = 1 if (scale is None or scale.higher_is_better) and dimension not in lower_is_better else -1
        means = {key: sign * fsum(own) / len(own) for key, own in by_key.items()}
        by_system = {system: mean for (system, segment), mean in means.items() if segment is None}
        by_segment = {
            (system, segment): mean for (system, segment), mean in means.items() if segment is not None
        }
        text_pairs = {
            (key.system or UNNAMED, key.segment or "")
            for key in judgments.text_pairs
            if place_of(*key[:3]) == place
        }
        tables.append(
            HumanTable(
                place, dimension, by_system, by_segment, length=judgments.length, text_pairs=text_pairs
            )
        )

    rankings: dict[Place, list[Ranking]] = defaultdict(list)
    for ranking in judgments.rankings if RANKING in dimensions else ():
        places = (place_of(*ranking.key[:2], system) for _, group in ranking.entries for system in group)
        rankings[max(places, key=lambda place: len(str(place)))].append(ranking)
    tables += [HumanTable(place, RANKING, rankings=own) for place, own in rankings.items()]
    tables = [
        replace(
            table,
            documents=judged_documents(judgments, table.place),
            counts_rated_only=judgments.counts_rated_only,
        )
        for table in tables
    ]
    return sorted(tables, key=lambda table: (str(table.place), dimensions.index(table.dimension)))


def all_dimensions(judgments: Judgments) -> list[str]:
    named = dict.fromkeys(judgments.scales or (judgment.dimension for judgment in judgments.values))
    return [*named, *([RANKING] if judgments.rankings else [])]


def main_dimensions(judgments: Judgments) -> list[str]:
    if not judgments.main_dimensions:
        return all_dimensions(judgments)
    return list(dict.fromkeys([*judgments.main_dimensions, *([RANKING] if judgments.rankings else [])]))
