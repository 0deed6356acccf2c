"""Follows a corpus while it is judged by hand. Nothing here changes the database."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace

from textgauge.core.entries import sentence_key
from textgauge.judging.evaltrans.extrapolation import evaluate_in, gap_warnings
from textgauge.judging.evaltrans.measures import Context, EvaluatedPair, Evaluation, Pair, Status
from textgauge.metrics.nearest import of_judged
from textgauge.scoring.part import thread_count
from textgauge.store.database import Database, check_language, entry_columns, find_pair

_PAIRS_AT_ONCE = 32


def evaluate_again(database: Database, earlier: Evaluation, language: str | None) -> Evaluation:
    """What `evaluate_corpus` would say now, without adding pairs that were deleted since."""
    pairs = [Pair(pair.segment, pair.source, pair.target) for pair in earlier.pairs]
    with database.snapshot():
        check_language(database, language, may_be_new=True)
        result = evaluate_in(database, Context(pairs), None, thread_count(None), language)
    outdated = set(gap_warnings(earlier))
    about_files = [warning for warning in earlier.warnings if warning not in outdated]
    return replace(result, added=earlier.added, warnings=(*about_files, *gap_warnings(result)))


def numbers_of(database: Database, pair: EvaluatedPair) -> tuple[int, int] | None:
    """The present numbers of its source and its target, if it is in the database."""
    return find_pair(database, pair.source, pair.target)


def next_pair(
    database: Database,
    corpus: Evaluation,
    after: int,
    language: str | None,
    *,
    statuses: Set[Status],
    matches: Callable[[str], bool],
) -> int | None:
    """The number, from 1, of the pair to open after that one, among those that a filter lists.

    It is the next unjudged one, and after the last an earlier one. A list of only judged pairs is gone
    through once.
    """
    numbers = [*range(after + 1, len(corpus.pairs) + 1)]
    is_review = statuses == {Status.JUDGED}
    if not is_review:
        numbers += range(1, min(after, len(corpus.pairs) + 1))
    if not statuses >= {*Status} - {Status.JUDGED}:  # Only then are the estimates needed, which take time.
        corpus = evaluate_again(database, corpus, language)
        numbers = [number for number in numbers if corpus.pairs[number - 1].status in statuses]
    listed = {
        number: pair
        for number in numbers
        if matches(f"{(pair := corpus.pairs[number - 1]).source}\n{pair.target}")
    }
    if is_review:
        return next(iter(listed), None)
    return _first_unjudged(database, list(listed.items()), language)


def _first_unjudged(
    database: Database, numbered: Sequence[tuple[int, EvaluatedPair]], language: str | None
) -> int | None:
    """The number of the first pair that is in the database and has no score."""
    for first in range(0, len(numbered), _PAIRS_AT_ONCE):
        part = numbered[first : first + _PAIRS_AT_ONCE]
        sources = [pair.source for _, pair in part]
        judged = {
            (entry.source, text.decode())
            for entry in entry_columns(database, sources=sources, language_pair=language)
            for text in of_judged(entry, entry.texts)
        }
        for number, pair in part:
            is_judged = (sentence_key(pair.source), sentence_key(pair.target)) in judged
            if not is_judged and numbers_of(database, pair):
                return number
    return None
