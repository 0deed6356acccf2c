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
from textgauge.io.output import LOGS
from textgauge.store import holdings as counting
from textgauge.store import undoing
from textgauge.store.copying import copy_database
from textgauge.store.database import Database
from textgauge.store.differences import Difference, differences
from textgauge.web.site import Site

SPARE = 100 * 10**6  # bytes that a backup leaves free, so that judges can still save
FIRST = "Any campaigns and their links go too. A backup is made first."
UNDOABLE = "A backup is made first, so you can undo this."
_TIME = "%Y-%m-%dT%H-%M-%S.%fZ"
_NAME = re.compile(r"([0-9T.-]+Z)-before-([a-z0-9-]+)\.db")


@dataclass(frozen=True)
class Backup:
    path: Path
    made: datetime
    reason: str
    size: int  # in bytes
    can_undo: bool

    @property
    def time(self) -> str:
        return self.made.astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")


def folder(site: Site) -> Path:
    return site.path.with_name(f"{site.path.name}.backups")


@contextmanager
def backed_up(site: Site, database: Database, reason: str) -> Iterator[str]:
    """Use it within `site.writing()`, outside any transaction. Gives the `undo` of `pages.done`.

    `reason` completes "before ...", as "deleting 3 sources" does. The copy, the block and the record of what
    it changed are one transaction, so no other writer's work can be taken for the block's. If any of them
    fails, nothing is changed, and the copy is removed.
    """
    words = re.sub(r"[^a-z0-9]+", "-", reason.lower().replace(",", ""))[:60].strip("-") or "a-change"
    path = folder(site) / f"{datetime.now(UTC).strftime(_TIME)}-before-{words}.db"
    try:
        with database.transaction(), site.reading() as before:  # which sees nothing until the commit
            _copy(site, before, path)
            yield f"/backups/{path.name}/undo"
            _record(_record_of(site, path), differences(before, database))
    except Exception:
        with suppress(OSError):
            remove(site, path)
            path.parent.rmdir()  # if it is empty
        raise


def _copy(site: Site, database: Database, path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        size = sum(file.stat().st_size for file in _with_logs(site.path.resolve()) if file.exists())
        if (free := shutil.disk_usage(path.parent).free) < size + SPARE:
            raise InputError(
                f"the disk has {spell_size(free)} free, too little for the backup that comes first. Nothing "
                "was changed. Delete old backups on the Database page, or free some space."
            )
        draft = path.with_suffix(".part")  # so that one that a crash cuts short is not offered
        try:
            copy_database(database, draft, keep_links=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"no backup can be made here: {error.strerror}. Nothing was changed. Make this a folder that "
            "can be written.",
            file=str(path.parent),
        ) from None


def _record_of(site: Site, backup: Path) -> Path:
    """What the action after this backup changed is kept until the server stops."""
    return site.folder / f"{backup.stem}.jsonl"


def _record(path: Path, changed: Iterable[Difference]) -> None:
    try:
        with path.open("w", encoding="ascii") as file:
            file.writelines(f"{json.dumps(difference)}\n" for difference in changed)
    except OSError as error:
        raise InputError(
            f"the record for Undo cannot be written to the temporary folder: {error.strerror}. Nothing was "
            "changed. Free some space there."
        ) from None


def undo(site: Site, database: Database, backup: Backup) -> None:
    """Take back the action that followed this backup, and nothing else. Use it within `site.writing()`."""
    if not backup.can_undo:
        raise InputError(
            "this has been undone already, or the server was restarted since. Nothing was changed. The "
            "Database page can restore the whole backup."
        )
    record = _record_of(site, backup.path)
    with Database(backup.path) as before, record.open(encoding="ascii") as lines:
        undoing.undo(database, before, (Difference(*json.loads(line)) for line in lines))
    record.unlink()


def holdings(database: Database) -> str:
    """What would be lost with the database, in words. Empty if there is nothing to back up."""
    held = counting.holdings(database)
    return str(held) if any(astuple(held)) or database.version_id else ""


def backups(site: Site) -> list[Backup]:
    """The newest first. Other files in the folder are not ours."""
    found = []
    for path in folder(site).glob("*.db"):
        with suppress(ValueError, OSError):
            if match := _NAME.fullmatch(path.name):
                made = datetime.strptime(match[1], _TIME).replace(tzinfo=UTC)
                reason, can_undo = match[2].replace("-", " "), _record_of(site, path).exists()
                found.append(Backup(path, made, reason, path.stat().st_size, can_undo))
    return sorted(found, key=lambda backup: backup.made, reverse=True)


def remove(site: Site, path: Path) -> None:
    for file in (_record_of(site, path), *_with_logs(path)):
        file.unlink(missing_ok=True)


def _with_logs(path: Path) -> list[Path]:
    return [path, *(Path(f"{path}{log}") for log in LOGS)]


def spell_size(size: int) -> str:
    unit, name = (10**9, "GB") if size >= 10**9 else (10**6, "MB")
    return f"{size / unit:,.1f} {name}"
