"""Copies of the database from before each change that destroys something, in a folder beside it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path

from textgauge.formats.writing import LOGS
from textgauge.judging.exporting import export_judgments
from textgauge.model.errors import InputError, plural
from textgauge.store.database import Database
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

    @property
    def time(self) -> str:
        return self.made.astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")


def folder(site: Site) -> Path:
    return site.path.with_name(f"{site.path.name}.backups")


@contextmanager
def backed_up(site: Site, database: Database, reason: str) -> Iterator[str]:
    """Use it within `site.writing()`, outside any transaction. Gives the `undo` of `pages.done`.

    `reason` completes "before ...", as "deleting 3 sources" does. The block must change all or nothing:
    if it fails, the copy is removed.
    """
    words = re.sub(r"[^a-z0-9]+", "-", reason.lower().replace(",", ""))[:60].strip("-") or "a-change"
    path = folder(site) / f"{datetime.now(UTC).strftime(_TIME)}-before-{words}.db"
    try:
        _copy(site, database, path)
        yield f"/backups/{path.name}/restore"
    except Exception:
        with suppress(OSError):
            remove(path)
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
        export_judgments(database, file=path)
        path.chmod(0o600)
    except OSError as error:
        raise InputError(
            f"no backup can be made here: {error.strerror}. Nothing was changed. Make this a folder that "
            "can be written.",
            file=str(path.parent),
        ) from None


def holdings(database: Database) -> str:
    """What would be lost with the database, in words. Empty if there is nothing to back up."""
    held = database.counts()
    if not any(astuple(held)) and not database.version_id:
        return ""
    judgments = plural(held.judgments + held.rankings + held.verdicts, "judgment")
    return f"{plural(held.sources, 'source')}, {plural(held.targets, 'target')} and {judgments}"


def backups(site: Site) -> list[Backup]:
    """The newest first. Other files in the folder are not ours."""
    found = []
    for path in folder(site).glob("*.db"):
        with suppress(ValueError, OSError):
            if match := _NAME.fullmatch(path.name):
                made = datetime.strptime(match[1], _TIME).replace(tzinfo=UTC)
                found.append(Backup(path, made, match[2].replace("-", " "), path.stat().st_size))
    return sorted(found, key=lambda backup: backup.made, reverse=True)


def remove(path: Path) -> None:
    for file in _with_logs(path):
        file.unlink(missing_ok=True)


def _with_logs(path: Path) -> list[Path]:
    return [path, *(Path(f"{path}{log}") for log in LOGS)]


def spell_size(size: int) -> str:
    unit, name = (10**9, "GB") if size >= 10**9 else (10**6, "MB")
    return f"{size / unit:,.1f} {name}"
