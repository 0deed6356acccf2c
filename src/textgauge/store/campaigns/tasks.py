"""What a judge's link does: fetch a task, and answer it. Every query here is a look-up in an index."""

import json
import math
import re
import sqlite3
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import takewhile
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

from textgauge.core.entries import Verdict
from textgauge.core.errors import InputError, plural
from textgauge.store.campaigns import judges as campaign_roster
from textgauge.store.campaigns.records import (
    MOST_RANKED,
    Answer,
    DeadLink,
    Judge,
    Output,
    Progress,
    Protocol,
    StaleTask,
    Task,
    read_outputs,
)
from textgauge.store.database import Database, changing, querying, writing
from textgauge.store.history import OF_KEY, RANKINGS, VERDICTS, Change
from textgauge.store.pairs import Pairs
from textgauge.store.recording import as_json

CONTEXT = 2  # sentences on each side
LONGEST_VISIT = 600.0  # seconds. A task that was on the screen for longer was left there.

_Run = Callable[..., sqlite3.Cursor]
_FIRST_OPEN = "SELECT min(position) FROM campaign_tasks WHERE judge = ? AND answer IS NULL"
_TASK = """SELECT t.id, judge, question, shown, revision, answer, seconds, source, outputs
    FROM campaign_tasks t JOIN campaign_questions q ON q.id = question"""
# The task's id, the seal that shows who was given it, and a mark for each information item.
_TICKET = re.compile(r"([0-9]{1,18})(?:\.([0-9a-f]+))?((?:-[^-]*)*)")


class _Row(NamedTuple):
    """A task as it is stored, with its question."""

    id: int
    judge: int
    question: int
    shown: str
    revision: int
    answer: str | None
    seconds: float
    source: int
    outputs: str


def _row(run: _Run, condition: str, *values: int) -> _Row | None:
    return next((_Row(*row) for row in run(f"{_TASK} WHERE {condition}", values).fetchall()), None)


class _Seat(NamedTuple):
    """A judge with a live link, and the campaign."""

    id: int
    name: str
    done: int
    total: int
    campaign_id: int
    campaign: str
    protocol: str
    test_set: str
    language_pair: str
    made: float  # when the campaign was, to the microsecond, which no judge is told

    def seal(self, *facts: object) -> str:
        """A digest that holds for this judge alone, under any of the judge's links."""
        return blake2b(as_json([self.made, self.name, *facts]).encode(), digest_size=10).hexdigest()


def _seat(run: _Run, token: str) -> _Seat | None:
    query = """SELECT j.id, j.name, done, total, c.id, c.name, protocol, test_set, language_pair, made
        FROM campaign_judges j JOIN campaigns c ON c.id = campaign WHERE token = ? AND NOT revoked"""
    return next((_Seat(*row) for row in run(query, (token,)).fetchall()), None)


def _live_seat(run: _Run, judge: Judge) -> _Seat:
    if (seat := _seat(run, judge.token)) is None:
        raise DeadLink("this link is no longer valid. Ask the campaign's owner for a new one.")
    return seat


def judge_by_token(database: Database, token: str) -> Judge | None:
    """None for a link that is unknown or revoked."""
    with querying(database) as connection:
        seat = _seat(connection.execute, token) if token.isascii() else None
    if seat is None:
        return None
    return Judge(
        campaign=seat.campaign, name=seat.name, token=token, revoked=False, done=seat.done, total=seat.total
    )


def outbox_name(database: Database, judge: Judge) -> str:
    """The name under which a browser keeps this judge's unsent answers. A new link has the same one."""
    with querying(database) as connection:
        return _live_seat(connection.execute, judge).seal("outbox")


def task(database: Database, judge: Judge, position: int | None = None) -> Task | None:
    """The task at this position, from 1, or the first open one. None if there is none. Raises DeadLink."""
    with querying(database) as connection:
        run = connection.execute
        seat = _live_seat(run, judge)
        if position is None:
            ((position,),) = run(_FIRST_OPEN, (seat.id,)).fetchall()
        if position is None or not 1 <= position <= seat.total:
            return None
        (row,) = run(f"{_TASK} WHERE judge = ? AND position = ?", (seat.id, position)).fetchall()
        number, _, question, shown, revision, earlier, seconds, source, stored = row
        outputs = read_outputs(stored)
        places = [outputs[at].places[0] for at in json.loads(shown)]
        before, own, after = _lines(run, seat.campaign_id, places[0].line)
        items = _items(run, seat, source)
        ticket = "-".join([f"{number}.{seat.seal(question, shown)}", *items])
        given = None
        if earlier is not None:
            score, ranks, _ = json.loads(earlier)
            given = Answer(
                ticket=ticket,
                revision=revision,
                score=score,
                ranks=tuple(ranks),
                verdicts=tuple(map(_own_verdicts(run, seat, outputs[0], items).get, items)),
                seconds=seconds,
            )
    is_single = seat.protocol != Protocol.RANKING
    return Task(
        ticket=ticket,
        revision=revision,
        position=position,
        total=seat.total,
        done=seat.done,
        protocol=Protocol(seat.protocol),
        language_pair=seat.language_pair or None,
        source=own.source,
        sources_before=tuple(line.source for line in before),
        sources_after=tuple(line.source for line in after),
        outputs=tuple(own.output(place.system) for place in places),
        outputs_before=tuple(line.output(places[0].system) for line in before if is_single),
        outputs_after=tuple(line.output(places[0].system) for line in after if is_single),
        items=tuple(text for _, text in items.values()),
        answer=given,
    )


class _Line(NamedTuple):
    document: str | None
    source: str
    outputs: str

    def output(self, system: int) -> str:
        return str(json.loads(self.outputs)[system])


def _lines(run: _Run, campaign: int, line: int) -> tuple[list[_Line], _Line, list[_Line]]:
    """A line, between its neighbours in the same document."""
    query = """SELECT document, source, outputs FROM campaign_lines
        WHERE campaign = ? AND line BETWEEN ? AND ? ORDER BY line"""
    lines = [_Line(*row) for row in run(query, (campaign, line - CONTEXT, line + CONTEXT))]
    at = min(line, CONTEXT)
    before, after = (
        list(takewhile(lambda other: other.document == lines[at].document, side))
        for side in (lines[:at][::-1], lines[at + 1 :])
    )
    return before[::-1], lines[at], after


def _items(run: _Run, seat: _Seat, source: int) -> dict[str, tuple[int, str]]:
    """Ids and texts, by a mark of both: the id of a deleted item may be given to a new one."""
    if seat.protocol != Protocol.EVALTRANS:
        return {}
    rows = run("SELECT id, text FROM items WHERE source = ? ORDER BY position", (source,)).fetchall()
    return {blake2b(as_json(row).encode(), digest_size=5).hexdigest(): row for row in rows}


def _own_verdicts(
    run: _Run, seat: _Seat, output: Output, items: dict[str, tuple[int, str]]
) -> dict[str, Verdict]:
    """The judge's current ones, by the item's mark."""
    return {
        mark: Verdict(verdict)
        for mark, (item, _) in items.items()
        for (verdict,) in run(
            VERDICTS.current, (output.target, item, seat.name, seat.campaign, seat.language_pair)
        ).fetchall()
    }


def answer(database: Database, judge: Judge, given: Answer) -> Progress:
    """The ticket says which task is meant. Raises DeadLink, StaleTask, or InputError for a bad answer.

    A task that was shown to this judge may be answered even if it has gone to another since. Within an outer
    transaction, an answer that fails is undone alone.
    """
    if not (ticket := _TICKET.fullmatch(str(given.ticket))):
        raise InputError("the answer has no valid ticket. Send that of the task.")
    marks = ticket[3].split("-")[1:]
    with changing(database) as change:
        run = change.run
        seat = _live_seat(run, judge)
        seen = _seen_task(run, seat, int(ticket[1]), ticket[2])
        outputs = read_outputs(seen.outputs)
        score, ranks, verdicts = _checked(given, Protocol(seat.protocol), len(outputs), len(marks))
        held = seen if seen.judge == seat.id else _regained(database, seat, seen)
        rank_of = dict(zip(json.loads(seen.shown), ranks, strict=False))
        content = [score, [rank_of[output] for output in json.loads(held.shown) if ranks], verdicts]
        if given.revision == held.revision and json.loads(held.answer or "null") != content:
            raise StaleTask("this task was answered in another window. Load it again to correct that answer.")
        if given.revision > held.revision:
            if ranks:
                _record_ranking(change, seat, outputs, rank_of)
            else:
                _record_score(change, seat, outputs[0], score)
            if verdicts:
                _record_verdicts(change, seat, held, outputs[0], dict(zip(marks, verdicts, strict=True)))
            run(
                "UPDATE campaign_tasks SET (revision, answer, seconds) = (?, ?, seconds + ?) WHERE id = ?",
                (int(given.revision), as_json(content), float(min(given.seconds, LONGEST_VISIT)), held.id),
            )
            if held.answer is None:
                run("UPDATE campaign_judges SET done = done + 1 WHERE id = ?", (seat.id,))
        ((done, total),) = run("SELECT done, total FROM campaign_judges WHERE id = ?", (seat.id,)).fetchall()
        ((following,),) = run(_FIRST_OPEN, (seat.id,)).fetchall()
    return Progress(done=done, total=total, next=following, revision=max(held.revision, int(given.revision)))


def _seen_task(run: _Run, seat: _Seat, number: int, seal: str | None) -> _Row:
    """A browser may still hold an answer whose ticket has no seal. That is good for the judge's own task."""
    row = _row(run, "t.id = ?", number)
    if row is None or not (seal == seat.seal(row.question, row.shown) if seal else row.judge == seat.id):
        raise StaleTask("this task was deleted, or is that of another judge. Go on with the next one.")
    return row


def _regained(database: Database, seat: _Seat, moved: _Row) -> _Row:
    """The judge's own task for the question of one that has gone to another judge."""
    with writing(database) as connection:
        campaign_roster.give_back(connection, moved.id, seat.id)
        return cast(_Row, _row(connection.execute, "question = ? AND +judge = ?", moved.question, seat.id))


def _is_within(value: object, kind: type, low: float, high: float) -> bool:
    number: Any = value
    return isinstance(value, kind) and not isinstance(value, bool) and low <= number <= high


def _checked(given: Answer, protocol: Protocol, outputs: int, items: int) -> list[Any]:
    """The score, the ranks and the verdicts."""
    if not _is_within(given.revision, Integral, 1, 2**53):
        raise InputError("the revision must be a whole number from 1. Send one above the task's.")
    if not _is_within(given.seconds, Real, 0, math.inf):
        raise InputError("the seconds must be a number from 0.")
    if len(given.verdicts) not in (0, items):
        raise InputError(
            f"the task has {plural(items, 'information item')}. Give a verdict or none for each."
        )
    if not all(verdict is None or verdict in list(Verdict) for verdict in given.verdicts):
        raise InputError(f"a verdict is unknown. Choose from: {', '.join(Verdict)}.")
    if (scale := protocol.scale) is None:
        are_valid = all(_is_within(rank, Integral, 1, MOST_RANKED) for rank in given.ranks)
        if given.score is not None or len(given.ranks) != outputs or not are_valid:
            raise InputError(
                f"give each of the {outputs} outputs a rank from 1 to {MOST_RANKED}, and no score."
            )
        return [None, [int(rank) for rank in given.ranks], []]
    if len(given.ranks) or given.score is None or not _is_within(given.score, Real, scale.low, scale.high):
        raise InputError(f"give a score from {scale.low:g} to {scale.high:g}, and no ranks.")
    return [float(given.score), [], [verdict and str(verdict) for verdict in given.verdicts]]


def _record_score(change: Change, seat: _Seat, output: Output, score: float) -> None:
    query = "SELECT id FROM dimensions WHERE name = ? AND superseded IS NULL"
    ((dimension,),) = change.run(query, (seat.protocol,)).fetchall()
    for place in output.places:
        change.settle(OF_KEY, (place.key, output.target, dimension, seat.name, seat.campaign), [(score, "")])
    change.rescore(output.target)


def _record_verdicts(
    change: Change, seat: _Seat, held: _Row, output: Output, verdicts: dict[str, Verdict | None]
) -> None:
    """Only those that differ from what the task shows, as one given again would overrule later judges."""
    items, pairs = _items(change.run, seat, held.source), Pairs(change)
    shown = _own_verdicts(change.run, seat, output, items) if held.answer else {}
    for mark, verdict in verdicts.items():
        if verdict == shown.get(mark):
            continue
        if mark in items:
            pairs.give_verdict(
                output.target, items[mark][0], verdict, seat.name, seat.campaign, seat.language_pair
            )
        else:
            raise StaleTask("an information item has just been changed. Load the task again, and answer it.")


def _record_ranking(change: Change, seat: _Seat, outputs: Sequence[Output], ranks: dict[int, int]) -> None:
    groups, segment = [], ""
    for output in outputs:
        query = "SELECT system, segment FROM keys WHERE id = ?"
        keys = [change.run(query, (place.key,)).fetchall()[0] for place in output.places]
        groups.append(sorted(system for system, _ in keys))
        segment = keys[0][1]
    # In the order of the names, since agreement matches two outputs only in the same order.
    entries = [(ranks[at], group) for at, group in sorted(enumerate(groups), key=lambda entry: entry[1])]
    systems = as_json(sorted(system for group in groups for system in group))
    slot = (segment, seat.language_pair, seat.name, systems, seat.test_set, seat.campaign)
    change.settle(RANKINGS, slot, [(as_json(entries),)])
