"""What an import asks when it disagrees with the database, and what it reports afterwards."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from textgauge.core.annotations import Span
from textgauge.core.errors import WarningRecord

WITHDRAWN = "withdrawn"  # A conflict shows this in place of a value.


class ValueWithSpans(NamedTuple):
    """One side of a conflict between judgments that have error spans."""

    value: float
    spans: Sequence[Span]


@dataclass(frozen=True, kw_only=True)
class ConflictDetails:
    """What someone needs to see to answer a conflict."""

    subject: str = ""  # whose judgment it is, and of what, without the texts
    source: str | None = None
    target: str | None = None  # Both are exactly as any spans count them.
    item: str | None = None
    old_ratings: Sequence[ValueWithSpans] = ()  # if either side has spans, as is the next
    new_ratings: Sequence[ValueWithSpans] = ()
    # A score that nobody signed joins those of the judges. These are their number, and the mean with it.
    other_judgments: int = 0
    mean_with_new: float | None = None
    old_file: str | None = None  # None if the old one was in the database before the import
    new_file: str | None = None


@dataclass(frozen=True)
class Conflict:
    """Something that an import gives otherwise than the database, or than an earlier file of the import.

    Args:
        kind: What differs: "score", "verdict", "items", "text", "scale" or "document".
        place: One line that says whose it is, such as a key and a judge.
        old: The version that the database has, as text.
        new: The version that the import brings, as text.
    """

    kind: Literal["score", "verdict", "items", "text", "scale", "document"]
    place: str
    old: str
    new: str
    _details: ConflictDetails = field(default=ConflictDetails(), compare=False, repr=False)


def conflict_details(conflict: Conflict) -> ConflictDetails:
    """Return the texts and files behind a conflict, which its public members leave out."""
    return conflict._details


# Returns True to take the new version. An exception rolls the whole change back.
Resolver = Callable[[Conflict], bool]


@dataclass
class Changes:
    """What a change did to a database.

    Args:
        sources: The number of sources that were added.
        targets: The number of targets that were added.
        judgments: The number of judgments that were added.
        rankings: The number of rankings that were added.
        verdicts: The number of verdicts that were added.
        superseded: The number of judgments, rankings and verdicts that became history.
        kept: The number of those that were left out, because the old version won a conflict.
        unchanged: The number of those that the database had already.
        warnings: What the user should know about the change.
    """

    sources: int = 0
    targets: int = 0
    judgments: int = 0
    rankings: int = 0
    verdicts: int = 0
    superseded: int = 0
    kept: int = 0
    unchanged: int = 0
    warnings: list[WarningRecord] = field(default_factory=list)


class RowOrigins:
    """Which file of an import wrote a row, so that a conflict can say where its old version came from."""

    _TABLES = ("judgments", "verdicts", "rankings", "keys", "dimensions")

    def __init__(self) -> None:
        self.file: str | None = None  # that is being read
        self._last_ids: list[tuple[str, dict[str, int]]] = []  # of each table, before each file
        self._updated: dict[str, dict[Hashable, str | None]] = defaultdict(dict)  # by table and row

    def begin(self, file: str, connection: sqlite3.Connection) -> None:
        """Ascribe the rows that are written from now on to this file."""
        self.file = file
        last_ids = {
            table: connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchall()[0][0]
            for table in self._TABLES
        }
        self._last_ids.append((file, last_ids))

    def note(self, table: str, row: Hashable) -> None:
        """Remember a write that gives the row no new id."""
        self._updated[table][row] = self.file

    def file_of(self, table: str, row: Hashable) -> str | None:
        """Return the file that wrote a row, or None if the database had it before the import."""
        if row in self._updated[table] or table not in self._TABLES or not isinstance(row, int):
            return self._updated[table].get(row)
        return next((file for file, last_ids in reversed(self._last_ids) if row > last_ids[table]), None)


def quoted(text: str) -> str:
    """Return the start of a sentence in quotes, for a message."""
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
