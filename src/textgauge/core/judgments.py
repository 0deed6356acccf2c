"""What people said of outputs: values on a scale, with any error spans, and rankings with ties."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.core.key import Key


@dataclass(frozen=True)
class Scale:
    name: str  # such as "da", "z", "mqm" or "esa"
    low: float = -math.inf
    high: float = math.inf
    higher_is_better: bool = True


STANDARDISED = Scale("z")


class Span(NamedTuple):
    """An error, at code points `start` up to `end`. Both are None for one without a place."""

    start: int | None
    end: int | None
    category: str | None = None
    severity: str | None = None
    in_source: bool = False


class Judgment(NamedTuple):
    """One judge's value for one key. A key without a segment is a whole system."""

    key: Key
    value: float
    dimension: str = "score"
    judge: str | None = None
    spans: tuple[Span, ...] = ()


class Ranking(NamedTuple):
    """One judge's order of some outputs for one segment. The key has no system.

    Each entry is a rank, where 1 is best and equal ranks tie, and the systems that were shown as one
    output because they had the same text.
    """

    key: Key
    entries: tuple[tuple[int, tuple[str, ...]], ...]
    judge: str | None = None


class JudgedText(NamedTuple):
    source: str
    output: str


@dataclass(frozen=True, kw_only=True)
class Judgments:
    values: Sequence[Judgment] = field(default=(), repr=False)
    rankings: Sequence[Ranking] = field(default=(), repr=False)
    scales: Mapping[str, Scale] = field(default_factory=dict)  # for each dimension of the values
    # The dimensions to use unless another is asked for: of raw and standardised scores, only one.
    main_dimensions: Sequence[str] = ()
    length: int | None = None  # of a bare column, missing values included
    texts: Mapping[Key, JudgedText] = field(default_factory=dict, repr=False)  # where the file has them
    documents: Mapping[Key, str] = field(default_factory=dict, repr=False)  # by keys without a system
    domains: Mapping[Key, str] = field(default_factory=dict, repr=False)  # likewise
    # The keys that were made up for judgments of a source and an output that belong to no system.
    text_pairs: Set[Key] = field(default=frozenset(), repr=False)
    # Whether segment numbers count only the rated segments, so that they may not be the test set's lines.
    counts_rated_only: bool = False
    # Where known, the campaigns that scored each system, by its key without a segment and by dimension.
    campaigns: Mapping[tuple[Key, str], Set[str]] = field(default_factory=dict, repr=False, compare=False)
    # Dimensions of a table that has no judge, scale or direction, so that they may as well be error metrics.
    undirected: Set[str] = frozenset()
