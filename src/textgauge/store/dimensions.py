"""Each dimension has one scale at a time."""

from collections.abc import Hashable

from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.store.campaigns.cascade import refuse_new_scale
from textgauge.store.conflicts import Conflict
from textgauge.store.history import Change, SqlRow
from textgauge.store.scales import describe_scale, ends

SCALE_COLUMNS = "scale, low, high, higher_is_better"


def scale_of(row: SqlRow) -> Scale:
    return Scale(row[0], row[1], row[2], bool(row[3]))


def _columns(scale: Scale) -> SqlRow:
    return scale.name, scale.low, scale.high, scale.higher_is_better, *ends(scale)


def takes_new(change: Change, conflict: Conflict, table: str, row: Hashable) -> bool:
    """For conflicts that superseding alone does not settle."""
    if change.resolve is None:
        raise InputError(
            f"{conflict.place}: the {conflict.kind} is {conflict.new!r}, but {conflict.old!r} in the "
            "database. Give it another name, or say which of the two to keep."
        )
    return change.takes(conflict, table, row)


def declare(
    change: Change,
    name: str,
    scale: Scale,
    *,
    main: bool,
    length: int | None = None,
    extremes: tuple[float, float] = (0, 0),  # of the values to come
) -> int | None:
    """The dimension's id, or None if the database keeps another scale for it."""
    query = f"SELECT id, main, length, {SCALE_COLUMNS} FROM dimensions WHERE name = ? AND superseded IS NULL"
    if not (found := change.run(query, (name,)).fetchone()):
        return _add(change, name, scale, main, length, None)
    dimension, was_main, old_length, old = int(found[0]), found[1], found[2], scale_of(found[3:])
    if old != scale and not _is_unstated(name, scale, old, extremes):
        query = "SELECT min(value), max(value) FROM judgments WHERE dimension = ? AND superseded IS NULL"
        least, most = change.run(query, (dimension,)).fetchone()
        if least is not None and _is_unstated(name, old, scale, (least, most)):
            update = f"UPDATE dimensions SET ({SCALE_COLUMNS}, worst, best) = (?, ?, ?, ?, ?, ?) WHERE id = ?"
            change.run(update, (*_columns(scale), dimension))
            change.rescore_all()
        else:
            conflict = Conflict("scale", f"dimension '{name}'", describe_scale(old), describe_scale(scale))
            if least is not None and not takes_new(change, conflict, "dimensions", dimension):
                return None
            refuse_new_scale(change, name, conflict.place)
            _retire(change, dimension, conflict.place)
            return _add(change, name, scale, main, length, None)
    if main and not was_main:
        change.run("UPDATE dimensions SET main = 1 WHERE id = ?", (dimension,))
        change.rescore_all()
    if old_length not in (None, length):
        change.run("UPDATE dimensions SET length = NULL WHERE id = ?", (dimension,))
    return dimension


def former_dimension(change: Change, name: str, scale: Scale, superseded: float) -> int:
    """An id under which history on this scale can be kept."""
    query = f"SELECT id FROM dimensions WHERE (name, {SCALE_COLUMNS}) = (?, ?, ?, ?, ?)"
    found = change.run(query, (name, *_columns(scale)[:4])).fetchone()
    return int(found[0]) if found else _add(change, name, scale, False, None, superseded)


def _is_unstated(name: str, scale: Scale, other: Scale, extremes: tuple[float, float]) -> bool:
    """A plain table names no scale, so its values are on the other one if they fit."""
    unstated = Scale(name, higher_is_better=other.higher_is_better)
    return scale == unstated and other.low <= extremes[0] and extremes[1] <= other.high


def _retire(change: Change, dimension: int, place: str) -> None:
    change.run("UPDATE dimensions SET superseded = ? WHERE id = ?", (change.now, dimension))
    update = "UPDATE judgments SET superseded = ? WHERE dimension = ? AND superseded IS NULL"
    if count := change.run(update, (change.now, dimension)).rowcount:
        change.counts.superseded += count
        change.warn("the scale was replaced, so all judgments on the old scale are now history.", place)
        change.rescore_all()


def _add(change: Change, name: str, scale: Scale, main: bool, length: int | None, end: float | None) -> int:
    insert = f"""INSERT INTO dimensions (name, {SCALE_COLUMNS}, worst, best, main, length, superseded)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
    return change.run(insert, (name, *_columns(scale), main, length, end)).lastrowid or 0
