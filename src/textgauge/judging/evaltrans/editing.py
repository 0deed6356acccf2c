"""Changing a database by hand: deleting, clearing, editing information items, and judging a pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import cast

from textgauge.core.entries import Entry, Target, Verdict, sentence, sentence_key
from textgauge.core.errors import InputError, WarningRecord, advice, issue_warning, plural
from textgauge.judging.evaltrans.listing import rows_report, selected_targets, verdict_count
from textgauge.judging.evaltrans.selection import Selection
from textgauge.report.report import Report
from textgauge.store.contents import Contents
from textgauge.store.database import Database
from textgauge.store.queries import count_contents, find_pair

UNJUDGED = -1

# Told what is about to be lost, whenever that includes a judgment or a campaign. It raises to stop.
Confirm = Callable[[str], None]


class Deleted(Contents):
    """What a deletion took."""

    def report(self) -> Report:
        """Return the counts. A table has each kind apart, and in records `judgments` sums the last four."""
        columns = ("sources", "targets", "judgments", "rankings", "verdicts", "superseded")
        counts = [getattr(self, column) for column in columns]
        summed = rows_report(columns[:3], [[*counts[:2], sum(counts[2:])]])
        return replace(summed, tables=rows_report(columns, [counts], "Deleted").tables)


def delete(
    database: Database, *, selection: Selection, source: int | None = None, confirm: Confirm | None = None
) -> Deleted:
    """Delete the selected sources or, given a source, its selected targets."""
    if selection.is_everything:
        remedy = advice("Give --select or --in-file, or use db clear to delete all.", page="Select some.")
        raise InputError(f"nothing is selected. {remedy}")
    if source is None:
        sources = selection.sources(database)
        count_loss = partial(count_contents, database, sources)
        return _destroy(database, count_loss, partial(database.delete_sources, sources), confirm)
    targets = [target.number for target in selected_targets(database.entry(source), selection)]
    count_loss = partial(count_contents, database, [source], targets)
    return _destroy(database, count_loss, partial(database.delete_targets, source, targets), confirm)


def clear(database: Database, *, confirm: Confirm | None = None) -> Deleted:
    """Delete everything, campaigns too."""
    return _destroy(database, partial(count_contents, database), database.clear, confirm)


def _destroy(
    database: Database, count_loss: Callable[[], Contents], act: Callable[[], None], confirm: Confirm | None
) -> Deleted:
    """Act once the loss is confirmed, and only if it is still the same."""
    # Other writers must not wait while someone thinks about the question.
    agreed = count_loss() if confirm else None
    if confirm and agreed and (agreed.has_judgments or agreed.campaigns):
        confirm(str(agreed))
    with database.transaction():
        lost = count_loss()
        if agreed not in (None, lost):
            raise _changed_meanwhile(database)
        act()
    return Deleted(**asdict(lost))


def _changed_meanwhile(database: Database) -> InputError:
    return InputError("someone has just changed this, so nothing was done. Try again.", file=database.path)


def edit_items(
    database: Database,
    *,
    source: int,
    add: Sequence[str] = (),
    edit: Mapping[int, str] | None = None,
    delete: Sequence[int] = (),
    move: Sequence[tuple[int, int]] = (),
    confirm: Confirm | None = None,
) -> Entry:
    """Change a source's information items, and return its new entry.

    Items are named by their positions before the call. Moves come last, and give the new position.
    """
    entry, edit = database.entry(source), edit or {}
    if not (add or edit or delete or move):
        return entry
    for position in (*edit, *delete, *(position for position, _ in move)):
        if not 0 <= position < len(entry.items):
            raise InputError(
                f"there is no item {position}: source {source} has {plural(len(entry.items), 'item')}, "
                "numbered from 0."
            )
    if both := set(delete) & {*edit, *(position for position, _ in move)}:
        raise InputError(f"item {min(both)} is both deleted and changed. Do one or the other.")
    if not all(map(sentence_key, (*add, *edit.values()))):
        raise InputError("an information item is empty. Describe it in a few words.")
    items: list[tuple[int | None, str]] = [
        (position, edit.get(position, text))
        for position, text in enumerate(entry.items)
        if position not in delete
    ]
    items += [(None, text) for text in add]
    for position, goal in move:
        if not 0 <= goal < len(items):
            raise InputError(f"an item cannot move to {goal}. Choose a position from 0 to {len(items) - 1}.")
        items.insert(goal, items.pop([old_position for old_position, _ in items].index(position)))

    lost = sum(verdict_count(entry, position) for position in set(delete))
    if lost and confirm:
        confirm(plural(lost, "verdict"))
    with database.transaction():
        now = database.entry(source)
        if now.items != entry.items or lost != sum(verdict_count(now, position) for position in set(delete)):
            raise _changed_meanwhile(database)
        database.set_items(source, items)
        edited = database.entry(source)
    if lost:
        issue_warning(
            WarningRecord(f"{plural(lost, 'verdict')} went with what was deleted.", "verdicts-lost")
        )
    for position, text in edit.items():
        count = verdict_count(entry, position)
        if count and sentence_key(text) != sentence_key(entry.items[position]):
            message = (
                f"item {position} had {plural(count, 'verdict')} under its old wording. They stay: check "
                "them if its meaning has changed."
            )
            issue_warning(WarningRecord(message, "item-reworded"))
    return edited


def judge_pair(
    database: Database,
    *,
    source: int | str,
    target: int | str,
    score: float | None = None,
    verdicts: Mapping[int, Verdict | None] | None = None,
    judge: str | None = None,
    campaign: str = "",
    language_pair: str | None = None,
) -> tuple[Entry, Target]:
    """Judge a pair, which is added if it is new, and return its entry and its target.

    Each sentence is a number or a text. A score of -1 withdraws the judge's.
    """
    with database.transaction():
        source_text = database.entry(source).source if isinstance(source, int) else source
        text = sentence(target) if isinstance(target, str) else _target_text(database, source_text, target)
        database.add_pairs([(source_text, text)], language_pair=language_pair)
        if score is not None:
            given = None if score == UNJUDGED else score
            database.set_score(
                source_text, text, given, judge=judge, campaign=campaign, language_pair=language_pair
            )
        database.set_verdicts(
            source_text, text, verdicts or {}, judge=judge, campaign=campaign, language_pair=language_pair
        )
        source_number, target_number = cast(tuple[int, int], find_pair(database, source_text, text))
        entry = database.entry(source_number, language_pair=language_pair)
    judged = next(stored for stored in entry.targets if stored.number == target_number)
    if score is not None and judged.score is not None and judged.score != score:
        message = f"the pair's score is {judged.score:.4g}, because it has other current judgments."
        message += advice(
            f" See them with: db list --source {entry.number} --select {judged.number} --history"
        )
        issue_warning(WarningRecord(message, "score-averaged"))
    return entry, judged


def _target_text(database: Database, source: str, number: int) -> str:
    entries = list(database.entries(sources=[source]))
    for entry in [entry for entry in entries if entry.source == sentence(source)] or entries[:1]:
        for target in entry.targets:
            if target.number == number:
                return target.text
    raise InputError(
        f"this source has no target {number}." + advice(" See the numbers with db list --source.")
    )
