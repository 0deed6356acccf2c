"""The database of human judgments.

The class has only what users may call. What our workflows need besides is functions, here and in the
modules beside this one.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Self

from textgauge.core.arguments import File
from textgauge.core.entries import Columns, Entry, Verdict, sentence
from textgauge.core.errors import InputError, advice, plural
from textgauge.core.judgments import Judgments
from textgauge.store import backups, languages, reading
from textgauge.store.campaigns import cascade
from textgauge.store.conflicts import Changes, Resolver, RowOrigins
from textgauge.store.connection import DatabaseFile
from textgauge.store.history import Change
from textgauge.store.judgments import JudgmentWriter
from textgauge.store.languages import LanguagePairs
from textgauge.store.reading import DatabaseCounts, Event
from textgauge.store.sentences import SentenceWriter, check_score
from textgauge.store.spellings import Spellings

_FEW_SOURCES = 100  # For so many, it is quicker to look up their language pairs than to gather all.


class Database:
    """One SQLite file. Use it in a `with` statement, and from one thread at a time.

    Each method that changes it is one transaction. If the block fails before anything was written to a
    file that it created, the file is removed.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self._file = DatabaseFile(path, create=create)
        self.path = self._file.name
        self._known_pairs: tuple[object, LanguagePairs] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._file.close(failed=error is not None)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the changes within into one. Other writers wait until it ends; readers do not."""
        with self._file.transaction():
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let all reading within see one state of the database."""
        with self._file.snapshot():
            yield

    def entries(
        self,
        *,
        sources: Iterable[str] | None = None,
        numbers: Iterable[int] | None = None,
        language_pair: str | None = None,
    ) -> Iterator[Entry]:
        """By number. A source is found in any spelling, and unknown ones are skipped.

        Given both `sources` and `numbers`, a source must be in both.

        With a language pair, or a target language, the targets, scores and verdicts are those of that pair
        and those that name none. Without, all targets are there, each with its latest verdicts, but one that
        scores differently in several pairs has no score.
        """
        with self._file.snapshot() as connection:
            chosen, left_out = self._chosen(connection, sources, numbers, language_pair)
            listed = reading.entries(connection, chosen, left_out)
            is_few = chosen is not None and len(chosen) < _FEW_SOURCES
            if language_pair is None and (is_few or len(self._pairs(connection).names) > 1):
                listed = (reading.unmixed(connection, entry) for entry in listed)
            yield from listed

    def _chosen(
        self,
        connection: sqlite3.Connection,
        sources: Iterable[str] | None,
        numbers: Iterable[int] | None,
        language_pair: str | None,
    ) -> tuple[list[int] | None, Sequence[str]]:
        """The sources' numbers, or None for all, and the language pairs to leave out."""
        if sources is not None:
            found = self._source_numbers(connection, sources)
            numbers = found if numbers is None else found.intersection(numbers)
        chosen = None if numbers is None else [int(n) for n in numbers]
        if not language_pair:
            return chosen, []
        if chosen is None or len(chosen) != 1:
            return chosen, self._pairs(connection).others(language_pair)
        pairs = languages.pairs_by_target(connection.execute, chosen[0])
        return chosen, languages.others(sorted(set().union(*pairs.values())), language_pair)

    def _source_numbers(self, connection: sqlite3.Connection, sources: Iterable[str]) -> set[int]:
        if isinstance(sources, str):
            raise InputError("give the sources as a list, even if there is only one.")
        return self._file.spellings(connection).source_numbers(sources)

    def _pairs(self, connection: sqlite3.Connection) -> LanguagePairs:
        if connection.in_transaction:  # A rollback would not show in the state.
            return LanguagePairs(connection)
        state = connection, connection.total_changes, connection.execute("PRAGMA data_version").fetchall()
        if self._known_pairs is None or self._known_pairs[0] != state:
            self._known_pairs = state, LanguagePairs(connection)
        return self._known_pairs[1]

    def entry(self, number: int, *, language_pair: str | None = None) -> Entry:
        if not (found := list(self.entries(numbers=[number], language_pair=language_pair))):
            remedy = advice(" See the numbers with db list.")
            raise InputError(f"there is no source {number}.{remedy}", file=self.path)
        return found[0]

    def numbers(self, *, sources: Iterable[str] | None = None) -> list[int]:
        """Those of all sources, or of the known ones among these, in order."""
        with self._file.snapshot() as connection:
            if sources is not None:
                return sorted(self._source_numbers(connection, sources))
            return [number for (number,) in connection.execute("SELECT number FROM sources ORDER BY number")]

    def judgments(self, *, sources: Iterable[str] | None = None, campaign: str | None = None) -> Judgments:
        """The current ones, on their own scales. Those of a mere pair have a key such as system 'target 2',
        segment '7', after the numbers of the target and the source.
        """
        with self._file.snapshot() as connection:
            numbers = None if sources is None else self._source_numbers(connection, sources)
            return reading.judgments(connection, numbers, campaign)

    def history(self, *, numbers: Iterable[int] | None = None) -> Iterator[Event]:
        """Every judgment, ranking and verdict, or those of these sources. The oldest comes first."""
        with self._file.snapshot() as connection:
            yield from reading.history(connection, None if numbers is None else [int(n) for n in numbers])

    def counts(self) -> DatabaseCounts:
        with self._file.snapshot() as connection:
            return reading.counts(connection)

    @property
    def version_id(self) -> str | None:
        """EvalTrans's free text about the version of the data."""
        with self._file.snapshot() as connection:
            found = connection.execute("SELECT value FROM properties WHERE name = 'version_id'").fetchall()
            return str(found[0][0]) if found else None

    @version_id.setter
    def version_id(self, text: str | None) -> None:
        with self._file.transaction() as connection:
            connection.execute("DELETE FROM properties WHERE name = 'version_id'")
            if text is not None:
                connection.execute("INSERT INTO properties VALUES ('version_id', ?)", (text,))

    def add_pairs(self, pairs: Iterable[tuple[str, str]], *, language_pair: str | None = None) -> int:
        """Add (source, target) pairs without a judgment, and say how many were new."""
        with changing(self) as change:
            writer = SentenceWriter(change)
            for source, target in pairs:
                number, row = writer.pair(source, target)
                writer.file_under(row, writer.stored_name(language_pair, number))
        return change.counts.targets

    def record(self, judgments: Judgments, *, campaign: str = "") -> Changes:
        """Add judgments by key. New values supersede old ones, and another text for a key or another scale
        for a dimension is an error.
        """
        with changing(self) as change:
            JudgmentWriter(change).record(judgments, campaign)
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
        """This judge's score from 0 to 10 for a pair, which is added if need be. None withdraws it.

        The language pair is by default the target's. It must be given if there are several to choose from.
        """
        check_score(target, score)
        with changing(self) as change:
            pairs = SentenceWriter(change)
            number, row = pairs.pair(source, target)
            pair = pairs.stored_name(language_pair, number) or None
            pairs.score(row, score, change.spellings.judge(judge), campaign, pair)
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
        """This judge's verdicts, by the position of the item. None withdraws one.

        The language pair is as for `set_score`.
        """
        with changing(self) as change:
            pairs = SentenceWriter(change)
            number, row = pairs.pair(source, target)
            items, judge = pairs.items(number), change.spellings.judge(judge)
            pair = pairs.stored_name(language_pair, number) or None
            pairs.file_under(row, pair or "")
            for position, verdict in verdicts.items():
                self._check_item(number, position, len(items))
                pairs.give_verdict(row, items[position][0], verdict, judge, campaign, pair)
        return change.counts

    def set_items(self, number: int, items: Sequence[tuple[int | None, str]]) -> None:
        """A source's new list of items, each as its present position (None if it is new) and its text.

        Verdicts follow their item, and vanish with one that is left out.
        """
        with changing(self) as change:
            self.entry(number)
            pairs = SentenceWriter(change)
            old = pairs.items(number)
            staying = [position for position, _ in items if position is not None]
            for position in staying:
                self._check_item(number, position, len(old))
            if len(set(staying)) < len(staying):
                raise InputError("an item is listed twice. Give None as the position of a new one.")
            pairs.set_items(
                number, [(None if at is None else old[at][0], sentence(text)) for at, text in items]
            )

    def _check_item(self, number: int, position: int, count: int) -> None:
        if not 0 <= position < count:
            raise InputError(
                f"there is no item {position}: source {number} has {plural(count, 'item')}, numbered from 0."
                + advice(" See them with db items."),
                file=self.path,
            )

    def delete_sources(self, numbers: Iterable[int]) -> None:
        """With their targets, items, judgments, rankings and history. The numbers are not used again."""
        chosen = [int(number) for number in numbers]
        with self._file.transaction() as connection:
            self._file.forget_spellings()
            cascade.drop_questions(connection, chosen)
            given = {"sources": json.dumps(chosen)}
            connection.execute(f"DELETE FROM rankings WHERE {reading.RANKED_IN_SOURCES}", given)
            connection.execute(
                "DELETE FROM sources WHERE number IN (SELECT value FROM json_each(:sources))", given
            )

    def delete_targets(self, source: int, numbers: Iterable[int]) -> None:
        """With their judgments, verdicts and history. The numbers are not used again."""
        chosen = [int(number) for number in numbers]
        with self._file.transaction() as connection:
            least = max((target.number + 1 for target in self.entry(source).targets), default=0)
            self._file.forget_spellings()
            cascade.drop_questions(connection, [source], chosen)
            update = "UPDATE sources SET least_target = max(least_target, ?) WHERE number = ?"
            connection.execute(update, (least, source))
            connection.execute(
                "DELETE FROM targets WHERE source = ? AND number IN (SELECT value FROM json_each(?))",
                (source, json.dumps(chosen)),
            )

    def clear(self) -> None:
        """Remove everything, campaigns too. Numbers start from 0 again."""
        with self._file.transaction() as connection:
            cascade.warn_of(connection, "deleted too, with its judges' links")
            backups.empty(connection)
            self._file.forget_spellings()

    def restore(self, other: "Database") -> None:
        """Hold exactly what the other holds, such as a backup. A link that was revoked stays dead."""
        if os.path.samefile(self.path, other.path):
            raise InputError("a database cannot be restored from itself. Name a backup.", file=other.path)
        with other._file.snapshot() as theirs:
            other.counts()  # so that damage to it is reported under its own name
            with self._file.transaction() as connection:
                backups.restore(connection, theirs)
                self._file.forget_spellings()


def entry_columns(
    database: Database,
    *,
    sources: Iterable[str] | None = None,
    numbers: Iterable[int] | None = None,
    language_pair: str | None = None,
) -> Iterator[Columns]:
    """What `Database.entries` gives, in another shape, and with all spellings of a sentence as one."""
    with querying(database) as connection:
        chosen, other_pairs = database._chosen(connection, sources, numbers, language_pair)
        yield from reading.columns(connection, database._file.spellings(connection), chosen, other_pairs)


def entries_by_pair(
    database: Database, numbers: Iterable[int] | None = None, language_pair: str | None = None
) -> Iterator[tuple[str, Entry]]:
    """Yield each source once for each of its language pairs, and then under '' its targets that are in none.

    A source that is only in other pairs than the one chosen is skipped.
    """
    with querying(database) as connection:
        chosen = None if numbers is None else [int(number) for number in numbers]
        has_pairs = chosen is not None or bool(database._pairs(connection).names)
        for entry in reading.entries(connection, chosen):
            yield from (
                reading.by_pair(connection, entry, language_pair or None) if has_pairs else [("", entry)]
            )


def pooled_entries(database: Database, numbers: Iterable[int] | None = None) -> Iterator[Entry]:
    """Yield entries that tell what is judged at all. Their scores mix language pairs, so never show them."""
    with querying(database) as connection:
        yield from reading.entries(connection, numbers)


def pairs_of(database: Database, source: int, target: int | None = None) -> list[str]:
    """Return the language pairs of a source, or of one of its targets."""
    with querying(database) as connection:
        if target is None:
            return languages.pairs_of_source(connection.execute, source)
        return languages.distinct(languages.pairs_by_target(connection.execute, source).get(target, ()))


def spellings_of(database: Database) -> Spellings:
    """For use within a snapshot or a transaction."""
    with querying(database) as connection:
        return database._file.spellings(connection)


def distinct_sources(database: Database) -> list[int]:
    """The numbers of all sources, with only the first of those that spell one sentence."""
    with database.snapshot():
        twins = spellings_of(database).twin_sources()
        return [number for number in database.numbers() if number not in twins or twins[number][0] == number]


def find_pair(database: Database, source: str, target: str) -> tuple[int, int] | None:
    """The numbers of a source and its target, in any spelling, if they are stored."""
    with querying(database) as connection:
        if (stored := spellings_of(database).pair(source, target)) is None:
            return None
        query = "SELECT source, number FROM targets WHERE id = ?"
        ((source_number, target_number),) = connection.execute(query, (stored[1].id,)).fetchall()
        return source_number, target_number


def querying(database: Database) -> AbstractContextManager[sqlite3.Connection]:
    """A snapshot, for the store's own queries."""
    return database._file.snapshot()


def writing(database: Database) -> AbstractContextManager[sqlite3.Connection]:
    """A transaction, for the store's own statements."""
    return database._file.transaction()


@contextmanager
def changing(
    database: Database, resolve: Resolver | None = None, origins: RowOrigins | None = None
) -> Iterator[Change]:
    """A transaction for judgments, whose changes are counted and keep what they supersede."""
    # A cursor that a traceback kept open would keep the file locked after it is closed.
    with writing(database) as connection, closing(connection.cursor()) as cursor:
        change = Change(cursor, resolve, database._file.spellings(connection), origins)
        yield change
        change.finish()


def judgment_campaigns(database: Database) -> list[str]:
    """Parallel to the values of `judgments()`, if both are read in one snapshot."""
    with querying(database) as connection:
        return reading.judgment_campaigns(connection)


def language_names(database: Database) -> list[str]:
    with querying(database) as connection:
        return database._pairs(connection).names


def check_known_language(database: Database, language: str | None) -> None:
    """Refuse a choice that would leave no judgment."""
    with querying(database) as connection:
        if language:
            database._pairs(connection).check_known(language, database.path)


def check_language(database: Database, language: str | None, *, may_be_new: bool = False) -> None:
    """Refuse a choice for `entries` that would pool language pairs, or leave no judgment."""
    with querying(database) as connection:
        database._pairs(connection).check(language, database.path, may_be_new=may_be_new)


DatabaseLike = File | Database


def opened(database: DatabaseLike, *, create: bool = False) -> AbstractContextManager[Database]:
    """The caller's own database stays open."""
    return nullcontext(database) if isinstance(database, Database) else Database(database, create=create)
