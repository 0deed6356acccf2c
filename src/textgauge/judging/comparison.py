"""The differences between two targets, and the judged targets that resemble one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, islice
from typing import NamedTuple

from textgauge._native_nearest import distances
from textgauge.formats.edit_costs import EditCosts, read_costs
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.metrics.nearest import alignments, as_lines
from textgauge.model.arguments import File
from textgauge.model.entries import Entry, Target, sentence
from textgauge.model.errors import InputError, emit, listing
from textgauge.store.database import check_language
from textgauge.store.scales import whole_score

_PER_SCORE = 3


class Change(StrEnum):
    SAME = "same"
    NEW = "new"
    CHANGED = "changed"
    DELETED = "deleted"


class Step(NamedTuple):
    change: Change
    old: str  # empty for a new word
    new: str  # empty for a deleted word


@dataclass(frozen=True, kw_only=True)
class TargetDiff:
    """The cheapest edits that turn one text into another."""

    old: str
    new: str
    distance: float
    steps: tuple[Step, ...]


@dataclass(frozen=True, kw_only=True)
class SimilarTarget:
    target: Target
    grade: int  # its score, rounded half up, except that only a reference has 10
    marks: int  # from 0 to 4, which means identical
    comparison: TargetDiff  # from the text in question to this target


_CHANGES = {"=": Change.SAME, "i": Change.NEW, "s": Change.CHANGED, "d": Change.DELETED}


def compare_targets(
    database: DatabaseLike,
    *,
    source: int | str,
    old: int | str,
    new: int | str,
    language: str | None = None,
    costs: File | None = None,
    encoding: str | None = None,
) -> TargetDiff:
    """Each sentence is a number in the database, or a text. A target's text need not be stored."""
    warnings: list[str] = []
    table = None if costs is None else read_costs(costs, encoding=encoding, warn=warnings.append)
    emit(warnings)
    entry = _entry(database, source, language)
    return compare_texts(_text(entry, old), _text(entry, new), table)


def similar_targets(
    database: DatabaseLike, *, source: int | str, target: int | str, language: str | None = None
) -> list[SimilarTarget]:
    """Up to three judged targets for each whole score: the best score first, and in it the nearest.

    Each sentence is a number in the database, or a text. A judged target is among its own similar ones.
    """
    with opened(database) as store, store.snapshot():
        check_language(store, language)
        entry = _entry(store, source, language)
    return similar_in(entry, _text(entry, target))


def compare_texts(old: str, new: str, costs: EditCosts | None = None) -> TargetDiff:
    words = old.split(), new.split()
    ((distance, letters),) = alignments(words, [(0, 1)], costs)
    steps = tuple(Step(_CHANGES[letter], *pair) for letter, *pair in aligned_words(letters, *words))
    return TargetDiff(old=old, new=new, distance=distance, steps=steps)


def aligned_words(letters: str, old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Each letter of an alignment, with its old and its new word."""
    before, after = iter(old), iter(new)
    for letter in letters:
        yield letter, "" if letter == "i" else next(before), "" if letter == "d" else next(after)


def similar_in(entry: Entry, text: str) -> list[SimilarTarget]:
    judged = [(whole_score(each.score), each) for each in entry.targets if each.score is not None]
    edits = distances(as_lines([*(each.text for _, each in judged), text]), len(judged))[0].tolist()
    ranked = sorted((-grade, edits[at], at) for at, (grade, _) in enumerate(judged))
    similar = []
    for _, own in groupby(ranked, key=lambda rank: rank[0]):
        for _, distance, at in islice(own, _PER_SCORE):
            grade, target = judged[at]
            longer = max(len(text.split()), len(target.text.split()))
            marks = sum(4 * distance <= quarters * longer for quarters in range(4))
            comparison = compare_texts(text, target.text)
            similar.append(SimilarTarget(target=target, grade=grade, marks=marks, comparison=comparison))
    return similar


def _entry(database: DatabaseLike, source: int | str, language: str | None) -> Entry:
    with opened(database) as store:
        if isinstance(source, str):
            found = list(store.entries(sources=[sentence(source)], language_pair=language))
        else:
            found = list(store.entries(numbers=[source], language_pair=language))
    if not found:
        raise InputError(f"the database has no source {source!r:.60}. 'textgauge db list' shows its sources.")
    return found[0]


def _text(entry: Entry, target: int | str) -> str:
    if isinstance(target, str):
        return sentence(target)
    texts = {each.number: each.text for each in entry.targets}
    if target not in texts:
        remedy = f"Choose from: {listing(list(texts), most=10)}." if texts else "It has no targets yet."
        raise InputError(f"source {entry.number} has no target {target}. {remedy}")
    return texts[target]
