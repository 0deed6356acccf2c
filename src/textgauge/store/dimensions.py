"""The dimensions on which judgments are given. Each has one scale at a time."""

import sqlite3
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.store.campaigns.cascade import refuse_new_scale
from textgauge.store.conflicts import Conflict
from textgauge.store.history import Change, SqlRow
from textgauge.store.scales import describe_scale, scale_ends

SCALE_COLUMNS = "scale, low, high, higher_is_better"
VALUE_RANGE = "SELECT min(value), max(value) FROM judgments WHERE dimension = ? AND superseded IS NULL"


class DimensionInUse(NamedTuple):
    """A dimension, with the number of its current judgments."""

    name: str
    scale: Scale
    main: bool
    judgments: int


def scale_of(row: Sequence[Any]) -> Scale:
    """Return the scale that these values of `SCALE_COLUMNS` store."""
    name, low, high, higher_is_better = row
    return Scale(name, low, high, bool(higher_is_better))


def read_dimensions(connection: sqlite3.Connection) -> list[DimensionInUse]:
    """Return the dimensions that have current judgments, the oldest first."""
    rows = connection.execute(
        f"""SELECT name, main, count, {SCALE_COLUMNS} FROM dimensions JOIN (
            SELECT dimension AS id, count(*) AS count FROM judgments WHERE superseded IS NULL GROUP BY 1
        ) USING (id) ORDER BY id"""
    )
    return [DimensionInUse(name, scale_of(scale), bool(main), count) for name, main, count, *scale in rows]


def declare(
    change: Change,
    name: str,
    scale: Scale,
    *,
    main: bool,
    length: int | None = None,
    extremes: tuple[float, float] = (0, 0),
) -> int | None:
    """Add a dimension if need be, and return its id, or None if the database keeps another scale for it.

    `length` is that of the bare column that the values come from, and `extremes` are their least and most.
    """
    query = f"SELECT id, main, length, {SCALE_COLUMNS} FROM dimensions WHERE name = ? AND superseded IS NULL"
    if not (stored := change.run(query, (name,)).fetchone()):
        return _add(change, name, scale, main=main, length=length)
    dimension, was_main, old_length, old_scale = int(stored[0]), stored[1], stored[2], scale_of(stored[3:])

    if old_scale != scale and not _adopts(name, scale, old_scale, extremes):
        old_extremes = change.run(VALUE_RANGE, (dimension,)).fetchone()
        is_used = old_extremes[0] is not None
        if is_used and _adopts(name, old_scale, scale, old_extremes):
            update = f"UPDATE dimensions SET ({SCALE_COLUMNS}, worst, best) = (?, ?, ?, ?, ?, ?) WHERE id = ?"
            change.run(update, (*_columns(scale), *scale_ends(scale), dimension))
            change.rescore_all()
        else:
            place = f"dimension '{name}'"
            conflict = Conflict("scale", place, describe_scale(old_scale), describe_scale(scale))
            if is_used and not ask_to_replace(change, conflict, "dimensions", dimension):
                return None
            refuse_new_scale(change, name, place)
            _retire(change, dimension, place)
            return _add(change, name, scale, main=main, length=length)
    if main and not was_main:
        change.run("UPDATE dimensions SET main = 1 WHERE id = ?", (dimension,))
        change.rescore_all()
    if old_length not in (None, length):
        change.run("UPDATE dimensions SET length = NULL WHERE id = ?", (dimension,))
    return dimension


def former_dimension(change: Change, name: str, scale: Scale, superseded: float) -> int:
    """Return an id under which history on this scale can be kept."""
    query = f"SELECT id FROM dimensions WHERE (name, {SCALE_COLUMNS}) = (?, ?, ?, ?, ?)"
    stored = change.run(query, (name, *_columns(scale))).fetchone()
    return int(stored[0]) if stored else _add(change, name, scale, main=False, superseded=superseded)


def ask_to_replace(change: Change, conflict: Conflict, table: str, row: Hashable) -> bool:
    """Ask whether a new scale, text or document wins. Unlike a new value, it never wins unasked."""
    if change.resolve is None:
        raise InputError(
            f"{conflict.place}: the {conflict.kind} is {conflict.new!r}, but {conflict.old!r} in the "
            "database. Give it another name, or say which of the two to keep."
        )
    return change.new_wins(conflict, table, row)


def _adopts(name: str, scale: Scale, other: Scale, extremes: tuple[float, float]) -> bool:
    """Tell whether values take the other scale, since they fit it and their file named none."""
    unstated = Scale(name, higher_is_better=other.higher_is_better)
    return scale == unstated and other.low <= extremes[0] and extremes[1] <= other.high


def _retire(change: Change, dimension: int, place: str) -> None:
    change.run("UPDATE dimensions SET superseded = ? WHERE id = ?", (change.now, dimension))
    update = "UPDATE judgments SET superseded = ? WHERE dimension = ? AND superseded IS NULL"
    if count := change.run(update, (change.now, dimension)).rowcount:
        change.counts.superseded += count
        message = "the scale was replaced, so all judgments on the old scale are now history."
        change.warn("scale-replaced", message, place)
        change.rescore_all()


def _add(
    change: Change,
    name: str,
    scale: Scale,
    *,
    main: bool,
    length: int | None = None,
    superseded: float | None = None,
) -> int:
    insert = f"""INSERT INTO dimensions (name, {SCALE_COLUMNS}, worst, best, main, length, superseded)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
    values = (name, *_columns(scale), *scale_ends(scale), main, length, superseded)
    return change.run(insert, values).lastrowid or 0


def _columns(scale: Scale) -> SqlRow:
    return scale.name, scale.low, scale.high, scale.higher_is_better
