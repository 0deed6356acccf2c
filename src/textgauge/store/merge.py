"""Adding what was read from elsewhere, with `resolve` to settle each conflict. Each is one transaction."""

import os
from collections.abc import Callable, Iterable

from textgauge.core.entries import Entry
from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgments
from textgauge.store.conflicts import Changes, Resolver, RowOrigins
from textgauge.store.database import Database, changing, querying
from textgauge.store.judgments import JudgmentWriter
from textgauge.store.merge_database import Merger, check_types
from textgauge.store.sentences import SentenceWriter


def merge_entries(
    database: Database,
    entries: Iterable[Entry],
    *,
    resolve: Resolver,
    origins: RowOrigins | None = None,
    judge: str | None = None,
    campaign: str = "",
    pair_of: Callable[[Entry], str | None] = lambda _: None,
) -> Changes:
    """EvalTrans data, whose numbers are ignored. With a judge or campaign, only their own earlier scores and
    verdicts can conflict. `pair_of` gives a language pair, or '' for none, or None if it is not known.
    """
    with changing(database, resolve, origins) as change:
        SentenceWriter(change).merge(entries, change.spellings.judge(judge), campaign, pair_of)
    return change.counts


def merge_judgments(
    database: Database,
    judgments: Judgments,
    *,
    resolve: Resolver,
    origins: RowOrigins | None = None,
    campaign: str = "",
    names_pairs: bool = False,
) -> Changes:
    with changing(database, resolve, origins) as change:
        JudgmentWriter(change).record(judgments, campaign, keep_twins=True, names_pairs=names_pairs)
    return change.counts


def merge_database(
    database: Database, other: Database, *, resolve: Resolver, origins: RowOrigins | None = None
) -> Changes:
    """All that the other holds, with its history and samples, but not its campaigns' tasks."""
    if os.path.samefile(database.path, other.path):
        raise InputError("a database cannot be merged into itself. Name another file.", file=other.path)
    with querying(other) as theirs:
        other.counts()  # so that damage to it is reported under its own name
        check_types(theirs, other.path)
        with changing(database, resolve, origins) as change:
            Merger(change, theirs).merge()
    return change.counts
