"""Merging what was read from files into a database. Each function is one transaction.

`resolve` settles each conflict, and `origins` lets a conflict name the file that its old version came from.
"""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from textgauge.core.entries import Entry, Verdict, is_plain, sentence, sentence_key, whole_score
from textgauge.core.errors import InputError, plural
from textgauge.core.judgments import Judgments
from textgauge.store import languages
from textgauge.store.conflicts import Changes, Conflict, ConflictDetails, Resolver, RowOrigins, quoted
from textgauge.store.database import Database, changing
from textgauge.store.history import PAIR_JUDGMENTS, VERDICTS, Change, SqlRow
from textgauge.store.scales import IS_SCORED, POINTS
from textgauge.store.sentences import SentenceWriter, check_score

if TYPE_CHECKING:
    from textgauge.store.streaming import KeyedTexts

_ROUNDING = 1e-9  # Scores that are closer than this are the same.
_SCORES_OF_TARGET = f"""SELECT {languages.PAIR_OF_JUDGMENT}, {POINTS}, j.id,
        key IS NULL AND judge = '' AND campaign = '' AND j.language_pair = ?2 AND d.id = ?3
    FROM judgments j JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
    WHERE j.target = ?1 AND {IS_SCORED}"""


def merge_judgments(
    database: Database,
    judgments: Judgments,
    *,
    resolve: Resolver,
    origins: RowOrigins | None = None,
    campaign: str = "",
    texts: "KeyedTexts | None" = None,
    progress: Callable[[int], None] | None = None,
) -> Changes:
    """Merge keyed judgments, whose reader has told their names apart however alike they are.

    `campaign` is for those that name none. `texts` take the place of the judgments' own. `progress` is given
    the size of each batch that has been written.
    """
    from textgauge.store.streaming import write_judgments

    with changing(database, resolve, origins) as change:
        write_judgments(change, judgments, campaign, texts=texts, is_from_file=True, progress=progress)
    return change.counts


def merge_entries(
    database: Database,
    entries: Iterable[Entry],
    *,
    resolve: Resolver,
    origins: RowOrigins | None = None,
    judge: str | None = None,
    campaign: str = "",
    pair_of: Callable[[Entry], str | None] = lambda _: None,
) -> Changes:
    """Merge EvalTrans's entries, whose numbers are ignored.

    With a judge or a campaign, only their own earlier scores and verdicts can conflict. `pair_of` gives an
    entry's language pair, or '' for none, or None if it is not known.
    """
    with changing(database, resolve, origins) as change:
        merger = _EntryMerger(change, change.spellings.judge(judge), campaign)
        for entry in entries:
            merger.merge(entry, pair_of(entry))
    return change.counts


def merge_items(sentences: SentenceWriter, source: int, texts: Sequence[str]) -> list[int | None]:
    """Merge a source's list of information items, and return the id of each, or None if it was refused."""
    change = sentences.change
    old_items, new_texts = sentences.items(source), [sentence(text) for text in texts]
    unmatched = {item: sentence_key(text) for item, text in old_items}
    new_keys = [sentence_key(text) for text in new_texts]
    if list(unmatched.values()) == new_keys:
        return list(unmatched)

    ids: list[int | None] = []
    for key in new_keys:
        same_wording = next((item for item, old_key in unmatched.items() if old_key == key), None)
        ids.append(same_wording)
        if same_wording is not None:
            del unmatched[same_wording]
    if old_items:
        source_text = sentences.source_text(source)
        place = f"source {source} {quoted(source_text)}"
        old_list, new_list = " | ".join(text for _, text in old_items), " | ".join(new_texts)
        conflict = Conflict("items", place, old_list, new_list, ConflictDetails(source=source_text))
        if not change.new_wins(conflict, "items", source):
            change.warn(
                "items-kept",
                "the information items differ, and the old ones were kept. Verdicts on new items with "
                "another wording were left out.",
                place,
            )
            return ids
        for position, (item, _) in enumerate(old_items[: len(new_texts)]):
            if ids[position] is None and item in unmatched:
                ids[position] = item  # It was reworded in place.
        change.warn(
            "items-replaced",
            "the information items were replaced. Earlier verdicts stay with a reworded item, where they "
            "may now mean something else, and vanish with a dropped one. Check them.",
            place,
        )
    change.origins.note("items", source)
    return sentences.set_items(source, list(zip(ids, new_texts, strict=True)))


class _StoredScore(NamedTuple):
    """One of the judgments whose mean is a target's score."""

    language_pair: str
    points: float
    id: int
    is_unsigned: bool  # Whether a new score without a judge or campaign supersedes it.


class _EntryMerger:
    """Merges entries as the work of one judge in one campaign, or as nobody's."""

    def __init__(self, change: Change, judge: str, campaign: str) -> None:
        self._change = change
        self._sentences = SentenceWriter(change)
        self._author = (judge, campaign)
        # What nobody signed claims to be the target's. A judge's disagrees only with that judge's.
        self._is_signed = bool(judge or campaign)

    def merge(self, entry: Entry, language: str | None) -> None:
        sentences = self._sentences
        source = sentences.source(entry.source).id
        items = merge_items(sentences, source, entry.items) if entry.items else []
        is_usual = is_plain("\n".join([target.text for target in entry.targets]).encode())
        is_pair_implied = language is None and sentences.has_language_pairs
        pair = None if is_pair_implied else sentences.pair_name(language, source)

        for _, text, given_score, verdicts in entry.targets:
            score = None if given_score is None else float(given_score)  # SQLite takes NumPy's for bytes.
            check_score(text, score)
            if any(verdicts[len(items) :]):
                raise InputError(
                    f"{quoted(text)} has {plural(len(verdicts), 'verdict')}, but its source has "
                    f"{plural(len(items), 'information item')}. Define an item for each verdict."
                )
            (target, _), is_new = sentences.target(source, text, score, is_usual=is_usual)
            is_new_in_pair = sentences.add_to_pair(target, pair, is_new=is_new) if pair else False
            if score is not None:
                owner = (target, None, sentences.dimension, *self._author)
                if is_new:
                    if pair is None:
                        sentences.refuse_shared_source(source)
                    self._change.upsert(PAIR_JUDGMENTS, (*owner, pair or ""), [(score, "")], is_new=True)
                else:
                    key = sentences.key_in_pair(PAIR_JUDGMENTS, owner, pair)
                    if is_new_in_pair:
                        sentences.move_into_pair(PAIR_JUDGMENTS, key)
                    self._merge_score(key, score)
            if any(verdicts):
                for item, verdict in zip(items, verdicts, strict=False):
                    if verdict is not None:
                        self._merge_verdict(target, item, verdict, pair, is_new, is_new_in_pair)
                sentences.update_verdict_list(target)

    def _merge_score(self, key: SqlRow, score: float) -> None:
        change, sentences = self._change, self._sentences
        rows = change.run(PAIR_JUDGMENTS.current, key).fetchall()
        earlier_scores = [row[0] for row in rows or sentences.pairless_rows(PAIR_JUDGMENTS, key)]
        if score in earlier_scores:
            change.counts.unchanged += 1
            return
        if self._is_signed:
            old_score = earlier_scores[-1] if earlier_scores else None
        else:
            points = [stored.points for stored in self._stored_scores(key)]
            old_score = fmean(points) if points else None
        if old_score is not None and self._is_same(old_score, score):
            change.counts.unchanged += 1
            return
        sentences.move_into_pair(PAIR_JUDGMENTS, key)
        if old_score is not None and change.resolve and not self._new_score_wins(key, old_score, score):
            change.counts.kept += 1
            return
        change.upsert(PAIR_JUDGMENTS, key, [(score, "")])
        change.rescore(key[0])

    def _is_same(self, old_score: float, score: float) -> bool:
        """Tell whether a score repeats the old one, which an export of the target may have rounded."""
        return abs(old_score - score) < _ROUNDING or (not self._is_signed and score == whole_score(old_score))

    def _new_score_wins(self, key: SqlRow, old_score: float, score: float) -> bool:
        change = self._change
        target, _, _, judge, _, pair = key
        stored_scores = [] if self._is_signed else self._stored_scores(key)
        staying = [stored.points for stored in stored_scores if not stored.is_unsigned]
        mean_with_new = fmean([*staying, score]) if staying else None
        place = self._sentences.describe_target(target, pair)
        details = self._sentences.conflict_details(
            target, pair, judge, other_judgments=len(staying), mean_with_new=mean_with_new
        )
        conflict = Conflict("score", place, f"{old_score:g}", f"{score:g}", details)
        if stored_scores:
            wins = change.new_wins(conflict, "judgments", max(stored.id for stored in stored_scores))
        else:
            wins = change.new_wins_for_key(conflict, PAIR_JUDGMENTS, key)
        if wins and staying:
            change.warn(
                "score-averaged",
                "the new score joins other judges' or systems' judgments of this text, so the pair's "
                "score is their mean.",
                place,
            )
        return wins

    def _stored_scores(self, key: SqlRow) -> list[_StoredScore]:
        target, _, dimension, _, _, pair = key
        rows = self._change.run(_SCORES_OF_TARGET, (target, pair, dimension))
        scores = [_StoredScore(*row) for row in rows]
        left_out = languages.not_counting_in(pair, (score.language_pair for score in scores))
        return [score for score in scores if score.language_pair not in left_out]

    def _merge_verdict(
        self,
        target: int,
        item: int | None,
        verdict: Verdict,
        pair: str | None,
        is_new_target: bool,
        is_new_in_pair: bool,
    ) -> None:
        change, sentences = self._change, self._sentences
        if item is None:
            change.counts.kept += 1
            return
        key = sentences.key_in_pair(VERDICTS, (target, item, *self._author), pair)
        if is_new_in_pair and not is_new_target:
            sentences.move_into_pair(VERDICTS, key)
        rivals = [] if is_new_target else sentences.current_verdicts(target, item, key[-1])
        if self._is_signed:
            rivals = [rival for rival in rivals if (rival.judge, rival.campaign) == self._author]
        if rivals:
            latest = rivals[-1]
            if latest.verdict == verdict:
                change.counts.unchanged += 1
                return
            conflict = sentences.verdict_conflict(key, latest.verdict, verdict)
            if not change.new_wins(conflict, "verdicts", latest.id):
                change.counts.kept += 1
                return
        sentences.write_verdict(key, verdict, is_new=is_new_target)
