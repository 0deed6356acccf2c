"""What all requests share: the database's connections, a folder for uploads, and the server's settings."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated

from fastapi import Depends, Request

from textgauge.io.output import scratch_folder
from textgauge.store.database import Database


class Busy(Exception):
    """A long change, such as an import, is under way."""


class Site:
    def __init__(self, path: Path, *, upload_limit: int, public_url: str | None) -> None:
        self.path = path
        self.upload_limit = upload_limit  # in megabytes
        self.public_url = public_url
        self.owner_key = secrets.token_urlsafe(24)
        self._writer = Database(path, create=True)
        try:
            with self._writer.transaction():  # Upgrades the format, which readers would do to a copy.
                pass
        except BaseException:
            self._writer.close()
            raise
        self._turn = threading.RLock()
        self._readers: SimpleQueue[Database] = SimpleQueue()
        self._kept = ExitStack()
        self.folder = self._kept.enter_context(scratch_folder())  # removed when the server stops

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """A connection that waits for no writer."""
        try:
            database = self._readers.get_nowait()
        except Empty:
            database = Database(self.path)
        try:
            yield database
        finally:
            self._readers.put(database)

    @contextmanager
    def writing(self, patience: float = 30) -> Iterator[Database]:
        """Writers queue here, because SQLite would have them poll."""
        if not self._turn.acquire(timeout=patience):
            raise Busy
        try:
            yield self._writer
        finally:
            self._turn.release()

    def close(self) -> None:
        while not self._readers.empty():
            self._readers.get().close()
        if self._turn.acquire(timeout=0.2):  # Otherwise the change under way is lost, as in a kill.
            self._writer.close()
        self._kept.close()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
