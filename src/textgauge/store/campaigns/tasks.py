"""The rows behind a judge's page: reading a task, and writing its answer and judgments.

Every query here is a look-up in an index. What a task shows and what an answer means is up to the caller.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import product, takewhile
from typing import Any, NamedTuple, Self

from textgauge.core.entries import Verdict
from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgment, Ranking
from textgauge.core.key import Key
from textgauge.store.campaigns import judges
from textgauge.store.campaigns.records import (
    CampaignLine,
    DeadLink,
    DistinctOutput,
    StaleTask,
    parse_outputs,
)
from textgauge.store.history import VERDICTS, Change
from textgauge.store.judgments import as_json, save_ranking, save_value
from textgauge.store.sentences import SentenceWriter

Fields = Mapping[str, Any]  # names, with values that JSON can hold

_TASK_ID = re.compile(r"([0-9]{1,18})(?:\.([0-9a-f]+))?((?:-[^-]*)*)")
# The stored format of the `answer` column: a list of these fields' values, and then an object if there are
# other fields. One of these that has the value shown here is read back as absent.
_LISTED_FIELDS: Fields = {"score": None, "ranks": [], "verdicts": []}


class TaskId(NamedTuple):
    """The name of a task as one judge saw it. It holds even if the task moves."""

    row: int
    signature: str | None  # shows that this judge was given the task; early releases had none
    versions: tuple[str, ...]  # of anything on the page that can be edited while the task is open

    def __str__(self) -> str:
        return "-".join([f"{self.row}.{self.signature}", *self.versions])

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _TASK_ID.fullmatch(str(text))):
            raise InputError("the answer has no valid task_id. Send that of the task.")
        return cls(int(match[1]), match[2], tuple(match[3].split("-")[1:]))


class Passage(NamedTuple):
    """A task's line between its neighbours, without their references."""

    before: list[CampaignLine]
    line: CampaignLine
    after: list[CampaignLine]


class JudgeSession(NamedTuple):
    """A judge with a live link, within one transaction."""

    connection: sqlite3.Connection
    judge_id: int
    judge: str
    done: int
    total: int
    campaign_id: int
    campaign: str
    protocol: str
    test_set: str
    language_pair: str  # or ''
    made: float  # when the campaign was made, to the microsecond, which no judge is told

    @classmethod
    def open(cls, connection: sqlite3.Connection, token: str) -> Self:
        """Return the session of the link with this token, or raise DeadLink."""
        query = """SELECT j.id, j.name, done, total, c.id, c.name, protocol, test_set, language_pair, made
            FROM campaign_judges j JOIN campaigns c ON c.id = campaign WHERE token = ? AND NOT revoked"""
        if not (rows := token.isascii() and connection.execute(query, (token,)).fetchall()):
            raise DeadLink("this link is no longer valid. Ask the campaign's owner for a new one.")
        return cls(connection, *rows[0])

    def select(self, query: str, *parameters: object) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    def sign(self, *values: object) -> str:
        """Return a digest that holds for this judge alone, under any of the judge's links."""
        return blake2b(as_json([self.made, self.judge, *values]).encode(), digest_size=10).hexdigest()

    def progress(self) -> tuple[int, int, int | None]:
        """Return the judge's answered tasks, all tasks and first open position, as they are now."""
        query = """SELECT done, total,
            (SELECT min(position) FROM campaign_tasks WHERE judge = ?1 AND answer IS NULL)
            FROM campaign_judges WHERE id = ?1"""
        ((done, total, first_open),) = self.select(query, self.judge_id)
        return done, total, first_open

    def task_at(self, position: int) -> "StoredTask":
        (task,) = self._tasks("judge = ? AND position = ?", self.judge_id, position)
        return task

    def shown_task(self, task_id: TaskId) -> "StoredTask":
        """Return a task that this judge was shown, though it may have gone to another judge since."""
        for task in self._tasks("t.id = ?", task_id.row):
            is_unsigned_but_mine = task_id.signature is None and task.judge_id == self.judge_id
            if is_unsigned_but_mine or task_id.signature == task.signature:
                return task
        raise StaleTask("this task was deleted, or is that of another judge. Go on with the next one.")

    def claim(self, task: "StoredTask") -> "StoredTask":
        """Return this judge's own task for the same question, taking it back if it has gone to another."""
        if task.judge_id != self.judge_id:
            judges.give_back(self.connection, task.row, self.judge_id)
            (task,) = self._tasks("question = ? AND +judge = ?", task.question_id, self.judge_id)
        return task

    def _tasks(self, condition: str, *parameters: int) -> list["StoredTask"]:
        query = f"""SELECT t.id, judge, question, source, outputs, shown, revision, answer, seconds
            FROM campaign_tasks t JOIN campaign_questions q ON q.id = question WHERE {condition}"""
        return [StoredTask(self, *row) for row in self.select(query, *parameters)]


@dataclass
class StoredTask:
    """A row of `campaign_tasks` with its question, and the way to its texts and judgments."""

    session: JudgeSession
    row: int
    judge_id: int  # of the judge who has it now
    question_id: int
    source_id: int
    _outputs: str
    _order: str
    revision: int  # of the latest answer, or 0
    _answer: str | None
    seconds: float

    @property
    def signature(self) -> str:
        return self.session.sign(self.question_id, self._order)

    @cached_property
    def outputs(self) -> list[DistinctOutput]:
        """The question's outputs, in the order in which this task shows them."""
        outputs = parse_outputs(self._outputs)
        return [outputs[position] for position in json.loads(self._order)] if len(outputs) > 1 else outputs

    def keys_of(self, output: int) -> list[Key]:
        """Return the keys that have the text of the output that is shown at this position, from 0."""
        return list(self._key_rows[output])

    @cached_property
    def _key_rows(self) -> list[dict[Key, int]]:
        """For each output as shown, its keys with their rows in the table `keys`."""
        session, query = self.session, "SELECT system, segment FROM keys WHERE id = ?"
        return [
            {
                Key(session.test_set, session.language_pair or None, *session.select(query, row)[0]): row
                for _, _, row in output.occurrences
            }
            for output in self.outputs
        ]

    def passage(self, context: int) -> Passage:
        """Return the task's line, between up to `context` lines of the same document on each side."""
        number = self.outputs[0].occurrences[0].line
        query = """SELECT segment, document, source, outputs FROM campaign_lines
            WHERE campaign = ? AND line BETWEEN ? AND ? ORDER BY line"""
        rows = self.session.select(query, self.session.campaign_id, number - context, number + context)
        lines = [
            CampaignLine(segment, document, source, json.loads(outputs), references=())
            for segment, document, source, outputs in rows
        ]
        middle = min(number, context)

        def in_same_document(neighbours: list[CampaignLine]) -> list[CampaignLine]:
            return list(takewhile(lambda line: line.document == lines[middle].document, neighbours))

        before, after = in_same_document(lines[:middle][::-1])[::-1], in_same_document(lines[middle + 1 :])
        return Passage(before, lines[middle], after)

    @property
    def answer(self) -> Fields | None:
        """The fields of the latest answer, or None while the task is open."""
        return None if self._answer is None else _parse_answer(self._answer)

    def has_answer(self, fields: Fields) -> bool:
        return self.answer == _parse_answer(_format_answer(fields))

    def save_answer(self, fields: Fields, revision: int, seconds: float) -> None:
        """Replace the task's answer, and add to the time spent on it."""
        run = self.session.connection.execute
        update = "UPDATE campaign_tasks SET (revision, answer, seconds) = (?, ?, seconds + ?) WHERE id = ?"
        run(update, (revision, _format_answer(fields), seconds, self.row))
        if self._answer is None:
            run("UPDATE campaign_judges SET done = done + 1 WHERE id = ?", (self.judge_id,))

    def save_judgments(
        self, change: Change, judgments: Iterable[Judgment | Ranking], dimensions: Iterable[str]
    ) -> None:
        """Store judgments of the task's keys under this judge and campaign, superseding earlier ones.

        A correction also withdraws the judge's earlier values on `dimensions` that it no longer has.
        """
        judge, campaign = self.session.judge, self.session.campaign
        rows = {
            key: (key_row, output.target)
            for key_rows, output in zip(self._key_rows, self.outputs, strict=True)
            for key, key_row in key_rows.items()
        }
        is_correction = self._answer is not None
        values: dict[tuple[Key, str], Judgment | None] = dict.fromkeys(
            product(rows, dimensions) if is_correction else ()
        )
        for judgment in judgments:
            if isinstance(judgment, Ranking):
                save_ranking(change, judgment._replace(judge=judge), campaign)
            else:
                values[judgment.key, judgment.dimension] = judgment
        for (key, dimension), given in values.items():
            key_row, target = rows[key]
            save_value(
                change,
                key=key_row,
                target=target,
                dimension=dimension,
                judge=judge,
                campaign=campaign,
                value=None if given is None else given.value,
                spans=() if given is None else given.spans,
            )

    @cached_property
    def information_items(self) -> list[tuple[int, str]]:
        """The id and the text of each of the source's information items."""
        query = "SELECT id, text FROM items WHERE source = ? ORDER BY position"
        return self.session.select(query, self.source_id)

    def verdict(self, output: DistinctOutput, item: int) -> Verdict | None:
        """Return this judge's current verdict on an information item in an output."""
        session = self.session
        key = (output.target, item, session.judge, session.campaign, session.language_pair)
        rows = session.select(VERDICTS.current, *key)
        return Verdict(rows[-1][0]) if rows else None

    def save_verdict(
        self, change: Change, output: DistinctOutput, item: int, verdict: Verdict | None
    ) -> None:
        """Store this judge's verdict on an information item in an output, or with None withdraw it."""
        session = self.session
        SentenceWriter(change).give_verdict(
            output.target, item, verdict, session.judge, session.campaign, session.language_pair
        )


def _format_answer(fields: Fields) -> str:
    listed = [fields.get(name, absent) for name, absent in _LISTED_FIELDS.items()]
    others = {name: value for name, value in fields.items() if name not in _LISTED_FIELDS}
    return as_json([*listed, others] if others else listed)


def _parse_answer(stored: str) -> Fields:
    values = json.loads(stored)
    listed = zip(_LISTED_FIELDS.items(), values, strict=False)
    fields = {name: value for (name, absent), value in listed if value != absent}
    return fields | values[-1] if len(values) > len(_LISTED_FIELDS) else fields
