"""How well judges agree with each other.

In rankings, by Cohen's kappa as WMT computes it (Bojar et al. 2016). In scores, by Krippendorff's (2011)
alpha for interval data.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, fsum
from typing import NamedTuple

from textgauge.core.judgments import Ranking
from textgauge.core.key import Key


@dataclass(frozen=True, kw_only=True)
class JudgeAgreement:
    """The counts behind Cohen's kappa for rankings."""

    agree: int  # of the comparable pairs, those with the same outcome
    comparable: int  # pairs of comparisons of the same two outputs
    ties: int
    total: int  # comparisons
    reason: str | None = None  # why kappa is undefined

    @property
    def observed(self) -> float | None:
        return self.agree / self.comparable if self.comparable else None

    @property
    def expected(self) -> float | None:
        """The agreement by chance, if ties keep their share and either side wins half of the rest."""
        if not self.total:
            return None
        tied = self.ties / self.total
        return tied**2 + 2 * ((1 - tied) / 2) ** 2

    @property
    def kappa(self) -> float | None:
        if self.reason or self.observed is None or self.expected is None:
            return None
        return (self.observed - self.expected) / (1 - self.expected)


class _OutputPair(NamedTuple):
    """Two outputs in the order written: WMT does not match them with the same two the other way round."""

    key: Key
    first: tuple[str, ...]
    second: tuple[str, ...]


def inter_annotator(rankings: Sequence[Ranking]) -> JudgeAgreement:
    """Count agreement over all comparisons of the same two outputs, as at WMT with a judge's repeats."""
    outcomes, judges = defaultdict(list), defaultdict(set)
    for item, judge, outcome in _comparisons(rankings):
        outcomes[item].append(outcome)
        judges[item].add(judge)
    shared = any(
        len(names) > 1 or (None in names and len(outcomes[item]) > 1) for item, names in judges.items()
    )
    return _agreement(outcomes.values(), None if shared else "no two judges compared the same two outputs")


def intra_annotator(rankings: Sequence[Ranking]) -> JudgeAgreement:
    """Count agreement over each judge's repeats, and ties in the segments where they repeated something."""
    outcomes = defaultdict(list)
    for item, judge, outcome in _comparisons(rankings):
        if judge is not None:
            outcomes[item, judge].append(outcome)
    repeated = {(item.key, judge) for (item, judge), repeats in outcomes.items() if len(repeats) > 1}
    reason = None if repeated else "no named judge compared the same two outputs twice"
    return _agreement(
        (repeats for (item, judge), repeats in outcomes.items() if (item.key, judge) in repeated), reason
    )


def _comparisons(rankings: Sequence[Ranking]) -> Iterable[tuple[_OutputPair, str | None, int]]:
    for ranking in rankings:
        for (rank, first), (other, second) in combinations(ranking.entries, 2):
            yield _OutputPair(ranking.key, first, second), ranking.judge, (rank < other) - (rank > other)


def _agreement(items: Iterable[Sequence[int]], reason: str | None) -> JudgeAgreement:
    agree = comparable = ties = total = 0
    for outcomes in items:
        if len(outcomes) > 1:
            agree += sum(comb(count, 2) for count in Counter(outcomes).values())
            comparable += comb(len(outcomes), 2)
        ties += outcomes.count(0)
        total += len(outcomes)
    if reason is None and ties == total:
        reason = "every comparison is a tie"
    return JudgeAgreement(agree=agree, comparable=comparable, ties=ties, total=total, reason=reason)


def interval_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Return Krippendorff's alpha over the units that have two values, or None if those do not vary.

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
