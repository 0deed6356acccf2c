"""EvalTrans's search for the nearest judged translations of a source: Nießen, Och, Leusch and Ney (2000)."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from textgauge._native_nearest import Costs, align, nearest
from textgauge.formats.edit_costs import UNIT, EditCosts
from textgauge.model.entries import PERFECT, Columns
from textgauge.model.errors import InputError
from textgauge.model.metric import Array

# An alignment keeps a byte for each pair of words.
MAX_ALIGNED_WORDS = 10_000

_Value = TypeVar("_Value")


class Judged(NamedTuple):
    """The judged translations of one source."""

    lines: bytes = b""
    scores: Sequence[float] = ()

    @staticmethod
    def of(entry: Columns) -> "Judged":
        scores = [score for score in entry.scores if score is not None]
        return Judged(b"\n".join(of_judged(entry, entry.texts)), scores)


def of_judged(entry: Columns, column: Sequence[_Value]) -> Sequence[_Value]:
    """The values of the targets that have a score."""
    if None not in entry.scores:
        return column
    return [value for value, score in zip(column, entry.scores, strict=True) if score is not None]


class Nearest(NamedTuple):
    """Columns with a value for each sentence that was looked for; NaN where there is none."""

    score: Array  # the mean over the nearest judged translations
    distance: Array
    identical: Array  # 1 if the sentence itself is judged, else 0
    length: Array
    edits: Array  # unweighted, to the nearest reference
    reference_length: Array


def as_lines(sentences: Iterable[str]) -> bytes:
    """For the native core. Each text must be as `sentence` gives it."""
    return "\n".join(sentences).encode(errors="surrogatepass")


def native_costs(costs: EditCosts | None) -> Costs | None:
    return None if costs is None else Costs(UNIT, costs)


def look_up(
    judged: Mapping[str, Judged],
    sources: Sequence[str],
    outputs: Sequence[str],
    costs: Costs | None = None,
    threads: int = 1,
) -> Nearest:
    """Each output among the translations of its source. All texts must be as `sentence` gives them."""
    places: dict[str, list[int]] = {}
    for place, source in enumerate(sources):
        places.setdefault(source, []).append(place)
    stored = [judged.get(source, Judged()) for source in places]
    groups, sizes = [], []
    for (lines, scores), own in zip(stored, places.values(), strict=True):
        sought = as_lines(outputs[place] for place in own)
        groups.append(lines + b"\n" + sought if scores else sought)
        sizes.append((len(scores), len(own)))
    table = nearest(groups, sizes, all_scores(stored), PERFECT, costs, threads)
    return Nearest(*table[np.argsort(list(chain.from_iterable(places.values())))].T)


def leave_one_out(judged: Sequence[Judged], costs: Costs | None = None, threads: int = 1) -> Nearest:
    """Each judged translation, in order, among the others of its source."""
    stored = [group for group in judged if group.scores]
    groups, sizes = [group.lines for group in stored], [(len(group.scores), 0) for group in stored]
    return Nearest(*nearest(groups, sizes, all_scores(stored), PERFECT, costs, threads).T)


def all_scores(judged: Iterable[Judged]) -> Array:
    return np.fromiter(chain.from_iterable(group.scores for group in judged), np.float64)


def alignments(
    words: Sequence[Sequence[str]], pairs: Sequence[tuple[int, int]], costs: EditCosts | None = None
) -> list[tuple[float, str]]:
    """For each (old, new) pair of these sentences, the distance and its steps, as letters from "=sdi"."""
    if (longest := max(map(len, words))) > MAX_ALIGNED_WORDS:
        raise InputError(
            f"a target of {longest:,} words is too long to align; the limit is {MAX_ALIGNED_WORDS:,}. "
            "Split it into paragraphs or sentences."
        )
    found = align(as_lines(map(" ".join, words)), pairs, Costs(UNIT, costs or {}))
    return [(distance / UNIT, steps) for distance, steps in found]
