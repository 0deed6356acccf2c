"""What other changes to a database mean for its campaigns."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence

from textgauge.core.errors import InputError, issue_warning, plural
from textgauge.store.campaigns.judges import renumber
from textgauge.store.history import Change

_REMEDY = "or delete the campaign first, which keeps its judgments."


def drop_questions(
    connection: sqlite3.Connection, sources: Sequence[int], targets: Sequence[int] | None = None
) -> None:
    """Before these sources are deleted, or only their targets of these numbers."""
    given = {"sources": json.dumps(sources), "targets": None if targets is None else json.dumps(targets)}
    found = connection.execute(
        """SELECT q.id, c.name FROM campaign_questions q JOIN campaigns c ON c.id = campaign
        WHERE source IN (SELECT value FROM json_each(:sources)) AND (:targets IS NULL OR EXISTS (
            SELECT 1 FROM json_each(q.outputs) o JOIN targets t ON t.id = json_extract(o.value, '$[0]')
            WHERE t.number IN (SELECT value FROM json_each(:targets))))""",
        given,
    ).fetchall()
    judges: set[int] = set()
    lost: Counter[str] = Counter()
    for question, name in found:
        own = connection.execute(
            "SELECT judge FROM campaign_tasks WHERE question = ?", (question,)
        ).fetchall()
        judges.update(judge for (judge,) in own)
        lost[name] += len(own)
        connection.execute("DELETE FROM campaign_questions WHERE id = ?", (question,))
    renumber(connection, judges)
    for name, count in lost.items():
        issue_warning(f"campaign '{name}' loses what was deleted, and with it {plural(count, 'task')}.")


def warn_of(connection: sqlite3.Connection, fate: str) -> None:
    for (name,) in connection.execute("SELECT name FROM campaigns ORDER BY id").fetchall():
        issue_warning(f"campaign '{name}' was {fate}.")


def refuse_new_text(change: Change, key: int, place: str) -> None:
    """Judges would go on seeing the old text, and their answers would count for the new."""
    query = """SELECT name FROM keys k JOIN campaigns c USING (test_set, language_pair)
        WHERE k.id = ? AND k.system IN (SELECT value FROM json_each(c.systems))"""
    for (name,) in change.run(query, (key,)).fetchall():
        raise InputError(
            f"{place}: the text cannot be replaced while campaign '{name}' has it. Give the new text another "
            f"system or test set, {_REMEDY}"
        )


def refuse_new_scale(change: Change, dimension: str, place: str) -> None:
    query = "SELECT name FROM campaigns WHERE protocol = ? AND protocol != 'ranking'"
    for (name,) in change.run(query, (dimension,)).fetchall():
        raise InputError(
            f"{place}: the scale cannot be replaced while campaign '{name}' is judged on it. Name another "
            f"dimension, {_REMEDY}"
        )
