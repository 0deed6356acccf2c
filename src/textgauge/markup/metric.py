"""What a metric is here: something that reads a whole document, beside its references."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from textgauge.markup.context import ProfileLogger
from textgauge.markup.documents import Document


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """An output, with what it is scored against."""

    output: Document
    references: Sequence[Document]
    source: Document | None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a metric says of one output."""

    score: float | None
    reference: Document | None = None  # the one that gave the score
    by_reference: Mapping[str, float | None] = field(default_factory=dict)
    notes: Sequence[str] = ()  # warnings
    faults: Sequence[str] = ()  # in the document
    error: str | None = None  # why the metric failed


class DocumentMetric(Protocol):
    label: str
    unit: str
    higher_is_better: bool | None
    needs_references: bool

    def signature(self, references: str) -> str: ...

    def read(self, candidate: Candidate, folder: Path, clock: ProfileLogger) -> Reading:
        """The best score over the references. Side files about that one go in `folder`."""


def best_of(scores: Sequence[float | None], higher_is_better: bool | None) -> int:
    """The first wins a tie. Markup Metrics takes the highest, so that goes for a metric that does not say."""
    sign = -1 if higher_is_better is False else 1
    merits = [-math.inf if score is None else sign * score for score in scores]
    return merits.index(max(merits))


def reference_count(references: Sequence[Sequence[Document]]) -> str:
    """As a signature has it."""
    counts = {len(group) for group in references if group}
    return "var" if len(counts) > 1 else str(max(counts, default=0))
