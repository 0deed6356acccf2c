"""The differences between two targets, and the judged targets that resemble one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, islice
from typing import NamedTuple

from textgauge.core.arguments import File
from textgauge.core.entries import Entry, Target, sentence, sentence_key
from textgauge.core.errors import InputError, emit, listing
from textgauge.formats.edit_costs import EditCosts
from textgauge.metrics.nearest import WordSplit, alignments, check_split, distance_table, load_costs, words_of
from textgauge.store.database import DatabaseLike, check_language, opened
from textgauge.store.scales import whole_score

_PER_SCORE = 3


class WordEdit(StrEnum):
    SAME = "same"
    NEW = "new"
    CHANGED = "changed"
    DELETED = "deleted"


class Step(NamedTuple):
    change: WordEdit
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


_CHANGES = {"=": WordEdit.SAME, "i": WordEdit.NEW, "s": WordEdit.CHANGED, "d": WordEdit.DELETED}


def compare_targets(
    database: DatabaseLike,
    *,
    source: int | str,
    old: int | str,
    new: int | str,
    language: str | None = None,
    split: WordSplit = "auto",
    costs: File | None = None,
    encoding: str | None = None,
) -> TargetDiff:
    """Each sentence is a number in the database, or a text. A target's text need not be stored."""
    check_split(split)
    warnings: list[str] = []
    table = None if costs is None else load_costs(costs, split, encoding=encoding, warn=warnings.append)
    emit(warnings)
    entry = _entries(database, source, language)[0]
    return compare_texts(_text(entry, old), _text(entry, new), table, split)


def similar_targets(
    database: DatabaseLike,
    *,
    source: int | str,
    target: int | str,
    language: str | None = None,
    split: WordSplit = "auto",
) -> list[SimilarTarget]:
    """Up to three judged targets for each whole score: the best score first, and in it the nearest.

    Each sentence is a number in the database, or a text. A judged target is among its own similar ones.
    """
    check_split(split)
    with opened(database) as store, store.snapshot():
        check_language(store, language)
        entries = _entries(store, source, language)
    targets = tuple(each for entry in entries for each in entry.targets)
    return similar_in(entries[0]._replace(targets=targets), _text(entries[0], target), split)


def compare_texts(
    old: str, new: str, costs: EditCosts | None = None, split: WordSplit = "auto"
) -> TargetDiff:
    words = [words_of(sentence_key(text), split) for text in (old, new)]
    ((distance, letters),) = alignments(words, [(0, 1)], costs)
    steps = tuple(Step(_CHANGES[letter], *pair) for letter, *pair in aligned_words(letters, *words))
    return TargetDiff(old=old, new=new, distance=distance, steps=steps)


def aligned_words(letters: str, old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Each letter of an alignment, with its old and its new word."""
    before, after = iter(old), iter(new)
    for letter in letters:
        yield letter, "" if letter == "i" else next(before), "" if letter == "d" else next(after)


def similar_in(entry: Entry, text: str, split: WordSplit = "auto") -> list[SimilarTarget]:
    judged = [(whole_score(each.score), each) for each in entry.targets if each.score is not None]
    words = [words_of(sentence_key(each), split) for each in (*(target.text for _, target in judged), text)]
    edits = distance_table(words, len(judged))[0].tolist()
    ranked = sorted((-grade, edits[at], at) for at, (grade, _) in enumerate(judged))
    similar = []
    for _, own in groupby(ranked, key=lambda rank: rank[0]):
        for _, distance, at in islice(own, _PER_SCORE):
            grade, target = judged[at]
            longer = max(len(words[-1]), len(words[at]))
            marks = sum(4 * distance <= quarters * longer for quarters in range(4))
            comparison = compare_texts(text, target.text, split=split)
            similar.append(SimilarTarget(target=target, grade=grade, marks=marks, comparison=comparison))
    return similar


def _entries(database: DatabaseLike, source: int | str, language: str | None) -> list[Entry]:
    """An old file may have several spellings of a source. The one that was given comes first."""
    with opened(database) as store:
        if isinstance(source, str):
            found = list(store.entries(sources=[source], language_pair=language))
            found.sort(key=lambda entry: entry.source != sentence(source))
        else:
            found = list(store.entries(numbers=[source], language_pair=language))
    if not found:
        raise InputError(f"the database has no source {source!r:.60}. 'textgauge db list' shows its sources.")
    return found


def _text(entry: Entry, target: int | str) -> str:
    if isinstance(target, str):
        return sentence(target)
    texts = {each.number: each.text for each in entry.targets}
    if target not in texts:
        remedy = f"Choose from: {listing(list(texts), most=10)}." if texts else "It has no targets yet."
        raise InputError(f"source {entry.number} has no target {target}. {remedy}")
    return texts[target]
