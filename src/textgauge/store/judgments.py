"""Writing judgments that belong to keys: values, spans, rankings, and the texts and labels of the keys."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, advice
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Ranking, Scale, Span
from textgauge.core.key import Key
from textgauge.core.normalization import normalized
from textgauge.store.campaigns.cascade import refuse_new_text
from textgauge.store.conflicts import Conflict, ConflictDetails, ValueWithSpans
from textgauge.store.dimensions import declare, takes_new
from textgauge.store.history import KEYED_JUDGMENTS, PAIR_JUDGMENTS, RANKINGS, Change, HistoryTable, SqlRow
from textgauge.store.reading import KEYS_WITH_TEXTS, key_of
from textgauge.store.respelling import respelt
from textgauge.store.scales import EVALTRANS, describe_scale, negation_advice
from textgauge.store.sentences import SentenceWriter
from textgauge.store.spellings import moved_span

_NAMED = "test_set = ? AND language_pair = ? AND system = ? AND segment = ?"
FIND_KEY = f"""SELECT k.id, target, coalesce(exact_source, s.text), coalesce(exact_output, t.text)
    FROM keys k LEFT JOIN targets t ON t.id = target LEFT JOIN sources s ON s.number = t.source
    WHERE {_NAMED} AND superseded IS NULL"""
_ADD = "INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
_SOURCE_OF_SEGMENT = """SELECT s.text FROM keys
    JOIN targets t ON t.id = target JOIN sources s ON s.number = t.source
    WHERE (test_set, language_pair, segment) = (?, ?, ?) AND superseded IS NULL LIMIT 1"""

WITHDRAWN = "withdrawn"  # in place of a value

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Bound(NamedTuple):
    key: int | None  # None where the pair of sentences is the key
    target: int | None
    is_new: bool
    # The given texts and the key's, where spans must move from one Unicode form to another.
    forms: tuple[JudgedText, JudgedText] | None = None

    def spans(self, spans: Sequence[Span]) -> str:
        """The spans as they are stored."""
        if self.forms:
            sources, outputs = zip(*self.forms, strict=True)
            spans = [moved_span(span, *(sources if span.in_source else outputs)) for span in spans]
        return as_json(spans) if spans else ""


def describe_key(key: Key, judge: str | None = None) -> str:
    names = ("test set", "language pair", "system", "segment", "judge")
    return ", ".join(f"{name} {part!r}" for name, part in zip(names, (*key, judge), strict=True) if part)


def value_conflict(
    place: str, known: ConflictDetails, new: Sequence[SqlRow], old: Sequence[SqlRow]
) -> Conflict:
    """Spans are spelt out only where the values do not tell the two apart."""
    are_equal = sorted(value for value, _ in old) == sorted(value for value, _ in new)
    old_ratings, new_ratings = (
        [ValueWithSpans(value, [Span(*span) for span in json.loads(spans or "[]")]) for value, spans in rows]
        for rows in (old, new)
    )
    old_text, new_text = (
        ", ".join(f"{value:.15g}" + f" with {_spans_text(spans)}" * are_equal for value, spans in ratings)
        for ratings in (old_ratings, new_ratings)
    )
    if any(spans for _, spans in (*old, *new)):
        known = replace(known, old_ratings=old_ratings, new_ratings=new_ratings)
    return Conflict("score", place, old_text or WITHDRAWN, new_text or WITHDRAWN, known)


def _spans_text(spans: Sequence[Span]) -> str:
    described = []
    for span in spans:
        position = "" if span.start is None else f"at {span.start}-{span.end}"
        words = (span.severity, span.category, position, "in the source" * span.in_source)
        described.append(" ".join(filter(None, words)))
    return f"the spans [{'; '.join(described)}]" if spans else "no spans"


def ranking_text(entries: str) -> str:
    """A stored ranking as people read it: `1. a+b, 2. c`."""
    return ", ".join(f"{rank}. {'+'.join(systems)}" for rank, systems in json.loads(entries))


def ranking_conflict(change: Change, slot: SqlRow, new: Sequence[SqlRow], old: Sequence[SqlRow]) -> Conflict:
    segment, pair, judge, _, test_set, _ = slot
    old_text, new_text = ("; ".join(ranking_text(entries) for (entries,) in rows) for rows in (old, new))
    key = Key(test_set, pair, None, segment)
    place, known = (
        f"ranking of {describe_key(key, judge)}",
        ConflictDetails(source=source_of_segment(change.run, key)),
    )
    return Conflict("score", place, old_text or WITHDRAWN, new_text or WITHDRAWN, known)


class JudgmentWriter:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.pairs = SentenceWriter(change)
        self._run = change.run

    def record(
        self, judgments: Judgments, campaign: str, *, keep_twins: bool = False, names_pairs: bool = False
    ) -> None:
        """`keep_twins` is for names that a reader has found to be distinct, however alike they are.

        With `names_pairs`, the judgments' file names language pairs, so where one is missing there is none.
        """
        judgments = respelt(judgments, self.change, keep_twins=keep_twins)
        sources = cache(
            lambda: {key._replace(system=None): text.source for key, text in judgments.texts.items()}
        )
        self.label("document", judgments.documents, lambda segment: sources().get(segment))
        self.label("domain", judgments.domains)
        by_key: dict[Key, list[Judgment]] = defaultdict(list)
        for judgment in judgments.values:
            if not math.isnan(judgment.value):
                by_key[judgment.key].append(judgment)
        dimensions = self._declare(judgments)
        names_pairs = names_pairs or any(key.language_pair for key in by_key)
        implies_pairs = bool(judgments.texts) and not names_pairs and self.pairs.has_language_pairs
        for key, own in by_key.items():
            if (text := judgments.texts.get(key)) and key in judgments.text_pairs and _fits_pair(key, own):
                bound: Bound | None = Bound(None, self.pairs.pair(*text)[1], False)
            else:
                bound = self.bind(key, text, has_spans=any(judgment.spans for judgment in own))
                if implies_pairs and text and bound and bound.is_new:
                    self.pairs.refuse_shared(self.pairs.source(text.source).id)
            pair = None if implies_pairs else key.language_pair or ""
            self._record_key(key, bound, own, dimensions, campaign, pair)
        for key, text in judgments.texts.items():
            if key not in by_key:
                self.bind(key, text)
        self._record_rankings(judgments.rankings, campaign)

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
        bound: Bound | None,
        judgments: Sequence[Judgment],
        dimensions: Mapping[str, int | None],
        campaign: str,
        pair: str | None,  # for judgments without a key. None takes the one that is implied.
    ) -> None:
        change = self.change
        slots: dict[tuple[str, str], list[SqlRow]] = {}
        for _, value, name, judge, spans in judgments:
            row = (float(value), bound.spans(spans) if bound and spans else "")
            slots.setdefault((name, judge or ""), []).append(row)
        for (name, judge), rows in slots.items():
            if bound is None or dimensions[name] is None:
                change.counts.kept += len(rows)
                continue
            ledger, owner = (
                (KEYED_JUDGMENTS, bound[:2]) if bound.key else (PAIR_JUDGMENTS, (bound.target, None))
            )
            slot = (*owner, dimensions[name], judge, campaign)
            if not bound.key:
                slot = self._keyless_slot(slot, pair)
            earlier, rows = (rows[:-1], rows[-1:]) if judge else ([], rows)
            conflict = None if bound.is_new else partial(self.value_conflict, ledger, slot, name, rows)
            if change.settle(ledger, slot, rows, conflict, is_empty=bound.is_new):
                for row in earlier:
                    self._run(ledger.insert, (*slot, *row, change.now, change.now))
                change.counts.judgments += len(earlier)
                change.counts.superseded += len(earlier)
                change.rescore(bound.target)

    def _keyless_slot(self, owner: SqlRow, pair: str | None) -> SqlRow:
        slot = (*owner, self.pairs.implied_pair(PAIR_JUDGMENTS, owner) if pair is None else pair)
        self.pairs.file_under(owner[0], slot[-1])
        self.pairs.adopt(PAIR_JUDGMENTS, slot)
        return slot

    def value_conflict(
        self, ledger: HistoryTable, slot: SqlRow, dimension: str, new: Sequence[SqlRow], old: Sequence[SqlRow]
    ) -> Conflict:
        judge, of_dimension = slot[3], f", dimension '{dimension}'"
        if ledger is PAIR_JUDGMENTS:
            place = f"{self.pairs.place(slot[0], slot[-1])}{f', judge {judge!r}' * bool(judge)}{of_dimension}"
            return value_conflict(place, self.pairs.circumstances(slot[0], slot[-1], judge), new, old)
        _, *name, source, output, _ = self._run(f"{KEYS_WITH_TEXTS} WHERE k.id = ?", slot[:1]).fetchone()
        place = describe_key(key_of(*name), judge) + of_dimension
        return value_conflict(place, ConflictDetails(subject=place, source=source, target=output), new, old)

    def _pair(self, text: JudgedText) -> SqlRow:
        """The target's id, and each text as written if it is stored otherwise."""
        source = self.pairs.source(text.source)
        target, _ = self.pairs.target(source.id, text.output)
        return (
            target.id,
            None if source.text == text.source else text.source,
            None if target.text == text.output else text.output,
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
            if list(map(sentence_key, old)) == list(map(sentence_key, text)):
                # Another spelling matters only to spans.
                if not has_spans:
                    return Bound(row, target, False)
                if not self._run("SELECT 1 FROM judgments WHERE key = ? AND spans != ''", (row,)).fetchall():
                    update = "UPDATE keys SET (exact_source, exact_output) = (?, ?) WHERE id = ?"
                    self._run(update, (*text, row))
                    return Bound(row, target, False)
                if list(map(normalized, old)) == list(map(normalized, text)):
                    return Bound(row, target, False, (text, JudgedText(*old)))
            shown = (old[1], text.output) if old[0] == text.source else map(" => ".join, (old, text))
            known = ConflictDetails(
                subject=describe_key(key), source=old[0] if old[0] == text.source else None
            )
            old_text, new_text = shown
            conflict = Conflict("text", describe_key(key), old_text, new_text, known)
            if not takes_new(self.change, conflict, "keys", row):
                return None
            self._retire(row, target, describe_key(key))
        pair = self._pair(text) if text else (None, None, None)
        return Bound(self._run(_ADD, (*name, *pair, None)).lastrowid, pair[0], True)

    def former_key(self, name: SqlRow, text: JudgedText | None, superseded: float) -> Bound:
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
        self.change.origins.note("keys", row)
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
        slots: dict[SqlRow, list[SqlRow]] = defaultdict(list)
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
            self.change.settle(RANKINGS, slot, rows, partial(ranking_conflict, self.change, slot, rows))

    def label(
        self, column: str, labels: Mapping[Key, str], source_of: Callable[[Key], str | None] | None = None
    ) -> None:
        """Given `source_of`, another label is a conflict, unless the source shows that the segment is one."""
        for key, label in labels.items():
            name = (key.test_set or "", key.language_pair or "", key.segment or "")
            query = f"SELECT {column} FROM segments WHERE (test_set, language_pair, segment) = (?, ?, ?)"
            (old,) = self._run(query, name).fetchone() or (None,)
            if old is not None and (old == label or sentence_key(old) == sentence_key(label)):
                continue
            if old is not None and (source_of is None or self._has_source(key, source_of(key))):
                message = f"the database has another {column} for this segment, and keeps it."
                self.change.warn(message, describe_key(key))
                continue
            if old is None or takes_new(self.change, _document_conflict(key, old, label), column, name):
                self.change.origins.note(column, name)
                self._run(
                    f"""INSERT INTO segments (test_set, language_pair, segment, {column}) VALUES (?, ?, ?, ?)
                    ON CONFLICT (test_set, language_pair, segment) DO UPDATE SET {column} = ?4""",
                    (*name, label),
                )

    def _has_source(self, key: Key, source: str | None) -> bool:
        stored = source_of_segment(self._run, key)
        return stored is not None and source is not None and sentence_key(stored) == sentence_key(source)


def source_of_segment(run: Callable[[str, SqlRow], sqlite3.Cursor], key: Key) -> str | None:
    rows = run(
        _SOURCE_OF_SEGMENT, (key.test_set or "", key.language_pair or "", key.segment or "")
    ).fetchall()
    return str(rows[0][0]) if rows else None


def _document_conflict(key: Key, old: str, new: str) -> Conflict:
    remedy = advice("another test set needs --test-set", page="another test set needs a name of its own")
    return Conflict("document", f"{describe_key(key)} ({remedy})", old, new)


def _fits_pair(key: Key, judgments: Sequence[Judgment]) -> bool:
    """Whether a pair of sentences can hold these judgments without a key."""
    return not key.test_set and all(each.dimension == EVALTRANS.name and not each.spans for each in judgments)
