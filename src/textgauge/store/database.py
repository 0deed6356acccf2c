"""The database of human judgments, and the ways into its file: `querying`, `writing` and `changing`.

The class has only what users may call. What our workflows need besides is functions, here and in
`queries.py` and `merge.py`.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Self

from textgauge.core.arguments import File
from textgauge.core.entries import Entry, Verdict, sentence
from textgauge.core.errors import InputError, advice, plural
from textgauge.core.judgments import Judgments
from textgauge.io.output import is_sqlite
from textgauge.store import backups, languages
from textgauge.store.campaigns import cascade
from textgauge.store.conflicts import Changes, Resolver, RowOrigins
from textgauge.store.connection import DatabaseFile
from textgauge.store.contents import (
    IN_SOURCES,
    RANKED_IN_SOURCES,
    DatabaseCounts,
    Event,
    read_counts,
    read_history,
)
from textgauge.store.entries import read_entries, without_mixed_scores
from textgauge.store.history import Change
from textgauge.store.languages import LanguagePairs
from textgauge.store.sentences import SentenceWriter, check_score
from textgauge.store.spellings import Spellings

_FEW_SOURCES = 100  # For so many, it is quicker to look up their language pairs than to gather all.


class Database:
    """A team's human judgments, with their history, in one SQLite file.

    Use it in a `with` statement, and from one thread at a time. Each method that changes it is one
    transaction. If the block fails before anything was written to a file that it created, the file is
    removed.

    Args:
        path: The database's file.
        create: Whether to make the file if it does not exist, rather than raise `InputError`.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self._file = DatabaseFile(path, create=create)
        self.path = self._file.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._file.close(failed=error is not None)

    def close(self) -> None:
        """Close the file. The end of a `with` block does so too."""
        self._file.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make all changes within a `with` block into one. Other writers wait for it, and readers do not."""
        with writing(self):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let all reading within a `with` block see one state of the database, whatever others write."""
        with querying(self):
            yield

    # Reading

    def entries(
        self,
        *,
        sources: Iterable[str] | None = None,
        numbers: Iterable[int] | None = None,
        language_pair: str | None = None,
    ) -> Iterator[Entry]:
        """Yield source sentences in the order of their numbers, each with its items and targets.

        Args:
            sources: Only these sentences, in any spelling. Unknown ones are skipped.
            numbers: Only the sources with these numbers. Given `sources` too, a source must be in both.
            language_pair: A pair or a target language, to get only its targets, scores and verdicts and
                those that name none. Without it, a target that scores differently in several has no score.

        Returns:
            Entries with `number`, `source`, `items` and `targets`. A target has `number`, `text`, `score`
            (from 0 to 10, or None) and `verdicts`.
        """
        with querying(self) as connection:
            chosen, other_pairs = choose_sources(self, sources, numbers, language_pair)
            entries = read_entries(connection, chosen, other_pairs)
            are_few = chosen is not None and len(chosen) < _FEW_SOURCES
            if language_pair is None and (are_few or len(stored_pairs(self).names) > 1):
                entries = (without_mixed_scores(connection, entry) for entry in entries)
            yield from entries

    def entry(self, number: int, *, language_pair: str | None = None) -> Entry:
        """Return one source with its items and targets.

        Args:
            number: The source's number. One that does not exist raises `InputError`.
            language_pair: As for `entries`.

        Returns:
            An entry, as `entries` yields them.
        """
        if not (entries := list(self.entries(numbers=[number], language_pair=language_pair))):
            remedy = advice(" See the numbers with db list.")
            raise InputError(f"there is no source {number}.{remedy}", file=self.path)
        return entries[0]

    def numbers(self, *, sources: Iterable[str] | None = None) -> list[int]:
        """Return the numbers of the sources.

        Args:
            sources: Only these sentences, in any spelling. Unknown ones are skipped.

        Returns:
            The numbers, in ascending order.
        """
        with querying(self) as connection:
            if sources is None:
                return [number for (number,) in connection.execute("SELECT number FROM sources ORDER BY 1")]
            if isinstance(sources, str):
                raise InputError("give the sources as a list, even if there is only one.")
            return sorted(self._file.spellings(connection).source_numbers(sources))

    def judgments(self, *, sources: Iterable[str] | None = None, campaign: str | None = None) -> Judgments:
        """Return the current judgments and rankings, on their own scales and with their texts.

        Args:
            sources: Only those of these source sentences.
            campaign: Only those of this campaign, or with "" those of none.

        Returns:
            The judgments, the oldest first. One that belongs to a pair of sentences and to no system is
            among `text_pairs`, under a key such as system "target 2", segment "7", from their numbers.
        """
        from textgauge.store.judgment_table import read_judgments

        with querying(self) as connection:
            numbers = None if sources is None else self.numbers(sources=sources)
            return read_judgments(connection, numbers, campaign)

    def history(self, *, numbers: Iterable[int] | None = None) -> Iterator[Event]:
        """Yield every judgment, ranking and verdict, current or superseded, the oldest first.

        Args:
            numbers: Only those of the sources with these numbers.

        Returns:
            Events with the times `made` and `superseded`, the numbers `source` and `target`, and `key`,
            `dimension`, `judge`, `campaign`, `value` and `language_pair`.
        """
        with querying(self) as connection:
            yield from read_history(connection, None if numbers is None else map(int, numbers))

    def counts(self) -> DatabaseCounts:
        """Count what the database holds.

        Returns:
            The numbers of `sources`, `targets`, `judged_targets`, `references`, `items`, current `judgments`,
            `rankings` and `verdicts`, `superseded` ones, `judges`, `campaigns`, `systems` and `samples`.
        """
        with querying(self) as connection:
            return read_counts(connection)

    @property
    def version_id(self) -> str | None:
        """EvalTrans's free text about the version of the data, or None. It can be set."""
        with querying(self) as connection:
            rows = connection.execute("SELECT value FROM properties WHERE name = 'version_id'").fetchall()
            return str(rows[0][0]) if rows else None

    @version_id.setter
    def version_id(self, text: str | None) -> None:
        with writing(self) as connection:
            connection.execute("DELETE FROM properties WHERE name = 'version_id'")
            if text is not None:
                connection.execute("INSERT INTO properties VALUES ('version_id', ?)", (text,))

    # Adding

    def add_pairs(self, pairs: Iterable[tuple[str, str]], *, language_pair: str | None = None) -> int:
        """Add pairs of sentences without a judgment.

        Args:
            pairs: Each is a source and a target.
            language_pair: The pair or target language that they are in.

        Returns:
            How many of them were new.
        """
        with changing(self) as change:
            sentences = SentenceWriter(change)
            for source, target in pairs:
                number, target_id = sentences.pair(source, target)
                sentences.add_to_pair(target_id, sentences.pair_name(language_pair, number))
        return change.counts.targets

    def record(self, judgments: Judgments, *, campaign: str = "") -> Changes:
        """Add judgments by key. A new value supersedes the same judge's old one.

        Args:
            judgments: Values and rankings, with any texts and labels. Another text for a stored key, or
                another scale for a stored dimension, raises `InputError`.
            campaign: The campaign that they are to belong to.

        Returns:
            The counts of what was added, superseded and unchanged, and any warnings.
        """
        from textgauge.store.streaming import write_judgments

        with changing(self) as change:
            write_judgments(change, judgments, campaign)
        return change.counts

    def set_score(
        self,
        source: str,
        target: str,
        score: float | None,
        *,
        judge: str | None = None,
        campaign: str = "",
        language_pair: str | None = None,
    ) -> Changes:
        """Set a judge's score for a pair of sentences, which is added if need be.

        Args:
            source: The source sentence.
            target: Its translation.
            score: From 0 to 10, or None to withdraw the judge's score.
            judge: The judge's name.
            campaign: The campaign that the score belongs to.
            language_pair: By default the target's. It must be given if there are several to choose from.

        Returns:
            The counts of what was added, superseded and unchanged, and any warnings.
        """
        check_score(target, score)
        with changing(self) as change:
            sentences = SentenceWriter(change)
            number, target_id = sentences.pair(source, target)
            pair = sentences.pair_name(language_pair, number) or None
            sentences.give_score(target_id, score, change.spellings.judge(judge), campaign, pair)
        return change.counts

    def set_verdicts(
        self,
        source: str,
        target: str,
        verdicts: Mapping[int, Verdict | None],
        *,
        judge: str | None = None,
        campaign: str = "",
        language_pair: str | None = None,
    ) -> Changes:
        """Set a judge's verdicts on how a target carries its source's information items.

        Args:
            source: The source sentence.
            target: Its translation, which is added if need be.
            verdicts: By an item's position from 0: "ok", "miss", "syn", "mean", "oth", or None to withdraw.
            judge: The judge's name.
            campaign: The campaign that the verdicts belong to.
            language_pair: By default the target's. It must be given if there are several to choose from.

        Returns:
            The counts of what was added, superseded and unchanged, and any warnings.
        """
        with changing(self) as change:
            sentences = SentenceWriter(change)
            number, target_id = sentences.pair(source, target)
            items, judge = sentences.items(number), change.spellings.judge(judge)
            pair = sentences.pair_name(language_pair, number)
            sentences.add_to_pair(target_id, pair)
            for position, verdict in verdicts.items():
                self._check_item(number, position, len(items))
                sentences.give_verdict(target_id, items[position][0], verdict, judge, campaign, pair or None)
        return change.counts

    def set_items(self, number: int, items: Sequence[tuple[int | None, str]]) -> None:
        """Replace a source's information items. Verdicts follow their item, and vanish with a dropped one.

        Args:
            number: The source's number.
            items: The new list. Each is an item's present position, or None if it is new, and its text.
        """
        with changing(self) as change:
            self.entry(number)
            sentences = SentenceWriter(change)
            old_ids = [item for item, _ in sentences.items(number)]
            staying = [position for position, _ in items if position is not None]
            for position in staying:
                self._check_item(number, position, len(old_ids))
            if len(set(staying)) < len(staying):
                raise InputError("an item is listed twice. Give None as the position of a new one.")
            new_items = [(None if old is None else old_ids[old], sentence(text)) for old, text in items]
            sentences.set_items(number, new_items)

    def _check_item(self, number: int, position: int, count: int) -> None:
        if not 0 <= position < count:
            raise InputError(
                f"there is no item {position}: source {number} has {plural(count, 'item')}, numbered from 0."
                + advice(" See them with db items."),
                file=self.path,
            )

    # Removing

    def delete_sources(self, numbers: Iterable[int]) -> None:
        """Delete sources, with their targets, items, judgments, rankings and history.

        Args:
            numbers: The sources' numbers, which are not used again.
        """
        chosen = [int(number) for number in numbers]
        with deleting(self) as connection:
            cascade.drop_questions(connection, chosen)
            parameters = {"sources": json.dumps(chosen)}
            connection.execute(f"DELETE FROM rankings WHERE {RANKED_IN_SOURCES}", parameters)
            connection.execute(f"DELETE FROM sources WHERE number {IN_SOURCES}", parameters)

    def delete_targets(self, source: int, numbers: Iterable[int]) -> None:
        """Delete some of a source's targets, with their judgments, verdicts and history.

        Args:
            source: The source's number.
            numbers: The targets' numbers, which are not used again.
        """
        chosen = [int(number) for number in numbers]
        with deleting(self) as connection:
            next_number = max((target.number + 1 for target in self.entry(source).targets), default=0)
            cascade.drop_questions(connection, [source], chosen)
            update = "UPDATE sources SET least_target = max(least_target, ?) WHERE number = ?"
            connection.execute(update, (next_number, source))
            delete = "DELETE FROM targets WHERE source = ? AND number IN (SELECT value FROM json_each(?))"
            connection.execute(delete, (source, json.dumps(chosen)))

    def clear(self) -> None:
        """Delete everything, campaigns too. Numbers start from 0 again."""
        with deleting(self) as connection:
            cascade.warn_of(connection, "deleted too, with its judges' links")
            backups.empty(connection)

    def restore(self, other: "Database") -> None:
        """Replace all contents with those of another database. A link that was revoked stays dead.

        Args:
            other: An open database, such as a backup.
        """
        if os.path.samefile(self.path, other.path):
            raise InputError("a database cannot be restored from itself. Name a backup.", file=other.path)
        with querying(other) as backup:
            other.counts()  # so that damage to it is reported under its own name
            with deleting(self) as connection:
                backups.restore(connection, backup)


DatabaseLike = File | Database


def opened(database: DatabaseLike, *, create: bool = False) -> AbstractContextManager[Database]:
    """Open a database by its path for a `with` block. One that is open already stays open."""
    return nullcontext(database) if isinstance(database, Database) else Database(database, create=create)


def read_databases(paths: Iterable[str]) -> dict[str, Judgments]:
    """Return the current judgments of those of these files that are databases, by path."""
    judgments = {}
    for path in filter(is_sqlite, dict.fromkeys(paths)):
        with Database(path) as database:
            judgments[path] = database.judgments()
    return judgments


def copy_database(database: Database, path: Path, *, keep_links: bool) -> None:
    """Write the database as of one moment to a new or empty file, which only its owner can read.

    Without `keep_links`, no byte of the copy holds a link to this database: its judges get new ones, which
    work only where the copy itself is served. Give a path from `atomic_path(..., private=True)`, so that a
    failure, which is an `OSError`, leaves nothing behind.
    """
    with querying(database) as connection:
        if connection.in_transaction:  # SQLite would wait for ever.
            raise InputError("a transaction is under way. Copy the database after it.", file=database.path)
        backups.copy(connection, path, keep_links=keep_links)


def querying(database: Database) -> AbstractContextManager[sqlite3.Connection]:
    """Return a snapshot, for the store's own queries."""
    return database._file.snapshot()


def writing(database: Database) -> AbstractContextManager[sqlite3.Connection]:
    """Return a transaction, for the store's own statements."""
    return database._file.transaction()


@contextmanager
def changing(
    database: Database, resolve: Resolver | None = None, origins: RowOrigins | None = None
) -> Iterator[Change]:
    """Yield a transaction for judgments, whose changes are counted and keep what they supersede."""
    # A cursor that a traceback kept open would keep the file locked after it is closed.
    with writing(database) as connection, closing(connection.cursor()) as cursor:
        change = Change(cursor, resolve, database._file.spellings(connection), origins)
        yield change
        change.finish()


@contextmanager
def deleting(database: Database) -> Iterator[sqlite3.Connection]:
    """Yield a transaction that may remove sentences or names, whose spellings must then be read again."""
    with writing(database) as connection:
        yield connection
        database._file.forget_spellings()


def spellings_of(database: Database) -> Spellings:
    """Return the look-up of sentences and names in any spelling. Use it within a snapshot or transaction."""
    with querying(database) as connection:
        return database._file.spellings(connection)


def stored_pairs(database: Database) -> LanguagePairs:
    """Return the language pairs that have targets. Use them within a snapshot or transaction."""
    with querying(database) as connection:
        return database._file.language_pairs(connection)


def choose_sources(
    database: Database,
    sources: Iterable[str] | None,
    numbers: Iterable[int] | None,
    language_pair: str | None,
) -> tuple[list[int] | None, Sequence[str]]:
    """Return the source numbers that `Database.entries` reads, or None for all, and the pairs to omit."""
    chosen = None if numbers is None else [int(number) for number in numbers]
    if sources is not None:
        of_sources = database.numbers(sources=sources)
        chosen = of_sources if chosen is None else list(set(of_sources).intersection(chosen))
    if not language_pair:
        return chosen, []
    if chosen is None or len(chosen) != 1:
        return chosen, stored_pairs(database).others(language_pair)
    with querying(database) as connection:
        return chosen, languages.others_of_source(connection.execute, chosen[0], language_pair)
