"""Writing what EvalTrans knows: pairs of sentences, their scores, information items and verdicts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, cast

from textgauge.core.entries import PERFECT, Entry, Verdict, is_plain, key_of_sentence, sentence, sentence_key
from textgauge.core.errors import InputError, plural
from textgauge.store import languages
from textgauge.store.conflicts import Conflict, ConflictDetails
from textgauge.store.dimensions import declare
from textgauge.store.history import PAIR_JUDGMENTS, VERDICTS, Change, HistoryTable, SqlRow, quoted
from textgauge.store.scales import EVALTRANS, POINTS, whole_score
from textgauge.store.spellings import StoredText, are_keys

_SAME = 1e-9  # Scores that are closer than this differ only by rounding.
_RESPELT = "taken as the stored sentence that differs only in Unicode form or invisible characters."
_REMEMBERED = 50_000  # sources
_SCORES = f"""SELECT {languages.PAIR_OF_JUDGMENT}, {POINTS}, j.id,
        key IS NULL AND judge = '' AND campaign = '' AND j.language_pair = ?2 AND d.id = ?3
    FROM judgments j JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
    WHERE j.target = ?1 AND j.superseded IS NULL AND d.main AND d.best IS NOT NULL"""


class SentenceWriter:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._run = change.run
        self._sources: dict[str, StoredText] = {}
        self._next_target: dict[int, int] = {}
        # By source and then by key, the targets that are not spelt as their key.
        self._unusual_targets: dict[int, dict[str, StoredText]] = {}
        self._stored_names: dict[tuple[str, ...], str] = {}  # by the given language and a source's pairs
        self._last_source: tuple[int, list[str]] | None = None  # with its language pairs

    def source(self, text: str, *, exactly: bool = False) -> StoredText:
        """It is added if no spelling of it is stored, or with `exactly` if this one is not."""
        if not exactly and (source := self._sources.get(text)) is not None:
            return source
        if len(self._next_target) + len(self._sources) >= 2 * _REMEMBERED:
            for remembered in (self._sources, self._next_target, self._unusual_targets):
                remembered.clear()
        written = sentence(text)
        if alike := self._run("SELECT number, text FROM sources WHERE text = ?", (written,)).fetchone():
            source = StoredText(*alike)
        elif not exactly and (others := self.change.spellings.sources(written)):
            source = others[0]
            self.change.warn(_RESPELT, f"source {source.id} {quoted(written)}")
        else:
            last = self._run("SELECT seq FROM sqlite_sequence WHERE name = 'sources'").fetchone()
            source = StoredText(last[0] + 1 if last else 0, written)
            self._run("INSERT INTO sources (number, text) VALUES (?, ?)", source)
            self._next_target[source.id] = 0
            self.change.counts.sources += 1
        self._sources[text] = source
        return source

    def target(
        self,
        source: int,
        text: str,
        score: float | None = None,
        *,
        exactly: bool = False,
        is_usual: bool = False,
    ) -> tuple[StoredText, bool]:
        """The target, as for `source`, and whether it is new. The caller adds the judgment behind `score`.

        With `is_usual`, the caller knows that the sentence is its own key.
        """
        if source not in self._next_target:
            self._read_targets(source)
        written = sentence(text)
        key = written if is_usual else key_of_sentence(written)
        unusual = self._unusual_targets[source].get(key) if source in self._unusual_targets else None
        has_other_spellings = not exactly and (unusual or key != written)
        if has_other_spellings and (
            stored := self._spelt(source, written) or self._spelt(source, key) or unusual
        ):
            if stored.text != written:
                self.change.warn(_RESPELT, f"source {source}, target {quoted(written)}")
            return stored, False
        added = self._run(
            "INSERT OR IGNORE INTO targets (source, number, text, score) VALUES (?, ?, ?, ?)",
            (source, self._next_target[source], written, score),
        )
        if not (added.rowcount and added.lastrowid):
            return cast(StoredText, self._spelt(source, written)), False
        target = StoredText(added.lastrowid, written)
        self._next_target[source] += 1
        self.change.counts.targets += 1
        if key != written:
            self._unusual_targets.setdefault(source, {}).setdefault(key, target)
        return target, True

    def pair(self, source: str, target: str) -> tuple[int, int]:
        """The number of the source and the id of the target, which are added if need be."""
        if self.change.spellings.unusual_sources() and (stored := self.change.spellings.pair(source, target)):
            return stored[0].id, stored[1].id  # which may be under a twin of the source
        number = self.source(source).id
        return number, self.target(number, target)[0].id

    def _spelt(self, source: int, text: str) -> StoredText | None:
        query = "SELECT id, text FROM targets WHERE source = ? AND text = ?"
        row = self._run(query, (source, text)).fetchone()
        return row and StoredText(*row)

    def _read_targets(self, source: int) -> None:
        (self._next_target[source],) = self._run(
            """SELECT max(least_target, coalesce((SELECT max(number) + 1 FROM targets WHERE source = ?1), 0))
            FROM sources WHERE number = ?1""",
            (source,),
        ).fetchone()
        rows = self._run("SELECT id, text FROM targets WHERE source = ?", (source,)).fetchall()
        if not are_keys([text.encode() for _, text in rows]):
            keyed = ((sentence_key(row[1]), StoredText(*row)) for row in sorted(rows, reverse=True))
            self._unusual_targets[source] = {key: target for key, target in keyed if key != target.text}

    @cached_property
    def _dimension(self) -> int:
        if (dimension := declare(self.change, EVALTRANS.name, EVALTRANS, main=True)) is None:
            raise InputError(f"the database has another scale for '{EVALTRANS.name}'. Use another database.")
        return dimension

    def stored_name(self, language: str | None, source: int) -> str:
        """Return the name under which this source has a given pair or target language, or '' for none."""
        if not language:
            return ""
        given = (language, *self._pairs_of_source(source))
        if given not in self._stored_names:
            self._stored_names[given] = languages.name_to_store(self._run, language, given[1:])
        return self._stored_names[given]

    def _pairs_of_source(self, source: int) -> list[str]:
        if self._last_source is None or self._last_source[0] != source:
            self._last_source = source, languages.pairs_of_source(self._run, source)
        return self._last_source[1]

    def file_under(self, target: int, pair: str, *, is_new: bool = False) -> bool:
        """Note that the target is a translation in this language pair, and say whether that is news."""
        if not pair:
            return False
        query = "SELECT 1 FROM pairs_of_targets WHERE target = ? AND language_pair = ?"
        if not is_new and self._run(query, (target, pair)).fetchall():
            return False
        self._run("INSERT INTO target_pairs VALUES (?, ?)", (target, pair))
        self._last_source = None
        return True

    def implied_pair(self, ledger: HistoryTable, owner: SqlRow) -> str:
        """Return the language pair of a score or verdict that was given without. `owner` is its slot so far.

        It has none if it corrects one that has none, or if no pairs are there to be mixed.
        """
        target = owner[0]
        if self._run(ledger.current, (*owner, "")).fetchall():
            return ""
        if len(pairs := languages.pairs_of_target(self._run, target)) > 1:
            raise languages.needs_pair(self.place(target), pairs)
        if pairs:
            return pairs[0]
        query = """SELECT source, score IS NOT NULL OR verdicts != '' FROM targets WHERE id = ?"""
        source, is_judged = self._run(query, (target,)).fetchone()
        if not is_judged:
            self.refuse_shared(source)
        return ""

    def refuse_shared(self, source: int) -> None:
        """Refuse a new translation without a language pair if its source is in several."""
        if len(pairs := self._pairs_of_source(source)) > 1:
            (text,) = self._run("SELECT text FROM sources WHERE number = ?", (source,)).fetchone()
            raise languages.needs_pair(f"source {source} {quoted(text)}", pairs)

    @cached_property
    def has_language_pairs(self) -> bool:
        """Whether any target had one when this was first asked."""
        return bool(self._run("SELECT 1 FROM pairs_of_targets LIMIT 1").fetchall())

    def _pairless(self, ledger: HistoryTable, slot: SqlRow) -> list[SqlRow]:
        """The same judge's rows without a language pair, if the slot's pair is the only one of the target."""
        rows = self._run(ledger.dated, (*slot[:-1], "")).fetchall() if slot[-1] else []
        rows = [row for row in rows if row[-1] != self.change.now]
        return rows if rows and len(languages.pairs_of_target(self._run, slot[0])) == 1 else []

    def adopt(self, ledger: HistoryTable, slot: SqlRow) -> None:
        """Move into the slot what its judge said before the pair was known, or it would count twice."""
        if (rows := self._pairless(ledger, slot)) and not self._run(ledger.current, slot).fetchall():
            self._run(ledger.supersede, (self.change.now, *slot[:-1], ""))
            for row in rows:
                self._run(ledger.insert, (*slot, *row, None))

    def _withdraw_pairless(self, ledger: HistoryTable, slot: SqlRow) -> None:
        if self._pairless(ledger, slot):
            self.change.settle(ledger, (*slot[:-1], ""), [])

    def merge(
        self, entries: Iterable[Entry], judge: str, campaign: str, pair_of: Callable[[Entry], str | None]
    ) -> None:
        for entry in entries:
            language = pair_of(entry)
            source = self.source(entry.source).id
            items = self.merge_items(source, entry.items) if entry.items else []
            is_usual = is_plain("\n".join([target.text for target in entry.targets]).encode())
            pair = (
                None if language is None and self.has_language_pairs else self.stored_name(language, source)
            )
            for _, text, given, verdicts in entry.targets:
                score = None if given is None else float(given)  # SQLite keeps NumPy's integers as bytes.
                _check(text, score, verdicts, len(items))
                (target, _), is_new = self.target(source, text, score, is_usual=is_usual)
                is_new_in_pair = self.file_under(target, pair, is_new=is_new) if pair else False
                if score is not None and is_new:
                    if pair is None:
                        self.refuse_shared(source)
                    slot = (target, None, self._dimension, judge, campaign, pair or "")
                    self.change.settle(PAIR_JUDGMENTS, slot, [(score, "")], is_empty=True)
                elif score is not None:
                    owner = (target, None, self._dimension, judge, campaign)
                    slot = (*owner, self.implied_pair(PAIR_JUDGMENTS, owner) if pair is None else pair)
                    if is_new_in_pair:
                        self.adopt(PAIR_JUDGMENTS, slot)
                    self._merge_score(slot, score)
                if any(verdicts):
                    by = judge, campaign
                    self._merge_verdicts(target, items, verdicts, by, pair, is_new, is_new_in_pair)

    def _merge_score(self, slot: SqlRow, score: float) -> None:
        change, (target, _, dimension, judge, campaign, pair) = self.change, slot
        own = [
            row[0]
            for row in self._run(PAIR_JUDGMENTS.current, slot).fetchall()
            or self._pairless(PAIR_JUDGMENTS, slot)
        ]
        if score in own:
            change.counts.unchanged += 1
            return
        # A score that nobody signed claims to be the target's. A judge's disagrees only with that judge's.
        is_signed = bool(judge or campaign)
        scores = [] if is_signed else self._scores(target, pair, dimension)
        old = (own[-1] if own else None) if is_signed else fmean(row[1] for row in scores) if scores else None
        if old is not None and (abs(old - score) < _SAME or (not is_signed and score == whole_score(old))):
            change.counts.unchanged += 1
            return
        self.adopt(PAIR_JUDGMENTS, slot)
        if old is not None and change.resolve:
            scores = [] if is_signed else self._scores(target, pair, dimension)
            staying = [points for _, points, _, is_own in scores if not is_own]
            place = self.place(target, pair)
            known = self.circumstances(
                target,
                pair,
                judge,
                other_judgments=len(staying),
                mean_with_new=fmean([*staying, score]) if staying else None,
            )
            last = (
                max(row[2] for row in scores)
                if scores
                else self._run(PAIR_JUDGMENTS.last, slot).fetchone()[0]
            )
            if not change.takes(Conflict("score", place, f"{old:g}", f"{score:g}", known), "judgments", last):
                change.counts.kept += 1
                return
            if staying:
                change.warn(
                    "the new score joins other judges' or systems' judgments of this text, so the pair's "
                    "score is their mean.",
                    place,
                )
        change.settle(PAIR_JUDGMENTS, slot, [(score, "")])
        change.rescore(target)

    def _scores(self, target: int, pair: str, dimension: int) -> list[SqlRow]:
        """Each judgment in the target's score: its pair, points and id, and if it is the unsigned one."""
        return _in_pair(self._run(_SCORES, (target, pair, dimension)).fetchall(), pair)

    def _merge_verdicts(
        self,
        target: int,
        items: Sequence[int | None],
        verdicts: Sequence[Verdict | None],
        by: tuple[str, str],  # the judge and the campaign
        given_pair: str | None,
        is_new: bool,
        is_new_in_pair: bool,
    ) -> None:
        change = self.change
        for item, verdict in zip(items, verdicts, strict=False):
            if verdict is None:
                continue
            if item is None:
                change.counts.kept += 1
                continue
            owner = (target, item, *by)
            slot = (*owner, self.implied_pair(VERDICTS, owner) if given_pair is None else given_pair)
            if is_new_in_pair and not is_new:
                self.adopt(VERDICTS, slot)
            if is_new or not (rows := self._verdicts(target, item, slot[-1])):
                old, row = None, None
            else:
                signed = [row for row in rows if row[3:] == by] if any(by) else rows
                old, row = signed[-1][1:3] if signed else (None, None)
            if old == verdict:
                change.counts.unchanged += 1
            elif old and not change.takes(self.verdict_conflict(slot, old, verdict), "verdicts", row):
                change.counts.kept += 1
            else:
                self._set_verdict(slot, verdict, is_empty=is_new)
        self.show_verdicts(target)

    def verdict_conflict(self, slot: SqlRow, old: str, new: str) -> Conflict:
        target, item, judge, _, pair = slot
        (text,) = self._run("SELECT text FROM items WHERE id = ?", (item,)).fetchone()
        place = f"{self.place(target, pair)}, item {quoted(text)}"
        return Conflict("verdict", place, old, str(new), self.circumstances(target, pair, judge, item=text))

    def _set_verdict(self, slot: SqlRow, verdict: Verdict | None, *, is_empty: bool = False) -> None:
        """Always as the latest, even if it repeats this judge's last."""
        if not is_empty:
            self._withdraw_pairless(VERDICTS, slot)
            self.change.settle(VERDICTS, slot, [])
        self.change.settle(VERDICTS, slot, [(Verdict(verdict).value,)] if verdict else [], is_empty=True)

    def _verdicts(self, target: int, item: int, pair: str) -> list[SqlRow]:
        """The current ones that count in a pair, the latest last: pair, verdict, id, judge and campaign."""
        query = """SELECT language_pair, verdict, id, judge, campaign FROM verdicts
            WHERE target = ? AND item = ? AND superseded IS NULL ORDER BY made, id"""
        return _in_pair(self._run(query, (target, item)).fetchall(), pair)

    def show_verdicts(self, target: int) -> None:
        """Bring the target's own list up to date."""
        rows = self._run(
            """SELECT coalesce((SELECT verdict FROM verdicts WHERE target = t.id AND item = i.id
                AND superseded IS NULL ORDER BY made DESC, id DESC), '')
            FROM targets t JOIN items i USING (source) WHERE t.id = ? ORDER BY position""",
            (target,),
        ).fetchall()
        shown = ",".join([verdict for (verdict,) in rows]).rstrip(",")
        self._run("UPDATE targets SET verdicts = ? WHERE id = ?", (shown, target))

    def score(self, target: int, score: float | None, judge: str, campaign: str, pair: str | None) -> None:
        """Set this judge's score in a language pair, or with None in the one that is implied."""
        owner = (target, None, self._dimension, judge, campaign)
        slot = (*owner, self.implied_pair(PAIR_JUDGMENTS, owner) if pair is None else pair)
        self.file_under(target, slot[-1])
        self._withdraw_pairless(PAIR_JUDGMENTS, slot)
        self.change.settle(PAIR_JUDGMENTS, slot, [] if score is None else [(float(score), "")])
        self.change.rescore(target)

    def give_verdict(
        self, target: int, item: int, verdict: Verdict | None, judge: str, campaign: str, pair: str | None
    ) -> None:
        """Set this judge's verdict in a language pair, or with None in the one that is implied."""
        owner = (target, item, judge, campaign)
        slot = (*owner, self.implied_pair(VERDICTS, owner) if pair is None else pair)
        is_own = self._run(VERDICTS.current, slot).fetchall() == [(verdict,)]
        if is_own and self._verdicts(target, item, slot[-1])[-1][1] == verdict:
            self.change.counts.unchanged += 1
            return
        self.file_under(target, slot[-1])
        self._set_verdict(slot, verdict)
        self.show_verdicts(target)

    def items(self, source: int) -> list[tuple[int, str]]:
        return self._run(
            "SELECT id, text FROM items WHERE source = ? ORDER BY position", (source,)
        ).fetchall()

    def set_items(self, source: int, items: Sequence[tuple[int | None, str]]) -> list[int | None]:
        """Each is an id that stays, or None, and a text. Gives the ids."""
        old = self.items(source)
        for gone in {item for item, _ in old} - {item for item, _ in items}:
            self._run("DELETE FROM items WHERE id = ?", (gone,))
        ids = [
            self._run(
                """INSERT INTO items VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET position = ?3, text = ?4""",
                (item, source, position, text),
            ).lastrowid
            for position, (item, text) in enumerate(items)
        ]
        if old:
            query = "SELECT id FROM targets WHERE source = ? AND verdicts != ''"
            for (target,) in self._run(query, (source,)).fetchall():
                self.show_verdicts(target)
        return [item or added for (item, _), added in zip(items, ids, strict=True)]

    def merge_items(self, source: int, texts: Sequence[str]) -> list[int | None]:
        """The id of each, or None if it was refused."""
        old, new = self.items(source), [sentence(text) for text in texts]
        if [sentence_key(text) for _, text in old] == list(map(sentence_key, new)):
            return [item for item, _ in old]
        unmatched = {item: sentence_key(text) for item, text in old}
        ids: list[int | None] = []
        for key in map(sentence_key, new):
            ids.append(same := next((item for item, old_key in unmatched.items() if old_key == key), None))
            unmatched.pop(same or 0, None)
        if old:
            (text,) = self._run("SELECT text FROM sources WHERE number = ?", (source,)).fetchone()
            place = f"source {source} {quoted(text)}"
            versions = " | ".join(own for _, own in old), " | ".join(new)
            conflict = Conflict("items", place, *versions, ConflictDetails(source=text))
            if not self.change.takes(conflict, "items", source):
                self.change.warn(
                    "the information items differ, and the old ones were kept. Verdicts on new items with "
                    "another wording were left out.",
                    place,
                )
                return ids
            for position, (item, _) in enumerate(old[: len(new)]):
                if ids[position] is None and item in unmatched:
                    ids[position] = item  # reworded
            self.change.warn(
                "the information items were replaced. Earlier verdicts stay with a reworded item, where they "
                "may now mean something else, and vanish with a dropped one. Check them.",
                place,
            )
        self.change.origins.note("items", source)
        return self.set_items(source, list(zip(ids, new, strict=True)))

    def _texts(self, target: int) -> SqlRow:
        query = """SELECT s.number, s.text, t.number, t.text FROM targets t
            JOIN sources s ON s.number = t.source WHERE t.id = ?"""
        return cast(SqlRow, self._run(query, (target,)).fetchone())

    def place(self, target: int, pair: str = "") -> str:
        source, source_text, number, text = self._texts(target)
        in_pair = f", language pair {pair!r}" if pair else ""
        return f"source {source} {quoted(source_text)}, target {number} {quoted(text)}{in_pair}"

    def circumstances(self, target: int, pair: str, judge: str, **more: Any) -> ConflictDetails:
        source, source_text, number, text = self._texts(target)
        named = [f"{noun} {name!r}" for noun, name in (("language pair", pair), ("judge", judge)) if name]
        subject = ", ".join([f"source {source}", f"target {number}", *named])
        return ConflictDetails(subject=subject, source=source_text, target=text, **more)


def _in_pair(rows: list[SqlRow], pair: str) -> list[SqlRow]:
    """The rows that count in this language pair, or in none. Each begins with its own."""
    named = sorted({row[0] for row in rows} - {"", pair})
    left_out = languages.others([*named, pair], pair) if pair and named else named
    return [row for row in rows if row[0] not in left_out]


def check_score(text: str, score: float | None) -> None:
    if score is not None and not 0 <= score <= PERFECT:
        raise InputError(f"the score of {quoted(text)} is {score:g}. Give one from 0 to 10.")


def _check(text: str, score: float | None, verdicts: Sequence[Verdict | None], items: int) -> None:
    check_score(text, score)
    if any(verdicts[items:]):
        raise InputError(
            f"{quoted(text)} has {plural(len(verdicts), 'verdict')}, but its source has "
            f"{plural(items, 'information item')}. Define an item for each verdict."
        )
