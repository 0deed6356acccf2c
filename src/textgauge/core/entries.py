"""EvalTrans's view of judgments: source sentences, each with its translations and their scores."""

import math
import re
from enum import StrEnum
from typing import NamedTuple

from textgauge.core.normalization import normalized

PERFECT = 10.0  # A target with this score is a reference.

_PRINTABLE_ASCII = bytes(range(32, 127)) + b"\n"
# All but Latin and Cyrillic letters that are composed already, and the usual punctuation.
_NOT_PLAIN = re.compile("[^\xa1-\xac\xae-\u02af\u0400-\u0482\u2010-\u2027\u2030-\u205e\u20ac]")


class Verdict(StrEnum):
    """How a translation carries one information item."""

    OK = "ok"
    MISSING = "miss"
    SYNTAX = "syn"
    MEANING = "mean"
    OTHER = "oth"


class Target(NamedTuple):
    """A translation of a source, with what the judges said of it."""

    number: int
    text: str
    score: float | None  # the mean of this text's current judgments, from 0 to 10; None if unjudged
    verdicts: tuple[Verdict | None, ...] = ()  # one for each item of the source


class Entry(NamedTuple):
    """A source sentence with its information items and its translations."""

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


def whole_score(score: float | None) -> int:
    """Return the nearest whole number, halves up, or -1 for no score.

    A 10 would make a reference, so nothing less rounds to it.
    """
    if score is None:
        return -1
    return int(PERFECT) if score >= PERFECT else min(int(PERFECT) - 1, math.floor(score + 0.5))


def sentence(text: str) -> str:
    """Return the text as a database stores and shows it, with one space between its words."""
    # Most texts are so already, which is quicker to see. Of all white space, only the space is printable.
    if text.isprintable() and "  " not in text:
        return text.strip(" ")
    return " ".join(text.split())


def sentence_key(text: str) -> str:
    """Return what all spellings of a sentence share, whatever their Unicode form or invisible characters."""
    return key_of_sentence(sentence(text))


def key_of_sentence(words: str) -> str:
    """Return the `sentence_key` of a text that `sentence` gave."""
    if is_plain(words.encode(errors="surrogatepass")):
        return words
    clean = normalized(words)
    return words if clean == words else sentence(clean)


def is_plain(utf8: bytes) -> bool:
    """Tell whether a text has only common characters that are never normalized, which is quick to find."""
    others = utf8.translate(None, _PRINTABLE_ASCII)
    return not others or not _NOT_PLAIN.search(others.decode(errors="replace"))
