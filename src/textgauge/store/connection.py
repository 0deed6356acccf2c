"""The SQLite file: opening it safely, transactions, snapshots, and its errors in plain words.

Only SQLite opens an existing file here. Closing any other handle on it would drop this process's locks.
"""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from textgauge.core.errors import InputError, WarningRecord, advice, issue_warning
from textgauge.store import schema
from textgauge.store.languages import LanguagePairs
from textgauge.store.spellings import Spellings

WRITE_TIMEOUT = 600.0  # seconds that a writer waits for another
_BUSY_TIMEOUT = 2.0  # at a time, since SQLite does not notice Ctrl-C while it waits
OWNER_ONLY = 0o600  # SQLite gives the logs the permissions of their database.
FLUSH_TO_DISK = "PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;"  # macOS's fsync does not.
_LOG_LIMIT = 4 << 20  # bytes in the write-ahead log that call for a checkpoint, about as in SQLite's default
_CREATING = threading.Lock()  # No thread may lock a new file before the handle that made it is closed.

_READ_ONLY = (
    "the database or its folder is read-only. Nothing was changed. Make both writable, or use a copy."
)
_CAUSES = {
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_FULL: "the disk is full. Nothing was changed. Free some space, and try again.",
    sqlite3.SQLITE_IOERR: (
        "the disk failed to read or write, perhaps because it is full. Nothing was changed. Check the disk "
        "and your quota, and try again."
    ),
    sqlite3.SQLITE_BUSY: "another program is writing to the database. Nothing was changed. Try again later.",
    sqlite3.SQLITE_CORRUPT: "the database is damaged or cut short. Copy it again, or restore a backup.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the file and its folder.",
}


def _no_database() -> str:
    return "this is not a textgauge database. " + advice(
        "Check the path; to make a database of a file of judgments, run: textgauge db import NEW.db FILE",
        page="Choose another file.",
    )


def _uri(path: Path, options: str) -> str:
    """Return a file's URI. SQLite refuses a host, so a Windows share's server is part of the path."""
    place = path.as_uri().removeprefix("file://")
    return f"file://{'' if place.startswith('/') else '//'}{place}?{options}"


class DatabaseFile:
    """The connections to one database, which is opened for writing only at its first transaction."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool) -> None:
        self.name = os.fspath(path)
        self._path = Path(os.path.realpath(path))
        self._connections: list[sqlite3.Connection] = []
        self._depth = 0
        self._spellings: tuple[object, Spellings] | None = None
        self._language_pairs: tuple[object, LanguagePairs] | None = None
        self._writing = False
        self._unlocked_at: int | None = None  # the file's time, if it is read without locks
        self._is_new = not os.path.exists(self._path)
        self._stays_exposed = False
        if self._is_new and not create:
            remedy = advice("Check the path, or make one with db import.", page="Was it moved or removed?")
            raise InputError(f"no such database. {remedy}", file=self.name)
        if not self._is_new and not self._path.is_file():
            raise InputError("this is not a file. Name a database file.", file=self.name or "''")
        if not self._is_new and self._path.stat().st_size == 1:  # SQLite would take it for empty.
            raise InputError(_no_database(), file=self.name)
        try:
            with self._translating_errors():
                self._open(create)
        except BaseException:
            self.close(failed=True)
            raise

    @property
    def _connection(self) -> sqlite3.Connection:
        if not self._connections:
            raise InputError("the database is closed. Use it inside its `with` block.", file=self.name)
        return self._connections[-1]

    def _open(self, create: bool) -> None:
        if self._is_new:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with _CREATING, suppress(OSError):  # Where this fails, so does SQLite, which says why.
                self._path.touch(OWNER_ONLY, exist_ok=False)
            self._connect("mode=rwc")
        elif any(os.path.exists(f"{self._path}-{log}") for log in ("wal", "journal")) and not create:
            self._connect("mode=ro")  # Any other connection would fold the log into the file as it closes.
        elif self._is_writable():
            self._connect("mode=rw")  # A read-only one would leave an empty log behind.
        elif os.path.exists(f"{self._path}-wal"):
            self._connect("mode=ro")
        else:
            self._unlocked_at = self._path.stat().st_mtime_ns
            self._connect("immutable=1")  # Locks need files beside the database.
        version = self._version()
        if version == 0 and not create:
            raise InputError(_no_database(), file=self.name)
        if version == 0:
            self._start_writing()
        elif version < len(schema.STEPS):  # Reading upgrades a temporary copy, and leaves the file alone.
            copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._connection.backup(copy)
            self._connections.append(copy)
            schema.upgrade(copy, version)

    def _is_writable(self) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    def _connect(self, mode: str) -> None:
        self._connections.append(self._new_connection(mode, _BUSY_TIMEOUT))
        # Any Python code raises a waiting KeyboardInterrupt, which ends the statement as SQLITE_INTERRUPT.
        self._connection.set_progress_handler(lambda: 0, 1_000_000)

    def _new_connection(self, mode: str, timeout: float) -> sqlite3.Connection:
        uri = _uri(self._path, mode)
        with _CREATING:
            connection = sqlite3.connect(
                uri, timeout=timeout, uri=True, isolation_level=None, check_same_thread=False
            )
        connection.executescript(f"{FLUSH_TO_DISK} PRAGMA wal_autocheckpoint = 0;")  # See `_checkpoint`.
        return connection

    def _version(self) -> int:
        """Return the number of the file's format, or 0 if it is empty."""
        application, version, tables = self._execute_when_free(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, version, tables) == (0, 0, 0):
            return 0
        if application != schema.APPLICATION_ID or version < 1:
            raise InputError(_no_database(), file=self.name)
        if version > len(schema.STEPS):
            raise InputError(
                f"the database has format {version}, and this textgauge reads up to format "
                f"{len(schema.STEPS)}. Upgrade textgauge.",
                file=self.name,
            )
        return int(version)

    def _start_writing(self) -> None:
        if not self._is_writable():
            raise InputError(_READ_ONLY, file=self.name)
        self._connect("mode=rw")  # The earlier connection stays, for any reading that is under way.
        self._unlocked_at = None
        version = self._version()
        if version == 0:  # An empty file may have been made for us, as by `touch`.
            self._close_to_others()
        settings = "journal_mode = WAL", "synchronous = FULL", "cache_size = -65536"
        for setting in (*settings, f"journal_size_limit = {_LOG_LIMIT}"):
            self._execute_when_free(f"PRAGMA {setting}").fetchall()
        if version < len(schema.STEPS):
            with self._connection:
                self._execute_when_free("BEGIN IMMEDIATE")
                schema.upgrade(self._connection, self._version())
        self._connection.execute("PRAGMA foreign_keys = ON")
        if not self._path.exists():  # From here on, our lock keeps a failed creator from removing it.
            raise InputError("the database was removed just now. Try again.", file=self.name)
        self._writing = True

    def _execute_when_free(self, statement: str) -> sqlite3.Cursor:
        """Run a statement, and try again for as long as another writer has the lock."""
        deadline = time.monotonic() + WRITE_TIMEOUT
        while True:
            try:
                return self._connection.execute(statement)
            except sqlite3.OperationalError as error:
                waits = error.sqlite_errorcode in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
                if not waits or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection, and commit at the end. An inner transaction that fails is undone alone."""
        with self._translating_errors():
            if self._connection and not self._writing:
                self._start_writing()
            connection, inner = self._connection, self._depth > 0
            if inner and not connection.in_transaction:  # SQLite rolls all back after some errors.
                raise InputError("an earlier error undid this transaction. Start it again.", file=self.name)
            self._execute_when_free("SAVEPOINT inner" if inner else "BEGIN IMMEDIATE")
            self._depth += 1
            try:
                if not inner:
                    self._version()  # A newer release may have upgraded the file since it was opened.
                yield connection
                if not inner:
                    self._protect_links(connection)
                connection.execute("RELEASE inner" if inner else "COMMIT")
            except BaseException:
                self.forget_spellings()
                if connection.in_transaction:
                    for statement in ("ROLLBACK TO inner", "RELEASE inner") if inner else ("ROLLBACK",):
                        connection.execute(statement)
                raise
            finally:
                self._depth -= 1
            if not inner:
                self._is_new = False
                self._checkpoint()

    def _checkpoint(self) -> None:
        """Fold a long log into the file, at a moment when no connection can commit.

        In SQLite 3.7.0 to 3.51.2, a commit that resets the log just as another connection starts a checkpoint
        can be lost (https://sqlite.org/wal.html#walresetbug). Automatic checkpoints take no write lock, and
        even a FULL one goes on without it when it is busy. So one connection holds that lock while another
        does the work. The only other checkpoint is that of the last connection to close, which is alone.
        """
        # The commit stands if the disk is full or another writer came first. A later one tries again.
        with suppress(sqlite3.Error, OSError):
            if os.path.getsize(f"{self._path}-wal") > _LOG_LIMIT:
                with (
                    closing(self._new_connection("mode=rw", 0)) as lock_holder,
                    closing(self._new_connection("mode=rw", 0)) as checkpointer,
                ):
                    lock_holder.execute("BEGIN IMMEDIATE")
                    checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _protect_links(self, connection: sqlite3.Connection) -> None:
        """Make a file private if all users can read it and it holds judges' links, which are passwords."""
        if self._stays_exposed or not self._is_exposed():
            return
        if connection.execute("SELECT 1 FROM campaign_judges WHERE NOT revoked LIMIT 1").fetchall():
            self._close_to_others()
            self._stays_exposed = self._is_exposed()
            if self._stays_exposed:
                outcome = "can read it. Have its owner run chmod o-r on it."
            else:
                outcome = (
                    "could read it. Now only those who may write to it can. If you do not trust the others, "
                    "renew any links that it had before."
                )
            message = f"{self.name} holds judges' links, and all users of this machine {outcome}"
            issue_warning(WarningRecord(message, "readable-links"))

    def _is_exposed(self) -> bool:
        """Tell whether all users can read the file by accident.

        No umask in common use lets all users write, so that was meant. Windows always reports it.
        """
        try:
            return self._path.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH
        except OSError:
            return False

    def _close_to_others(self) -> None:
        """Take away others' access. A group that may write keeps it, as a team shares a file that way."""
        if self._is_exposed():
            with suppress(OSError):  # Only the owner may, and not on every file system.
                mode = 0o660 if self._path.stat().st_mode & stat.S_IWGRP else OWNER_ONLY
                self._path.chmod(mode)
                for log in ("wal", "shm"):
                    os.chmod(f"{self._path}-{log}", mode)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection whose queries see one state of the file, whatever others write."""
        with self._translating_errors():
            # An unfinished query holds the snapshot. Unlike BEGIN, several can overlap in any order.
            holder = self._connection.execute("SELECT 1 FROM sqlite_master")
            try:
                yield self._connection
            finally:
                with suppress(sqlite3.ProgrammingError):  # A reader may be dropped after the file is closed.
                    holder.close()
            if self._unlocked_at is not None and self._unlocked_at != self._path.stat().st_mtime_ns:
                raise InputError("the database was changed while it was read. Try again.", file=self.name)

    def spellings(self, connection: sqlite3.Connection) -> Spellings:
        """Return the spellings, which are read anew once another connection has written."""
        state = connection, connection.execute("PRAGMA data_version").fetchall()
        if self._spellings is None or self._spellings[0] != state:
            self._spellings = state, Spellings(connection)
        return self._spellings[1]

    def language_pairs(self, connection: sqlite3.Connection) -> LanguagePairs:
        """Return the language pairs, which are read anew after any write."""
        if connection.in_transaction:  # A rollback would not show in the state.
            return LanguagePairs(connection)
        state = connection, connection.total_changes, connection.execute("PRAGMA data_version").fetchall()
        if self._language_pairs is None or self._language_pairs[0] != state:
            self._language_pairs = state, LanguagePairs(connection)
        return self._language_pairs[1]

    def forget_spellings(self) -> None:
        """Have the spellings read again, after rows were removed. Those that are added are noticed."""
        self._spellings = None

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Turn SQLite's errors into InputErrors with a cause and a remedy."""
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            cause = _no_database() if code == sqlite3.SQLITE_NOTADB else _CAUSES.get(code)
            raise InputError(
                cause or f"SQLite reports: {error}. If another program changed the file, restore a backup.",
                file=self.name,
            ) from error
        except UnicodeEncodeError as error:
            raise InputError(
                f"the text {error.object[:60]!r} is not valid Unicode. Check its encoding.", file=self.name
            ) from None
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            if self._connections:
                raise
            raise InputError(f"{error.strerror}. Name a file that can be written.", file=self.name) from None

    def close(self, *, failed: bool = False) -> None:
        """Close all connections. With `failed`, remove a file that we created and nobody has used."""
        # The writer closes last, so that it can fold the log into the file.
        while self._connections:
            self._connections.pop(0).close()
        if failed and self._is_new:
            self._remove_if_unused()

    def _remove_if_unused(self) -> None:
        uri = _uri(self._path, "mode=rw")
        with (
            suppress(sqlite3.Error, OSError),
            closing(sqlite3.connect(uri, timeout=0, uri=True)) as connection,
        ):
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # which needs no room for a shared index
            connection.execute("PRAGMA journal_mode = MEMORY").fetchall()  # fails if others have it open
            connection.execute("BEGIN EXCLUSIVE")
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            if not any(connection.execute(f'SELECT 1 FROM "{name}"').fetchone() for (name,) in tables):
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
