"""What an import asks when it disagrees with the database, and what it reports afterwards."""

import sqlite3
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from textgauge.core.judgments import Span


class ValueWithSpans(NamedTuple):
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
    kind: Literal["score", "verdict", "items", "text", "scale", "document"]
    place: str  # one line
    old: str
    new: str
    _circumstances: ConflictDetails = field(default=ConflictDetails(), compare=False, repr=False)


def conflict_details(conflict: Conflict) -> ConflictDetails:
    return conflict._circumstances


class RowOrigins:
    """Tells what the files of an import have written from what the database held before it."""

    _TABLES = ("judgments", "verdicts", "rankings", "keys", "dimensions")

    def __init__(self) -> None:
        self.file: str | None = None  # that is being read
        self._last_ids: list[tuple[str, dict[str, int]]] = []  # before each file
        self._noted: dict[Hashable, str | None] = {}

    def begin(self, file: str, connection: sqlite3.Connection) -> None:
        self.file = file
        last_ids = {
            table: connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchall()[0][0]
            for table in self._TABLES
        }
        self._last_ids.append((file, last_ids))

    def note(self, table: str, row: Hashable) -> None:
        """Remember a write that gives the row no new id."""
        self._noted[table, row] = self.file

    def file_of(self, table: str, row: Hashable) -> str | None:
        if (table, row) in self._noted or table not in self._TABLES or not isinstance(row, int):
            return self._noted.get((table, row))
        return next((file for file, last_ids in reversed(self._last_ids) if row > last_ids[table]), None)


# True takes the new one. An exception rolls the whole change back.
Resolver = Callable[[Conflict], bool]


@dataclass
class Changes:
    sources: int = 0  # added, as are the next four
    targets: int = 0
    judgments: int = 0
    rankings: int = 0
    verdicts: int = 0
    superseded: int = 0  # judgments, rankings and verdicts that became history
    kept: int = 0  # those that were offered and left out, because the old one won a conflict
    unchanged: int = 0  # those that were offered and already there
    warnings: list[str] = field(default_factory=list)
