"""A campaign's judges, and the moving of open tasks between them. A source's tasks move together."""

import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


def add(connection: sqlite3.Connection, campaign: int, name: str) -> int:
    insert = "INSERT INTO campaign_judges (campaign, name, token) VALUES (?, ?, ?)"
    return connection.execute(insert, (campaign, name, _token())).lastrowid or 0


def _token() -> str:
    return secrets.token_hex(20)  # Mail programs cut a link short at a final - or _.


def revoke(connection: sqlite3.Connection, judge: int) -> None:
    connection.execute(
        "INSERT OR IGNORE INTO dead_links SELECT token FROM campaign_judges WHERE id = ?", (judge,)
    )
    connection.execute("UPDATE campaign_judges SET revoked = 1 WHERE id = ?", (judge,))


def renew(connection: sqlite3.Connection, judge: int) -> None:
    revoke(connection, judge)
    connection.execute("UPDATE campaign_judges SET (token, revoked) = (?, 0) WHERE id = ?", (_token(), judge))


def renumber(connection: sqlite3.Connection, judges: Iterable[int]) -> None:
    """Close the gaps in their positions, and count their tasks again."""
    for judge in judges:
        query = (
            "SELECT id, position, answer IS NOT NULL FROM campaign_tasks WHERE judge = ? ORDER BY position"
        )
        rows = connection.execute(query, (judge,)).fetchall()
        connection.executemany(
            "UPDATE campaign_tasks SET position = ? WHERE id = ?",
            [(at, task) for at, (task, position, _) in enumerate(rows, 1) if at != position],
        )
        update = "UPDATE campaign_judges SET (done, total) = (?, ?) WHERE id = ?"
        connection.execute(update, (sum(row[2] for row in rows), len(rows), judge))


def hand_over(connection: sqlite3.Connection, campaign: int) -> None:
    """Revoked judges' open tasks go to those with the least left to do, if they do not have them too."""
    work = _Work(connection, campaign)
    work.hand_over()
    renumber(connection, work.changed)


def share_with(connection: sqlite3.Connection, campaign: int, judge: int) -> None:
    """Give this judge tasks from the end of the longest lists, until that evens nothing out any more."""
    work = _Work(connection, campaign)
    work.hand_over()
    # Each keeps the source that is on the screen.
    spare = {other: work.blocks[other][1:] for other in work.active if other != judge}
    while donors := [other for other in spare if spare[other]]:
        donor = max(donors, key=work.open.__getitem__)
        block = spare[donor].pop()
        if work.open[judge] + len(block) < work.open[donor] and work.fits(block, judge):
            work.move(block, donor, judge)
    renumber(connection, work.changed)


def give_back(connection: sqlite3.Connection, task: int, judge: int) -> None:
    """Let a judge who has answered a task that was moved away have its question again.

    The source's tasks return, unless their present judge has begun them. Then both have this one.
    """
    query = """SELECT judge, question, source FROM campaign_tasks t
        JOIN campaign_questions q ON q.id = question WHERE t.id = ?"""
    ((holder, question, source),) = connection.execute(query, (task,)).fetchall()
    query = """SELECT t.id, question, answer IS NOT NULL FROM campaign_questions q
        CROSS JOIN campaign_tasks t ON question = q.id WHERE source = ? AND judge = ? ORDER BY position"""
    asked = {row[1] for row in connection.execute(query, (source, judge))}
    if question in asked:
        return
    block = connection.execute(query, (source, holder)).fetchall()
    ((last,),) = connection.execute("SELECT total FROM campaign_judges WHERE id = ?", (judge,)).fetchall()
    if any(is_answered for _, _, is_answered in block):
        copy = """INSERT INTO campaign_tasks (question, judge, position, shown)
            SELECT question, ?, ?, shown FROM campaign_tasks WHERE id = ?"""
        connection.execute(copy, (judge, last + 1, task))
    else:
        returning = [number for number, its_question, _ in block if its_question not in asked]
        connection.executemany(
            "UPDATE campaign_tasks SET (judge, position) = (?, ?) WHERE id = ?",
            [(judge, position, number) for position, number in enumerate(returning, last + 1)],
        )
    renumber(connection, [holder, judge])


class _Task(NamedTuple):
    id: int
    question: int


class _Work:
    def __init__(self, connection: sqlite3.Connection, campaign: int) -> None:
        self._run = connection.execute
        query = "SELECT id, revoked, done, total FROM campaign_judges WHERE campaign = ? ORDER BY id"
        judges = self._run(query, (campaign,)).fetchall()
        self.active = [judge for judge, revoked, _, _ in judges if not revoked]
        self.open = {judge: total - done for judge, _, done, total in judges}
        self.changed: set[int] = set()
        self.blocks: dict[int, list[list[_Task]]] = {}  # each judge's open tasks, by source
        self._last = {judge: total for judge, _, _, total in judges}
        self._questions: dict[int, set[int]] = defaultdict(set)
        for judge in self.open:
            by_source = defaultdict(list)
            for task, question, source, is_open in self._run(
                """SELECT t.id, question, source, answer IS NULL FROM campaign_tasks t
                JOIN campaign_questions q ON q.id = question WHERE judge = ? ORDER BY position""",
                (judge,),
            ):
                self._questions[judge].add(question)
                if is_open:
                    by_source[source].append(_Task(task, question))
            self.blocks[judge] = list(by_source.values())

    def fits(self, block: Sequence[_Task], judge: int) -> bool:
        return self._questions[judge].isdisjoint(task.question for task in block)

    def hand_over(self) -> None:
        for donor in sorted(self.open.keys() - self.active):
            for block in self.blocks[donor]:
                if takers := [judge for judge in self.active if self.fits(block, judge)]:
                    self.move(block, donor, min(takers, key=self.open.__getitem__))

    def move(self, block: Sequence[_Task], donor: int, judge: int) -> None:
        for task in block:
            self._last[judge] += 1
            update = "UPDATE campaign_tasks SET (judge, position) = (?, ?) WHERE id = ?"
            self._run(update, (judge, self._last[judge], task.id))
            self._questions[donor].remove(task.question)
            self._questions[judge].add(task.question)
        self.open[donor] -= len(block)
        self.open[judge] += len(block)
        self.changed |= {donor, judge}
