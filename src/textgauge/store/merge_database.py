"""Merging one database into another, with its history."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError
from textgauge.core.judgments import JudgedText, Ranking, Span
from textgauge.core.key import Key
from textgauge.store.conflicts import Conflict
from textgauge.store.dimensions import SCALE_COLUMNS, declare, former_dimension, scale_of
from textgauge.store.history import (
    KEYED_JUDGMENTS,
    PAIR_JUDGMENTS,
    RANKINGS,
    SAMPLES,
    VERDICTS,
    Change,
    HistoryTable,
    SqlRow,
)
from textgauge.store.judgments import WITHDRAWN, JudgmentWriter, as_json, ranking_conflict, source_of_segment
from textgauge.store.reading import KEYS_WITH_TEXTS, key_of, labels
from textgauge.store.respelling import StoredNames
from textgauge.store.spellings import Spellings

Explain = Callable[[Sequence[SqlRow], Sequence[SqlRow]], Conflict]  # of the new and the old contents

_JUDGMENTS = "SELECT dimension, judge, campaign, language_pair, value, spans, made, superseded FROM judgments"
_JUDGES = "SELECT judge FROM judgments UNION SELECT judge FROM rankings UNION SELECT judge FROM verdicts"
_RANKED_SYSTEMS = "SELECT DISTINCT test_set, language_pair, value FROM rankings, json_each(systems)"
_TYPES = {"sources.text": "text", "targets.text": "text", "items.text": "text", "judgments.value": "real"}


def check_types(other: sqlite3.Connection, file: str) -> None:
    """SQLite lets any program put anything in any column."""
    for column, kind in _TYPES.items():
        query = f"SELECT rowid FROM {column.partition('.')[0]} WHERE typeof({column}) != ? LIMIT 1"
        for (row,) in other.execute(query, (kind,)).fetchall():
            message = f"{column} has a value of the wrong type in row {row}. Correct it, or use a backup."
            raise InputError(message, file=file)


class Merger:
    def __init__(self, change: Change, other: sqlite3.Connection) -> None:
        self._change, self._read = change, other.execute
        self._recorder = JudgmentWriter(change)
        self._pairs = self._recorder.pairs
        self._dimensions: dict[int, tuple[int | None, str]] = {}
        self._other = other
        self._former_dimensions: set[int] = set()  # theirs
        self._tables_with_history = {
            table
            for table in ("judgments", "rankings", "verdicts")
            if change.run(f"SELECT 1 FROM {table} WHERE superseded IS NOT NULL LIMIT 1").fetchall()
        }
        systems = self._read("SELECT DISTINCT test_set, language_pair, system FROM keys").fetchall()
        systems += self._read(_RANKED_SYSTEMS).fetchall()
        judges = [judge for (judge,) in self._read(_JUDGES)]
        self._names = StoredNames(change.spellings, systems, judges, keep_twins=True)

    def merge(self) -> None:
        self._merge_dimensions()
        self._merge_labels()
        twins = Spellings(self._other).twin_sources()
        for number, text in self._read("SELECT number, text FROM sources ORDER BY number"):
            self._merge_source(number, text, is_twin=number in twins)
        self._merge_keys()
        rankings = self._read(
            """SELECT segment, language_pair, judge, systems, test_set, campaign, entries, made, superseded
            FROM rankings ORDER BY 1, 2, 3, 4, 5, 6, id"""
        )
        for slot, rows in groupby(map(self._respelt_ranking, rankings), lambda row: row[:6]):
            self._merge_slot(
                RANKINGS, slot, [row[6:] for row in rows], partial(ranking_conflict, self._change, slot)
            )
        self._merge_samples()
        for name, made in self._read("SELECT name, made FROM campaigns ORDER BY id"):
            if not self._change.run(
                "SELECT 1 FROM campaigns WHERE (name, made) = (?, ?)", (name, made)
            ).fetchall():
                self._refuse_namesake(name)
                self._change.warn(
                    "its judgments were merged, but its tasks and links stay in the other database.",
                    f"campaign '{name}'",
                )
        for row in self._read("SELECT name, value FROM properties"):
            self._change.run("INSERT OR IGNORE INTO properties VALUES (?, ?)", row)

    def _merge_labels(self) -> None:
        for column in ("document", "domain"):
            theirs = labels(self._other, column)
            keys = {self._names.key(key): key for key in theirs}

            def source_of(ours: Key, keys: dict[Key, Key] = keys) -> str | None:
                return source_of_segment(self._read, keys[ours])

            respelt = {ours: theirs[key] for ours, key in keys.items()}
            self._recorder.label(column, respelt, source_of if column == "document" else None)

    def _respelt_ranking(self, row: SqlRow) -> SqlRow:
        if self._names.are_unchanged:
            return row
        segment, pair, judge, _, test_set, campaign, ranks, *times = row
        key, entries, judge = self._names.ranking(Ranking(Key(test_set, pair), json.loads(ranks), judge))
        systems = as_json(sorted(system for _, group in entries for system in group))
        return segment, pair, judge, systems, key.test_set, campaign, as_json(entries), *times

    def _refuse_namesake(self, name: str) -> None:
        """A campaign's results are the judgments under its name."""
        if self._change.run("SELECT 1 FROM campaigns WHERE name = ?", (name,)).fetchall():
            raise InputError(
                f"each database has its own campaign '{name}', and their judgments would be mixed. Merge "
                "both into a new database."
            )

    def _merge_dimensions(self) -> None:
        query = f"SELECT id, name, main, length, superseded, {SCALE_COLUMNS} FROM dimensions ORDER BY id"
        for theirs, name, main, length, superseded, *columns in self._read(query).fetchall():
            scale = scale_of(tuple(columns))
            query = "SELECT min(value), max(value) FROM judgments WHERE dimension = ? AND superseded IS NULL"
            extremes = self._read(query, (theirs,)).fetchone()
            if extremes[0] is None:
                ours: int | None = former_dimension(self._change, name, scale, superseded or self._change.now)
            else:
                ours = declare(self._change, name, scale, main=main, length=length, extremes=extremes)
            self._dimensions[theirs] = ours, name
            if superseded is not None:
                self._former_dimensions.add(theirs)

    def _merge_source(self, number: int, text: str, *, is_twin: bool) -> None:
        """Spellings of one sentence that the other holds apart stay apart, or they would be in conflict."""
        source = self._pairs.source(text, exactly=is_twin).id
        theirs = self._read(
            "SELECT id, text FROM items WHERE source = ? ORDER BY position", (number,)
        ).fetchall()
        ours = self._pairs.merge_items(source, [text for _, text in theirs]) if theirs else []
        items = dict(zip((item for item, _ in theirs), ours, strict=True))
        query = "SELECT id, text FROM targets WHERE source = ? ORDER BY number"
        targets = [(own, text, sentence_key(text)) for own, text in self._read(query, (number,))]
        spellings = Counter(key for *_, key in targets)
        pairs: dict[int, list[str]] = defaultdict(list)
        query = "SELECT id, language_pair FROM targets JOIN target_pairs ON target = id WHERE source = ?"
        for own, pair in self._read(query, (number,)):
            pairs[own].append(pair)
        for own, text, key in targets:
            (target, _), _ = self._pairs.target(source, text, exactly=spellings[key] > 1)
            for pair in pairs.get(own, ()):
                self._change.run("INSERT OR IGNORE INTO target_pairs VALUES (?, ?)", (target, pair))
            rows = self._read(f"{_JUDGMENTS} WHERE target = ? AND key IS NULL ORDER BY id", (own,))
            self._merge_judgments(PAIR_JUDGMENTS, (target, None), target, rows)
            if items:
                self._merge_verdicts(own, target, items)

    def _merge_verdicts(self, theirs: int, target: int, items: dict[int, int | None]) -> None:
        query = """SELECT item, judge, campaign, language_pair, verdict, made, superseded FROM verdicts
            WHERE target = ? ORDER BY id"""
        for (own, judge, campaign, pair), rows in _by_slot(self._read(query, (theirs,))).items():
            if (item := items[own]) is None:
                self._change.counts.kept += sum(row[-1] is None for row in rows)
            else:
                slot = (target, item, self._names.judge(judge), campaign, pair)
                self._merge_slot(VERDICTS, slot, rows, partial(self._verdict_conflict, slot))
        self._pairs.show_verdicts(target)

    def _verdict_conflict(self, slot: SqlRow, new: Sequence[SqlRow], old: Sequence[SqlRow]) -> Conflict:
        return self._pairs.verdict_conflict(slot, *(rows[0][0] if rows else WITHDRAWN for rows in (old, new)))

    def _merge_keys(self) -> None:
        for own, *name, source, output, superseded in self._read(f"{KEYS_WITH_TEXTS} ORDER BY k.id"):
            key = self._names.key(key_of(*name))
            text = None if source is None else JudgedText(source, output)
            rows = self._read(f"{_JUDGMENTS} WHERE key = ? ORDER BY id", (own,)).fetchall()
            if superseded is not None:
                bound = self._recorder.former_key(tuple(part or "" for part in key), text, superseded)
            elif found := self._recorder.bind(key, text, has_spans=any(row[5] for row in rows)):
                bound = found
            else:
                self._change.counts.kept += sum(row[-1] is None for row in rows)
                continue
            if bound.forms:
                spans = ([Span(*span) for span in json.loads(row[5] or "[]")] for row in rows)
                rows = [(*row[:5], bound.spans(own), *row[6:]) for row, own in zip(rows, spans, strict=True)]
            self._merge_judgments(
                KEYED_JUDGMENTS, bound[:2], bound.target, rows, is_former=superseded is not None
            )

    def _merge_judgments(
        self,
        ledger: HistoryTable,
        owner: SqlRow,
        target: int | None,
        rows: Iterable[SqlRow],
        *,
        is_former: bool = False,
    ) -> None:
        for (theirs, judge, campaign, pair), own in _by_slot(rows).items():
            dimension, name = self._dimensions[theirs]
            if dimension is None:
                self._change.counts.kept += sum(row[-1] is None for row in own)
                continue
            slot = (
                *owner,
                dimension,
                self._names.judge(judge),
                campaign,
                *[pair] * (ledger is PAIR_JUDGMENTS),
            )
            explain = partial(self._recorder.value_conflict, ledger, slot, name)
            # What went with its text or its scale was not withdrawn, and has a conflict of that kind.
            was_retired = is_former or theirs in self._former_dimensions
            self._merge_slot(ledger, slot, own, None if was_retired else explain)
            self._change.rescore(target)

    def _merge_samples(self) -> None:
        change = self._change
        rows = self._read("SELECT name, data, made, superseded FROM samples ORDER BY name, id")
        for slot, group in groupby(rows, lambda row: row[:1]):
            own = [row[1:] for row in group]
            old = change.run(SAMPLES.current, slot).fetchall()
            if old and old != [row[:1] for row in own if row[-1] is None]:
                change.warn(
                    "both have a sample of this name. The other one is kept as history.", f"'{slot[0]}'"
                )
                own = [(data, made, superseded or change.now) for data, made, superseded in own]
            self._merge_slot(SAMPLES, slot, own, None)

    def _merge_slot(
        self, ledger: HistoryTable, slot: SqlRow, rows: Sequence[SqlRow], explain: Explain | None
    ) -> None:
        """Each row is a content, and when it was made and superseded."""
        change = self._change
        current, past = [row for row in rows if row[-1] is None], [row for row in rows if row[-1] is not None]
        if explain and not current:
            self._withdraw(ledger, slot, max(row[-1] for row in past), explain)
        elif explain and self._stays_withdrawn(ledger, slot, current, explain):
            change.counts.kept += len(current)
            current = []
        if past:
            known = Counter(change.run(ledger.all, slot).fetchall())
            for row in past:
                known[row[:-1]] -= 1
                if known[row[:-1]] < 0:
                    change.run(ledger.insert, (*slot, *row))
        if current:
            new = [row[:-2] for row in current]
            conflict = partial(explain, new) if explain else None
            change.settle(ledger, slot, new, conflict, times=[row[-2] for row in current])

    def _withdraw(self, ledger: HistoryTable, slot: SqlRow, when: float, explain: Explain) -> None:
        """The other withdrew what we still hold, unless ours was made since."""
        change = self._change
        old = change.run(ledger.dated, slot).fetchall()
        if not old or max(row[-1] for row in old) > when:
            return
        if change.takes_in_slot(explain([], [row[:-1] for row in old]), ledger, slot):
            change.counts.superseded += change.run(ledger.supersede, (when, *slot)).rowcount
        else:
            change.counts.kept += 1

    def _stays_withdrawn(
        self, ledger: HistoryTable, slot: SqlRow, current: Sequence[SqlRow], explain: Explain
    ) -> bool:
        """Whether we withdrew what the other still holds after it was made, and the withdrawal wins."""
        change = self._change
        if ledger.table not in self._tables_with_history:
            return False
        withdrawn = change.run(ledger.last, slot).fetchone()[1]
        if withdrawn is None or withdrawn < max(row[-2] for row in current):
            return False
        if change.run(ledger.current, slot).fetchall():
            return False
        return not change.takes_in_slot(explain([row[:-2] for row in current], []), ledger, slot)


def _by_slot(rows: Iterable[SqlRow]) -> dict[SqlRow, list[SqlRow]]:
    slots: dict[SqlRow, list[SqlRow]] = defaultdict(list)
    for row in rows:
        slots[row[:4]].append(row[4:])
    return slots
