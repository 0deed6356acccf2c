"""Writing what EvalTrans knows: pairs of sentences, their scores, information items and verdicts."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

from textgauge.model.entries import PERFECT, Entry, Verdict, is_plain, key_of_sentence, sentence, sentence_key
from textgauge.model.errors import InputError, plural
from textgauge.store.conflicts import Conflict
from textgauge.store.dimensions import declare
from textgauge.store.ledger import OF_PAIR, VERDICTS, Change, quoted
from textgauge.store.scales import EVALTRANS, whole_score
from textgauge.store.spellings import Stored, are_keys

_SAME = 1e-9  # Scores that are closer than this differ only by rounding.
_RESPELT = "taken as the stored sentence that differs only in Unicode form or invisible characters."
_REMEMBERED = 50_000  # sources


class Pairs:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._run = change.run
        self._sources: dict[str, Stored] = {}
        self._next_target: dict[int, int] = {}
        # By source and then by key, the targets that are not spelt as their key.
        self._unusual_targets: dict[int, dict[str, Stored]] = {}

    def source(self, text: str, *, exactly: bool = False) -> Stored:
        """It is added if no spelling of it is stored, or with `exactly` if this one is not."""
        if not exactly and (source := self._sources.get(text)) is not None:
            return source
        if len(self._next_target) + len(self._sources) >= 2 * _REMEMBERED:
            for remembered in (self._sources, self._next_target, self._unusual_targets):
                remembered.clear()
        written = sentence(text)
        if alike := self._run("SELECT number, text FROM sources WHERE text = ?", (written,)).fetchone():
            source = Stored(*alike)
        elif not exactly and (others := self.change.spellings.sources(written)):
            source = others[0]
            self.change.warn(_RESPELT, f"source {source.id} {quoted(written)}")
        else:
            last = self._run("SELECT seq FROM sqlite_sequence WHERE name = 'sources'").fetchone()
            source = Stored(last[0] + 1 if last else 0, written)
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
    ) -> tuple[Stored, bool]:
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
            return cast(Stored, self._spelt(source, written)), False
        target = Stored(added.lastrowid, written)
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

    def _spelt(self, source: int, text: str) -> Stored | None:
        query = "SELECT id, text FROM targets WHERE source = ? AND text = ?"
        row = self._run(query, (source, text)).fetchone()
        return row and Stored(*row)

    def _read_targets(self, source: int) -> None:
        (self._next_target[source],) = self._run(
            """SELECT max(least_target, coalesce((SELECT max(number) + 1 FROM targets WHERE source = ?1), 0))
            FROM sources WHERE number = ?1""",
            (source,),
        ).fetchone()
        rows = self._run("SELECT id, text FROM targets WHERE source = ?", (source,)).fetchall()
        if not are_keys([text.encode() for _, text in rows]):
            keyed = ((sentence_key(row[1]), Stored(*row)) for row in sorted(rows, reverse=True))
            self._unusual_targets[source] = {key: target for key, target in keyed if key != target.text}

    @cached_property
    def _dimension(self) -> int:
        if (dimension := declare(self.change, EVALTRANS.name, EVALTRANS, main=True)) is None:
            raise InputError(f"the database has another scale for '{EVALTRANS.name}'. Use another database.")
        return dimension

    def merge(self, entries: Iterable[Entry], judge: str, campaign: str) -> None:
        for entry in entries:
            source = self.source(entry.source).id
            items = self.merge_items(source, entry.items) if entry.items else []
            is_usual = is_plain("\n".join([target.text for target in entry.targets]).encode())
            for _, text, given, verdicts in entry.targets:
                score = None if given is None else float(given)  # SQLite keeps NumPy's integers as bytes.
                _check(text, score, verdicts, len(items))
                (target, _), is_new = self.target(source, text, score, is_usual=is_usual)
                if score is not None and is_new:
                    slot = (target, None, self._dimension, judge, campaign)
                    self.change.settle(OF_PAIR, slot, [(score, "")], is_empty=True)
                elif score is not None:
                    self._merge_score(target, score, judge, campaign)
                if any(verdicts):
                    self._merge_verdicts(target, items, verdicts, judge, campaign, is_new)

    def _merge_score(self, target: int, score: float, judge: str, campaign: str) -> None:
        change, slot = self.change, (target, None, self._dimension, judge, campaign)
        if change.is_stale(target):
            change.flush()
        own = [value for value, _ in self._run(OF_PAIR.current, slot).fetchall()]
        # A score that nobody signed claims to be the pair's. A judge's disagrees only with that judge's.
        old = own[-1] if own else None
        if not judge and not campaign:
            (old,) = self._run("SELECT score FROM targets WHERE id = ?", (target,)).fetchone()
        is_exported = not judge and not campaign and score == whole_score(old)
        if score in own or is_exported or (old is not None and abs(old - score) < _SAME):
            change.counts.unchanged += 1
            return
        if old is not None and change.resolve:
            if not change.resolve(Conflict("score", self.place(target), f"{old:g}", f"{score:g}")):
                change.counts.kept += 1
                return
            if not judge and not campaign and (not own or abs(old - own[-1]) > _SAME):
                change.warn(
                    "the new score joins other judges' or systems' judgments of this text, so the pair's "
                    "score is their mean.",
                    self.place(target),
                )
        change.settle(OF_PAIR, slot, [(score, "")])
        change.rescore(target)

    def _merge_verdicts(
        self,
        target: int,
        items: Sequence[int | None],
        verdicts: Sequence[Verdict | None],
        judge: str,
        campaign: str,
        is_new: bool,
    ) -> None:
        change = self.change
        latest = {} if is_new else self._latest(target)
        for item, verdict in zip(items, verdicts, strict=False):
            if verdict is None:
                continue
            slot = (target, item, judge, campaign)
            old = latest.get(item)
            if old and (judge or campaign):
                old = next((own for (own,) in self._run(VERDICTS.current, slot).fetchall()), None)
            if old == verdict:
                change.counts.unchanged += 1
            elif item is None or (old and not self._takes_verdict(target, item, old, verdict)):
                change.counts.kept += 1
            else:
                self._set_verdict(slot, verdict, is_empty=is_new)
                latest[item] = str(verdict)
        self.show_verdicts(target)

    def _takes_verdict(self, target: int, item: int, old: str, new: str) -> bool:
        resolve = self.change.resolve
        return resolve is None or resolve(self.verdict_conflict(target, item, old, new))

    def verdict_conflict(self, target: int, item: int, old: str, new: str) -> Conflict:
        (text,) = self._run("SELECT text FROM items WHERE id = ?", (item,)).fetchone()
        return Conflict("verdict", f"{self.place(target)}, item {quoted(text)}", old, str(new))

    def _set_verdict(
        self, slot: tuple[object, ...], verdict: Verdict | None, *, is_empty: bool = False
    ) -> None:
        """Always as the latest, even if it repeats this judge's last."""
        if not is_empty:
            self.change.settle(VERDICTS, slot, [])
        self.change.settle(VERDICTS, slot, [(Verdict(verdict).value,)] if verdict else [], is_empty=True)

    def _latest(self, target: int) -> dict[int | None, str]:
        query = "SELECT item, verdict FROM verdicts WHERE target = ? AND superseded IS NULL ORDER BY made, id"
        return dict(self._run(query, (target,)).fetchall())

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

    def score(self, target: int, score: float | None, judge: str, campaign: str) -> None:
        slot = (target, None, self._dimension, judge, campaign)
        self.change.settle(OF_PAIR, slot, [] if score is None else [(float(score), "")])
        self.change.rescore(target)

    def give_verdict(
        self, target: int, item: int, verdict: Verdict | None, judge: str, campaign: str
    ) -> None:
        slot = (target, item, judge, campaign)
        is_own = self._run(VERDICTS.current, slot).fetchall() == [(verdict,)]
        if is_own and self._latest(target)[item] == verdict:
            self.change.counts.unchanged += 1
            return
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
            conflict = Conflict("items", place, " | ".join(own for _, own in old), " | ".join(new))
            if self.change.resolve and not self.change.resolve(conflict):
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
        return self.set_items(source, list(zip(ids, new, strict=True)))

    def place(self, target: int) -> str:
        source, source_text, number, text = self._run(
            """SELECT s.number, s.text, t.number, t.text FROM targets t JOIN sources s ON s.number = t.source
            WHERE t.id = ?""",
            (target,),
        ).fetchone()
        return f"source {source} {quoted(source_text)}, target {number} {quoted(text)}"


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
