"""Changing a database by hand: deleting, clearing, editing information items, and judging a pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import cast

from textgauge.core.entries import Entry, Target, Verdict, sentence, sentence_key
from textgauge.core.errors import InputError, advice, issue_warning, plural
from textgauge.judging.evaltrans.listing import rows_report, selected_targets, verdict_count
from textgauge.judging.evaltrans.selection import Selection
from textgauge.report.report import Report
from textgauge.store.contents import Contents, count_contents
from textgauge.store.database import Database, find_pair

UNJUDGED = -1

# Told what is about to be lost, whenever that includes a judgment or a campaign. It raises to stop.
Confirm = Callable[[str], None]


class Deleted(Contents):
    def report(self) -> Report:
        """People see each kind counted apart. For programs, `judgments` is the sum of the last four."""
        columns = ("sources", "targets", "judgments", "rankings", "verdicts", "superseded")
        counts = [getattr(self, column) for column in columns]
        summed = rows_report(columns[:3], [[*counts[:2], sum(counts[2:])]])
        return replace(summed, tables=rows_report(columns, [counts], "Deleted").tables)


def delete(
    database: Database, *, selection: Selection, source: int | None = None, confirm: Confirm | None = None
) -> Deleted:
    """The selected sources or, given a source, its selected targets."""
    if selection.is_everything:
        remedy = advice("Give --select or --in-file, or use db clear to delete all.", page="Select some.")
        raise InputError(f"nothing is selected. {remedy}")
    if source is None:
        numbers = selection.sources(database)
    else:
        numbers = [target.number for target in selected_targets(database.entry(source), selection)]

    if source is None:
        loss, act = partial(count_contents, database, numbers), partial(database.delete_sources, numbers)
    else:
        loss = partial(count_contents, database, [source], numbers)
        act = partial(database.delete_targets, source, numbers)
    return _destroy(database, loss, act, confirm)


def clear(database: Database, *, confirm: Confirm | None = None) -> Deleted:
    return _destroy(database, partial(count_contents, database), database.clear, confirm)


def _destroy(
    database: Database, loss: Callable[[], Contents], act: Callable[[], None], confirm: Confirm | None
) -> Deleted:
    # Other writers must not wait while someone thinks about the question.
    agreed = loss() if confirm else None
    if confirm and agreed and (agreed.has_judgments or agreed.campaigns):
        confirm(str(agreed))
    with database.transaction():
        lost = loss()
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
    """Items are named by their positions before the call. Moves come last, and give the new position."""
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
        *((at, edit.get(at, text)) for at, text in enumerate(entry.items) if at not in delete),
        *((None, text) for text in add),
    ]
    for position, goal in move:
        if not 0 <= goal < len(items):
            raise InputError(f"an item cannot move to {goal}. Choose a position from 0 to {len(items) - 1}.")
        items.insert(goal, items.pop([at for at, _ in items].index(position)))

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
        issue_warning(f"{plural(lost, 'verdict')} went with what was deleted.")
    for position, text in edit.items():
        if sentence_key(text) != sentence_key(entry.items[position]) and (
            count := verdict_count(entry, position)
        ):
            issue_warning(
                f"item {position} had {plural(count, 'verdict')} under its old wording. They stay: check "
                "them if its meaning has changed."
            )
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
    """Each sentence is a number or a text, and a new pair is added. A score of -1 withdraws the judge's."""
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
    judged = next(each for each in entry.targets if each.number == target_number)
    if score is not None and judged.score is not None and judged.score != score:
        issue_warning(
            f"the pair's score is {judged.score:.4g}, because it has other current judgments."
            + advice(f" See them with: db list --source {entry.number} --select {judged.number} --history")
        )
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
