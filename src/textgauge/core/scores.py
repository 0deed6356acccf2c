"""Scores: as computed here, with their statistics, and as plain values by key."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, choices
from textgauge.core.key import Key
from textgauge.core.metric import running
from textgauge.core.statistics import Statistics


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One metric's values against one reference set. Keys without a segment hold system scores."""

    metric: str
    values: Mapping[Key, float] = field(repr=False)
    # Of the values as they stand: True for a file that has error metrics negated, None if nothing says.
    higher_is_better: bool | None = None
    reference_set: str | None = None
    signature: str | None = None
    length: int | None = None  # of a bare column, missing values included
    track: str | None = None  # of the WMT metrics task, if the scores are meant for one only
    # By segment id, its position in the test set from 1, where ids are something else and that is known.
    line_numbers: Mapping[str, int] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What one metric says of one system."""

    metric: str  # the label
    score: float
    signature: str
    key: Key
    statistics: Statistics = field(repr=False, compare=False)
    segment_ids: Sequence[str] | None = field(default=None, repr=False)  # None for line numbers
    # A label for each segment, if there were any and segments were kept.
    documents: Sequence[str] | None = field(default=None, repr=False)
    domains: Sequence[str] | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()

    @property
    def higher_is_better(self) -> bool | None:
        return self.statistics.metric.higher_is_better

    @cached_property
    def segments(self) -> list[float | None] | None:
        """A score per segment, None where there is none; or None if segments were not kept."""
        if self.statistics.rows is None:
            return None
        return [None if math.isnan(score) else score for score in self.statistics.segment_scores.tolist()]

    @property
    def details(self) -> Mapping[str, float]:
        """Figures behind the score, such as BLEU's precisions and brevity penalty."""
        metric = self.statistics.metric
        with running(type(metric)):
            details = metric.details(self.statistics.total)
            return {
                str(key): value if isinstance(value, int) else float(value) for key, value in details.items()
            }

    def by_segment(self) -> Iterator[tuple[str, float | None]]:
        """Each segment's id and score, if segments were kept."""
        return zip(self.segment_ids or map(str, count(1)), self.segments or (), strict=False)

    def to_scores(self) -> Scores:
        """The corpus score and any segment scores, by key."""
        if self.segment_ids and len(set(self.segment_ids)) < len(self.segment_ids):
            raise InputError(
                "some segments were scored more than once, so they have no one score by key. Use `segments`."
            )
        values = {} if math.isnan(self.score) else {self.key: self.score}
        values |= {
            self.key._replace(segment=id): score for id, score in self.by_segment() if score is not None
        }
        return Scores(
            metric=self.metric,
            values=values,
            higher_is_better=self.higher_is_better,
            signature=self.signature,
            line_numbers={id: line for line, id in enumerate(self.segment_ids or (), 1)},
        )


class Results(Mapping[str, Result]):
    """One system's results by label, in the order asked for."""

    def __init__(self, results: Sequence[Result], *, _corpus: Corpus | None = None) -> None:
        self._results = {result.metric: result for result in results}
        self._corpus = _corpus  # with `keep_texts`

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(warning for result in self.values() for warning in result.warnings))

    def __getitem__(self, label: str) -> Result:
        if label not in self._results:
            raise KeyError(f"no result is labelled {label!r}. {choices(str(label), self._results)}")
        return self._results[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"Results({', '.join(f'{label}={result.score:.2f}' for label, result in self.items())})"


def kept_texts(results: Results) -> Corpus | None:
    return results._corpus


def with_warnings(results: Results, warnings: Sequence[str]) -> Results:
    """These come before each result's own."""
    changed = [replace(result, warnings=(*warnings, *result.warnings)) for result in results.values()]
    return Results(changed, _corpus=results._corpus)
