"""The one rule for all that keeps a history: new rows supersede the current ones in the same slot."""

import sqlite3
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from textgauge.store.conflicts import Changes, Conflict, Resolver, RowOrigins, conflict_details
from textgauge.store.scales import POINTS
from textgauge.store.spellings import Spellings

SqlRow = tuple[Any, ...]

_RESCORE = f"""UPDATE targets SET score = (
    SELECT avg({POINTS}) FROM judgments j JOIN dimensions d ON d.id = j.dimension
    WHERE j.target = targets.id AND j.superseded IS NULL AND d.main AND d.best IS NOT NULL)"""
_BATCH = 4096


class HistoryTable:
    """A table's statements. A row is its slot, its content, and when it was made and superseded."""

    def __init__(self, table: str, slot: str, content: str, *, where: str = "") -> None:
        self.table = table
        # Only the first column is to be looked up in an index, and + says so.
        first, *others = slot.split(", ")
        where = where or " AND ".join([f"{first} = ?", *(f"+{column} IS ?" for column in others)])
        marks = "?, " * (len(others) + content.count(",") + 3)
        self.insert = f"INSERT INTO {table} ({slot}, {content}, made, superseded) VALUES ({marks}?)"
        self.current = f"SELECT {content} FROM {table} WHERE {where} AND superseded IS NULL ORDER BY id"
        self.all = f"SELECT {content}, made FROM {table} WHERE {where}"
        self.dated = f"SELECT {content}, made FROM {table} WHERE {where} AND superseded IS NULL ORDER BY id"
        self.last = f"SELECT max(id), max(superseded) FROM {table} WHERE {where}"
        self.supersede = f"UPDATE {table} SET superseded = ? WHERE {where} AND superseded IS NULL"


KEYED_JUDGMENTS = HistoryTable("judgments", "key, target, dimension, judge, campaign", "value, spans")
PAIR_JUDGMENTS = HistoryTable(
    "judgments", "target, key, dimension, judge, campaign, language_pair", "value, spans"
)
VERDICTS = HistoryTable("verdicts", "target, item, judge, campaign, language_pair", "verdict")
RANKINGS = HistoryTable(
    "rankings",
    "segment, language_pair, judge, systems, test_set, campaign",
    "entries",
    where="segment = ? AND language_pair = ? AND judge = ? AND systems = ? AND test_set = ? AND campaign = ?",
)
SAMPLES = HistoryTable("samples", "name", "data")


class Change:
    """One change under way, within a transaction. `finish` brings the pairs' scores up to date."""

    def __init__(
        self,
        cursor: sqlite3.Cursor,
        resolve: Resolver | None,
        spellings: Spellings,
        origins: RowOrigins | None = None,
    ) -> None:
        self.resolve = resolve
        self.origins = origins or RowOrigins()
        self.spellings = spellings
        self.now = time.time()
        self.counts = Changes()
        self.run = cursor.execute  # whose rows must be fetched before the next call
        self._stale: set[int] = set()
        self._remarks: dict[str, list[str]] = {}

    def settle(
        self,
        ledger: HistoryTable,
        slot: SqlRow,
        contents: Sequence[SqlRow],
        conflict: Callable[[Sequence[SqlRow]], Conflict] | None = None,
        *,
        times: Sequence[float] = (),
        is_empty: bool = False,
    ) -> bool:
        """Make these the slot's current rows, and say whether that changed anything."""
        if not is_empty and (old := self.run(ledger.current, slot).fetchall()):
            if sorted(old) == sorted(contents):
                self.counts.unchanged += len(contents) * (ledger is not SAMPLES)
                return False
            if conflict and self.resolve and not self.takes_in_slot(conflict(old), ledger, slot):
                self.counts.kept += len(contents)
                return False
            self.run(ledger.supersede, (self.now, *slot))
            self.counts.superseded += len(old) * (ledger is not SAMPLES)
        for at, content in enumerate(contents):
            self.run(ledger.insert, (*slot, *content, times[at] if times else self.now, None))
        if ledger is not SAMPLES:
            vars(self.counts)[ledger.table] += len(contents)
        return bool(contents) or not is_empty

    def takes(self, conflict: Conflict, table: str, row: Hashable) -> bool:
        """Say whether the new one wins against this row. It does if there is nobody to ask."""
        if self.resolve is None:
            return True
        old_file, new_file = self.origins.file_of(table, row), self.origins.file
        known = replace(conflict_details(conflict), old_file=old_file, new_file=new_file)
        return self.resolve(replace(conflict, _circumstances=known))

    def takes_in_slot(self, conflict: Conflict, ledger: HistoryTable, slot: SqlRow) -> bool:
        return self.takes(conflict, ledger.table, self.run(ledger.last, slot).fetchone()[0])

    def rescore(self, target: int | None) -> None:
        if target is not None:
            if len(self._stale) >= _BATCH:
                self.flush()
            self._stale.add(target)

    def rescore_all(self) -> None:
        self.run(_RESCORE)

    def flush(self) -> None:
        if self._stale:
            self.run(f"{_RESCORE} WHERE id IN ({','.join(map(str, self._stale))})")
            self._stale.clear()

    def warn(self, message: str, place: str) -> None:
        """Said once, with the first place."""
        self._remarks.setdefault(message, []).append(place)

    def finish(self) -> Changes:
        self.flush()
        for message, (first, *others) in self._remarks.items():
            more = f" (and {len(others):,} more)" if others else ""
            self.counts.warnings.append(f"{first}{more}: {message}")
        return self.counts


def quoted(text: str) -> str:
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
