"""Adding what was read from elsewhere, with `resolve` to settle each conflict. Each is one transaction."""

import os
from collections.abc import Iterable

from textgauge.model.entries import Entry
from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgments
from textgauge.store.conflicts import Changes, Resolver
from textgauge.store.database import Database, changing, querying
from textgauge.store.merging import Merger, check_types
from textgauge.store.pairs import Pairs
from textgauge.store.recording import Recorder


def merge_entries(
    database: Database,
    entries: Iterable[Entry],
    *,
    resolve: Resolver,
    judge: str | None = None,
    campaign: str = "",
) -> Changes:
    """EvalTrans data, whose numbers are ignored. With a judge or campaign, only their own earlier scores and
    verdicts can conflict.
    """
    with changing(database, resolve) as change:
        Pairs(change).merge(entries, change.spellings.judge(judge), campaign)
    return change.counts


def merge_judgments(
    database: Database, judgments: Judgments, *, resolve: Resolver, campaign: str = ""
) -> Changes:
    with changing(database, resolve) as change:
        Recorder(change).record(judgments, campaign, keep_twins=True)
    return change.counts


def merge_database(database: Database, other: Database, *, resolve: Resolver) -> Changes:
    """All that the other holds, with its history and samples, but not its campaigns' tasks."""
    if os.path.samefile(database.path, other.path):
        raise InputError("a database cannot be merged into itself. Name another file.", file=other.path)
    with querying(other) as theirs:
        other.counts()  # so that damage to it is reported under its own name
        check_types(theirs, other.path)
        with changing(database, resolve) as change:
            Merger(change, theirs).merge()
    return change.counts
