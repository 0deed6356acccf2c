"""Writing judgments that belong to keys: values, spans, rankings, and the texts and labels of the keys."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from textgauge.model.entries import sentence
from textgauge.model.errors import InputError
from textgauge.model.judgments import JudgedText, Judgment, Judgments, Ranking, Scale
from textgauge.model.key import Key
from textgauge.store.campaign_upkeep import refuse_new_text
from textgauge.store.conflicts import Conflict
from textgauge.store.dimensions import declare, takes_new
from textgauge.store.ledger import OF_KEY, OF_PAIR, RANKINGS, Change, Row
from textgauge.store.pairs import Pairs
from textgauge.store.scales import EVALTRANS, describe_scale, negation_advice

_NAMED = "test_set = ? AND language_pair = ? AND system = ? AND segment = ?"
FIND_KEY = f"""SELECT k.id, target, coalesce(exact_source, s.text), coalesce(exact_output, t.text)
    FROM keys k LEFT JOIN targets t ON t.id = target LEFT JOIN sources s ON s.number = t.source
    WHERE {_NAMED} AND superseded IS NULL"""
_ADD = "INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
_STANDS_FOR_PAIR = re.compile(r"target \d+")

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Bound(NamedTuple):
    key: int | None  # None where the pair of sentences is the key
    target: int | None
    is_new: bool


def describe_key(key: Key, judge: str | None = None) -> str:
    names = ("test set", "language pair", "system", "segment", "judge")
    return ", ".join(f"{name} {part!r}" for name, part in zip(names, (*key, judge), strict=True) if part)


def value_conflict(place: str, new: Sequence[Row], old: Sequence[Row]) -> Conflict:
    """Spans are shown only where the values do not tell the two apart."""
    same = sorted(value for value, _ in old) == sorted(value for value, _ in new)
    old_text, new_text = (
        ", ".join(f"{value:.15g}" + f" with the spans {spans or '[]'}" * same for value, spans in rows)
        for rows in (old, new)
    )
    return Conflict("score", place, old_text, new_text)


def ranking_text(entries: str) -> str:
    """A stored ranking as people read it: `1. a+b, 2. c`."""
    return ", ".join(f"{rank}. {'+'.join(systems)}" for rank, systems in json.loads(entries))


def ranking_conflict(slot: Row, new: Sequence[Row], old: Sequence[Row]) -> Conflict:
    segment, pair, judge, _, test_set, _ = slot
    old_text, new_text = ("; ".join(ranking_text(entries) for (entries,) in rows) for rows in (old, new))
    place = describe_key(Key(test_set, pair, None, segment), judge)
    return Conflict("score", f"ranking of {place}", old_text, new_text)


class Recorder:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.pairs = Pairs(change)
        self._run = change.run
        self._source_sentence = lru_cache(maxsize=1 << 16)(sentence)

    def record(self, judgments: Judgments, campaign: str) -> None:
        by_key: dict[Key, list[Judgment]] = defaultdict(list)
        for judgment in judgments.values:
            if not math.isnan(judgment.value):
                by_key[judgment.key].append(judgment)
        dimensions = self._declare(judgments)
        for key, own in by_key.items():
            self._record_key(key, judgments.texts.get(key), own, dimensions, campaign)
        for key, text in judgments.texts.items():
            if key not in by_key:
                self.bind(key, text)
        self._record_rankings(judgments.rankings, campaign)
        self.label("document", judgments.documents)
        self.label("domain", judgments.domains)

    def _declare(self, judgments: Judgments) -> dict[str, int | None]:
        values: dict[str, list[float]] = defaultdict(list)
        for judgment in judgments.values:
            if not math.isnan(judgment.value):
                values[judgment.dimension].append(judgment.value)
        ids = {}
        for name in sorted(values, key=[*judgments.scales, *values].index):
            scale = judgments.scales.get(name, Scale(name))
            extremes = min(values[name]), max(values[name])
            for value in extremes:
                if not scale.low <= value <= scale.high or math.isinf(value):
                    key = next(j.key for j in judgments.values if (j.dimension, j.value) == (name, value))
                    raise InputError(
                        f"{describe_key(key)}: {value:g} is not on the scale {describe_scale(scale)}. "
                        + (negation_advice(scale, value) or "Correct the value or the scale.")
                    )
            main = name in judgments.main_dimensions or not judgments.main_dimensions
            ids[name] = declare(
                self.change, name, scale, main=main, length=judgments.length, extremes=extremes
            )
        return ids

    def _record_key(
        self,
        key: Key,
        text: JudgedText | None,
        judgments: Sequence[Judgment],
        dimensions: Mapping[str, int | None],
        campaign: str,
    ) -> None:
        change = self.change
        if text and judgments[0].dimension == EVALTRANS.name and _stands_for_pair(key, judgments):
            bound: Bound | None = Bound(None, self._pair(text)[0], False)
        else:
            bound = self.bind(key, text, has_spans=any(judgment.spans for judgment in judgments))
        slots: dict[tuple[str, str], list[Row]] = {}
        for _, value, name, judge, spans in judgments:
            slots.setdefault((name, judge or ""), []).append((float(value), as_json(spans) if spans else ""))
        for (name, judge), rows in slots.items():
            if bound is None or dimensions[name] is None:
                change.counts.kept += len(rows)
                continue
            ledger, owner = (OF_KEY, bound[:2]) if bound.key else (OF_PAIR, (bound.target, None))
            slot = (*owner, dimensions[name], judge, campaign)
            earlier, rows = (rows[:-1], rows[-1:]) if judge else ([], rows)
            conflict = None if bound.is_new else partial(_conflict, key, name, judge, rows)
            if change.settle(ledger, slot, rows, conflict, is_empty=bound.is_new):
                for row in earlier:
                    self._run(ledger.insert, (*slot, *row, change.now, change.now))
                change.counts.judgments += len(earlier)
                change.counts.superseded += len(earlier)
                change.rescore(bound.target)

    def _pair(self, text: JudgedText) -> Row:
        """The target's id, and each text as written if that is not the sentence."""
        source, output = self._source_sentence(text.source), sentence(text.output)
        target, _ = self.pairs.target(self.pairs.source(source), output)
        return (
            target,
            None if source == text.source else text.source,
            None if output == text.output else text.output,
        )

    def bind(self, key: Key, text: JudgedText | None, *, has_spans: bool = False) -> Bound | None:
        """The key's row, or None if the database keeps another text for it."""
        if not key.system and not key.segment:
            raise InputError("a judgment has neither a system nor a segment. Give it at least one of them.")
        name = (key[0] or "", key[1] or "", key[2] or "", key[3] or "")
        if found := self._run(FIND_KEY, name).fetchone():
            row, target, *old = found
            if text is None or tuple(old) == text:
                return Bound(row, target, False)
            if target is None:
                return self._give_text(row, text)
            if list(map(sentence, old)) == list(map(sentence, text)):
                # Other white space matters only to spans.
                query = "SELECT 1 FROM judgments WHERE key = ? AND spans != ''"
                if not has_spans:
                    return Bound(row, target, False)
                if not self._run(query, (row,)).fetchall():
                    return self._give_text(row, text)
            shown = (old[1], text.output) if old[0] == text.source else map(" => ".join, (old, text))
            if not takes_new(self.change, Conflict("text", describe_key(key), *shown)):
                return None
            self._retire(row, target, describe_key(key))
        pair = self._pair(text) if text else (None, None, None)
        return Bound(self._run(_ADD, (*name, *pair, None)).lastrowid, pair[0], True)

    def former_key(self, name: Row, text: JudgedText | None, superseded: float) -> Bound:
        """A row under which the history of this key and text can be kept."""
        pair = self._pair(text) if text else (None, None, None)
        query = f"""SELECT id FROM keys WHERE {_NAMED} AND (+target, exact_source, exact_output) IS (?, ?, ?)
            AND superseded """
        found = self._run(f"{query} IS NOT NULL UNION ALL {query} IS NULL", (*name, *pair) * 2).fetchone()
        return Bound(
            found[0] if found else self._run(_ADD, (*name, *pair, superseded)).lastrowid, pair[0], False
        )

    def _give_text(self, row: int, text: JudgedText) -> Bound:
        pair = self._pair(text)
        self._run(
            "UPDATE keys SET (target, exact_source, exact_output) = (?, ?, ?) WHERE id = ?", (*pair, row)
        )
        self._run("UPDATE judgments SET target = ? WHERE key = ?", (pair[0], row))
        self.change.rescore(pair[0])
        return Bound(row, pair[0], False)

    def _retire(self, row: int, target: int, place: str) -> None:
        now = self.change.now
        refuse_new_text(self.change, row, place)
        self._run("UPDATE keys SET superseded = ? WHERE id = ?", (now, row))
        update = "UPDATE judgments SET superseded = ? WHERE key = ? AND superseded IS NULL"
        self.change.counts.superseded += self._run(update, (now, row)).rowcount
        self.change.counts.superseded += self._run(
            """UPDATE rankings AS r SET superseded = ? WHERE superseded IS NULL AND id IN (
                SELECT r.id FROM keys k JOIN rankings r USING (segment, language_pair, test_set)
                WHERE k.id = ? AND k.system IN (SELECT value FROM json_each(r.systems)))""",
            (now, row),
        ).rowcount
        self.change.rescore(target)
        self.change.warn("the text was replaced, so the judgments of the old text are now history.", place)

    def _record_rankings(self, rankings: Sequence[Ranking], campaign: str) -> None:
        # A judge may rank several sets of systems for one segment, and is shown some twice to test agreement.
        slots: dict[Row, list[Row]] = defaultdict(list)
        for key, entries, judge in rankings:
            systems = as_json(sorted(system for _, group in entries for system in group))
            slot = (
                key.segment or "",
                key.language_pair or "",
                judge or "",
                systems,
                key.test_set or "",
                campaign,
            )
            slots[slot].append((as_json(entries),))
        for slot, rows in slots.items():
            self.change.settle(RANKINGS, slot, rows, partial(ranking_conflict, slot, rows))

    def label(self, column: str, labels: Mapping[Key, str]) -> None:
        for key, label in labels.items():
            name = (key.test_set or "", key.language_pair or "", key.segment or "")
            query = f"SELECT {column} FROM segments WHERE (test_set, language_pair, segment) = (?, ?, ?)"
            (old,) = self._run(query, name).fetchone() or (None,)
            if old is None:
                self._run(
                    f"""INSERT INTO segments (test_set, language_pair, segment, {column}) VALUES (?, ?, ?, ?)
                    ON CONFLICT (test_set, language_pair, segment) DO UPDATE SET {column} = ?4""",
                    (*name, label),
                )
            elif old != label:
                self.change.warn(
                    f"the database has another {column} for this segment, and keeps it. If these are two "
                    "test sets, their judgments are now mixed: give each its own test_set or database.",
                    describe_key(key),
                )


def _conflict(key: Key, dimension: str, judge: str, new: Sequence[Row], old: Sequence[Row]) -> Conflict:
    return value_conflict(f"{describe_key(key, judge)}, dimension '{dimension}'", new, old)


def _stands_for_pair(key: Key, judgments: Sequence[Judgment]) -> bool:
    """Whether `Database.judgments` made this key up."""
    plain = all(judgment.dimension == EVALTRANS.name and not judgment.spans for judgment in judgments)
    return plain and not key.test_set and bool(_STANDS_FOR_PAIR.fullmatch(key.system or ""))
