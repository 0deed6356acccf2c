"""What a data set is: a card, and a loader of judged examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, kw_only=True, slots=True)
class Example:
    """One output, and what people made of it."""

    key: str
    hypothesis: str
    references: Sequence[str] = ()  # without blanks
    source: str | Sequence[str] | None = None  # a list is no text, but data such as triples
    scores: Mapping[str, float]  # by dimension; one that was not judged is absent
    system: str | None = None
    input: str | None = None  # equal for the outputs that were made for one input
    language: str | None = None  # of the hypothesis, where a set has several
    extra: Mapping[str, object] = field(default_factory=dict)  # JSON values to carry along


@dataclass(frozen=True, kw_only=True)
class Card:
    title: str = ""  # the name under which it was published
    short_name: str = ""  # for the head of a column
    task: str = ""
    inputs: str = ""  # where the inputs come from
    languages: Sequence[str] = ()  # of the hypotheses
    dimensions: Mapping[str, str] = field(default_factory=dict)  # with their definitions
    scale: str = ""
    examples: int | None = None
    references: int | None = None
    annotators: str = ""
    remarks: str = ""
    url: str = ""
    citation: str = ""
    terms: str = ""


@dataclass(frozen=True, kw_only=True)
class Loading:
    """What a loader is given."""

    folder: Path
    original: bool = False  # repeat the faults of BEAMetrics' loader
    warn: Callable[[str], None] = print


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    card: Card
    load: Callable[[Loading], Sequence[Example]]
    # "pairs": examples 2i and 2i + 1 are the two choices of one judgment, as in Pascal-50S.
    # "better-worse": likewise, but as in WMT19, where the shared task has its own formula.
    design: Literal["ratings", "pairs", "better-worse"] = "ratings"
    metrics: Sequence[str] = ()  # its own, which join the default ones
    family: str | None = None  # a name for it and its siblings, such as wmt19 for wmt19-kk-en
    source_language: str | None = None  # if it is not that of the hypotheses
