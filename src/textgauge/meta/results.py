"""What `meta` finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import overload

from textgauge.core.metric import Array


@dataclass(frozen=True, kw_only=True)
class Correlation:
    """How well one metric agrees with people, by one statistic. Higher is better for every metric."""

    metric: str
    test_set: str | None
    language_pair: str | None
    dimension: str
    level: str
    group: str
    statistic: str
    value: float | None
    n: int
    reason: str | None = None  # why the value is undefined
    reference_set: str | None = None
    track: str | None = None
    pairs: int | None = None
    groups: int | None = None
    dropped_groups: int | None = None
    tie_threshold: float | None = None
    constant_value: float | None = None  # what a metric gets that gives all outputs the same score
    low: float | None = None
    high: float | None = None
    test: str | None = None
    cluster: int | None = None
    # What the interval and the permutation test take as independent: document, block, segment or system.
    resample: str | None = None
    units: str | None = None  # the same in words, as in '170 documents'
    caveat: str | None = None  # what the interval and the test are a statement about, if that is limited
    # By the label of each metric that ranks lower, the one-sided p-value for this one being better.
    p_values: Mapping[str, float | None] = field(default_factory=dict)
    label: str = ""  # the metric, with its reference set or track where those tell it from another
    _points: tuple[Array, Array] | None = field(default=None, repr=False, compare=False)
    _systems: Sequence[str] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class Correlations(Sequence[Correlation]):
    results: Sequence[Correlation]
    warnings: tuple[str, ...] = ()
    alpha: float = 0.05  # of the clusters
    notes: tuple[str, ...] = ()  # on what was left out as a matter of course

    @overload
    def __getitem__(self, index: int) -> Correlation: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Correlation]: ...
    def __getitem__(self, index: int | slice) -> Correlation | Sequence[Correlation]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)


def compared_points(correlation: Correlation) -> tuple[Array, Array] | None:
    """The human and the metric scores, for plots."""
    return correlation._points


def compared_systems(correlation: Correlation) -> Sequence[str]:
    """Return the name of each compared point, or nothing if the points are not systems."""
    return correlation._systems


def task_of(row: Correlation) -> tuple[str | None, ...]:
    """What is equal for the correlations that can be compared."""
    return row.test_set, row.language_pair, row.dimension, row.level, row.group, row.statistic


def best_first(correlations: Sequence[Correlation]) -> list[Correlation]:
    return sorted(correlations, key=lambda row: (row.value is None, -(row.value or 0)))
