"""EvalTrans's view of judgments: source sentences, each with its translations and their scores."""

from enum import StrEnum
from typing import NamedTuple

from textgauge.model.normalization import normalized

PERFECT = 10.0  # A target with this score is a reference.


class Verdict(StrEnum):
    """How a translation carries one information item."""

    OK = "ok"
    MISSING = "miss"
    SYNTAX = "syn"
    MEANING = "mean"
    OTHER = "oth"


class Target(NamedTuple):
    number: int
    text: str
    score: float | None  # the mean of this text's current judgments, from 0 to 10; None if unjudged
    verdicts: tuple[Verdict | None, ...] = ()  # one for each item of the source


class Entry(NamedTuple):
    number: int
    source: str
    items: tuple[str, ...]
    targets: tuple[Target, ...]


class Columns(NamedTuple):
    """An entry's targets by field, for measures that go through very many. All texts are sentence keys."""

    number: int
    source: str
    source_numbers: tuple[int, ...]  # for each target, since an old file may have a source in two spellings
    numbers: tuple[int, ...]
    texts: tuple[bytes, ...]  # in UTF-8, as the file and the native core have them
    scores: tuple[float | None, ...]
    verdicts: tuple[tuple[Verdict | None, ...], ...]


def sentence(text: str) -> str:
    """Return the text as a database stores and shows it, with one space between its words."""
    return " ".join(text.split())


def sentence_key(text: str) -> str:
    """Return what all spellings of a sentence share, whatever their Unicode form or invisible characters."""
    words = sentence(text)
    clean = normalized(words)
    return words if clean == words else sentence(clean)
