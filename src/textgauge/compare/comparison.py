"""What a comparison of systems found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, overload

from textgauge.compare.settings import Label, Test
from textgauge.core.resampling import Unit
from textgauge.core.scores import Results

Scope = Literal["all", "group", "macro"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One system under one metric, beside a baseline. What is undefined or was not asked for is None."""

    system: str
    test_set: str | None
    language_pair: str | None
    metric: str
    signature: str | None
    higher_is_better: bool | None
    scope: Scope = "all"  # all segments, those of one group, or the mean of the groups' scores
    group: str | None = None  # the document or domain
    score: float | None
    n: int  # segments
    resample: Unit | None = None  # what was drawn or swapped as one
    low: float | None = None  # of the 95% interval
    high: float | None = None
    baseline: str | None = None
    difference: float | None = None  # this score less the baseline's, on the segments that both have
    p_value: float | None = None  # two-sided; None on the baseline's own row
    p_adjusted: float | None = None  # corrected for the number of pairs
    significant: bool | None = None
    cluster: int | None = None  # from 1, the best; only if all pairs were tested


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Sequence[Standing]):
    """With `all_pairs`, every system is the baseline in turn, the user's first."""

    results: Sequence[Standing]
    warnings: tuple[str, ...]
    method: str  # the test and its settings, in a sentence or two
    test: Test | None
    all_pairs: bool
    by: Label | None
    alpha: float
    decimals: Mapping[str, int] = field(repr=False)  # that suit each metric
    _scored: Mapping[str, Results] = field(repr=False)

    @overload
    def __getitem__(self, index: int) -> Standing: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Standing]: ...
    def __getitem__(self, index: int | slice) -> Standing | Sequence[Standing]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)


def scored_results(comparison: Comparison) -> Mapping[str, Results]:
    """By system. Empty if the scores came from files."""
    return comparison._scored
