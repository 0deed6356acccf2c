"""Copies of the database from before each change that destroys something, and undoing such a change."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.io.output import SQLITE_LOG_SUFFIXES
from textgauge.store.database import Database, copy_database
from textgauge.store.differences import Difference, differences
from textgauge.store.queries import count_contents
from textgauge.store.undo import undo
from textgauge.web.state import AppState

SPARE = 100 * 10**6  # bytes that a backup leaves free, so that judges can still save
REPLACEMENT_NOTE = "Any campaigns and their links go too. A backup is made first."
UNDO_NOTE = "A backup is made first, so you can undo this."
_TIME = "%Y-%m-%dT%H-%M-%S.%fZ"
_NAME = re.compile(r"([0-9T.-]+Z)-before-([a-z0-9-]+)\.db")


@dataclass(frozen=True)
class Backup:
    """A copy of the database in the folder of backups."""

    path: Path
    made: datetime
    reason: str
    size: int  # in bytes
    can_undo: bool

    @property
    def time(self) -> str:
        return self.made.astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")


def folder(state: AppState) -> Path:
    """Return the folder of backups, which is beside the database."""
    return state.path.with_name(f"{state.path.name}.backups")


@contextmanager
def backed_up(state: AppState, database: Database, reason: str) -> Iterator[str]:
    """Back the database up before the block, and yield the `undo` of `pages.done`.

    Use it within `state.writing()`, outside any transaction. `reason` completes "before ...", as "deleting 3
    sources" does. The copy, the block and the record of what it changed are one transaction, so no other
    writer's work can be taken for the block's. If any of them fails, nothing is changed, and the copy
    is removed.
    """
    words = re.sub(r"[^a-z0-9]+", "-", reason.lower().replace(",", ""))[:60].strip("-") or "a-change"
    path = folder(state) / f"{datetime.now(UTC).strftime(_TIME)}-before-{words}.db"
    try:
        with database.transaction(), state.reading() as before:  # which sees nothing until the commit
            _copy(state, before, path)
            yield f"/backups/{path.name}/undo"
            _record(_record_of(state, path), differences(before, database))
    except Exception:
        with suppress(OSError):
            remove(state, path)
            path.parent.rmdir()  # if it is empty
        raise


def _copy(state: AppState, database: Database, path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        size = sum(file.stat().st_size for file in _with_logs(state.path.resolve()) if file.exists())
        if (free := shutil.disk_usage(path.parent).free) < size + SPARE:
            raise InputError(
                f"the disk has {format_size(free)} free, too little for the backup that comes first. Nothing "
                "was changed. Delete old backups on the Database page, or free some space."
            )
        temp = path.with_suffix(".part")  # so that one that a crash cuts short is not offered
        try:
            copy_database(database, temp, keep_links=True)
            temp.replace(path)
        finally:
            temp.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"no backup can be made here: {error.strerror}. Nothing was changed. Make this a folder that "
            "can be written.",
            file=str(path.parent),
        ) from None


def _record_of(state: AppState, backup: Path) -> Path:
    """Return the file that has what the action after this backup changed, until the server stops."""
    return state.folder / f"{backup.stem}.jsonl"


def _record(path: Path, changed: Iterable[Difference]) -> None:
    try:
        with path.open("w", encoding="ascii") as file:
            file.writelines(f"{json.dumps(difference)}\n" for difference in changed)
    except OSError as error:
        raise InputError(
            f"the record for Undo cannot be written to the temporary folder: {error.strerror}. Nothing was "
            "changed. Free some space there."
        ) from None


def undo_action(state: AppState, database: Database, backup: Backup) -> None:
    """Take back the action that followed this backup, and nothing else. Use it within `state.writing()`."""
    if not backup.can_undo:
        raise InputError(
            "this has been undone already, or the server was restarted since. Nothing was changed. The "
            "Database page can restore the whole backup."
        )
    record = _record_of(state, backup.path)
    with Database(backup.path) as before, record.open(encoding="ascii") as lines:
        undo(database, before, (Difference(*json.loads(line)) for line in lines))
    record.unlink()


def holdings(database: Database) -> str:
    """Describe what would be lost with the database. Empty if there is nothing to back up."""
    held = count_contents(database)
    return str(held) if any(astuple(held)) or database.version_id else ""


def backups(state: AppState) -> list[Backup]:
    """Return the backups, the newest first. Other files in the folder are not ours."""
    listed = []
    for path in folder(state).glob("*.db"):
        with suppress(ValueError, OSError):
            if match := _NAME.fullmatch(path.name):
                made = datetime.strptime(match[1], _TIME).replace(tzinfo=UTC)
                reason, can_undo = match[2].replace("-", " "), _record_of(state, path).exists()
                listed.append(Backup(path, made, reason, path.stat().st_size, can_undo))
    return sorted(listed, key=lambda backup: backup.made, reverse=True)


def remove(state: AppState, path: Path) -> None:
    """Delete a backup, with its logs and its record for undoing."""
    for file in (_record_of(state, path), *_with_logs(path)):
        file.unlink(missing_ok=True)


def _with_logs(path: Path) -> list[Path]:
    return [path, *(Path(f"{path}{log}") for log in SQLITE_LOG_SUFFIXES)]


def format_size(size: int) -> str:
    """Return a number of bytes in MB or GB."""
    unit, name = (10**9, "GB") if size >= 10**9 else (10**6, "MB")
    return f"{size / unit:,.1f} {name}"
