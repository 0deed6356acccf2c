"""Copies of a database: backups, which keep the judges' links, and copies for sharing, which do not."""

import sqlite3
from contextlib import closing
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.store.campaigns import judges as campaign_judges
from textgauge.store.connection import FLUSH_TO_DISK, OWNER_ONLY
from textgauge.store.database import Database, querying


def copy_database(database: Database, path: Path, *, keep_links: bool) -> None:
    """Write the database as of one moment to a new or empty file, which only its owner can read.

    Without `keep_links`, no byte of the copy holds a link to this database: its judges get new ones, which
    work only where the copy itself is served. Give a draft from `whole_path(..., private=True)` as the path,
    so that a failure, which is an `OSError`, leaves nothing behind.
    """
    with querying(database) as connection:
        if connection.in_transaction:  # SQLite would wait for ever.
            raise InputError("a transaction is under way. Copy the database after it.", file=database.path)
        path.touch(OWNER_ONLY)
        try:
            with closing(sqlite3.connect(path.absolute(), isolation_level=None)) as copy:
                copy.executescript(f"{FLUSH_TO_DISK} PRAGMA journal_mode = OFF;")
                connection.backup(copy)
                if not keep_links:
                    _replace_links(copy)
        except sqlite3.OperationalError as error:
            raise OSError(0, f"the copy failed: {error}") from error


def _replace_links(copy: sqlite3.Connection) -> None:
    copy.executescript("PRAGMA journal_mode = OFF; BEGIN;")  # The pages came with the original's mode.
    for judge, revoked in copy.execute("SELECT id, revoked FROM campaign_judges").fetchall():
        campaign_judges.renew(copy, judge)
        if revoked:
            campaign_judges.revoke(copy, judge)
    # Only a rebuilt file has no old tokens in its free pages, or between the rows of a page.
    copy.executescript("DELETE FROM dead_links; VACUUM; PRAGMA journal_mode = WAL;")
