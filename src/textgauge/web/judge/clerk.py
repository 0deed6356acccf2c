"""Does database work off the event loop, and all that is waiting in one go."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from textgauge.store.database import Database

T = TypeVar("T")
_Job = tuple[Callable[[Database], Any], asyncio.Future[Any]]
_Outcome = tuple[Any, Exception | None]


class Clerk:
    """One thread. A batch of jobs shares one `session`, and none is answered before that has ended well.

    If the session is a transaction, fifty saves therefore wait for the disk once, and an answer means that
    the save is on it.
    """

    def __init__(self, session: Callable[[], AbstractContextManager[Database]]) -> None:
        self._session = session
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        # A daemon, because a wait for another program's lock must not keep the server from stopping.
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    async def do(self, work: Callable[[Database], T]) -> T:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((work, future))
        return await future

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(timeout=1)

    def _work(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            waiting += [self._jobs.get() for _ in range(self._jobs.qsize())]
            if batch := [job for job in waiting if job is not None]:
                outcomes = self._outcomes(batch)
                with suppress(RuntimeError):  # The loop has closed, and nobody waits.
                    batch[0][1].get_loop().call_soon_threadsafe(_hand_back, batch, outcomes)
            if None in waiting:
                return

    def _outcomes(self, batch: list[_Job]) -> list[_Outcome]:
        try:
            with self._session() as database:
                return [_attempt(work, database) for work, _ in batch]
        except Exception as error:
            return [(None, error)] * len(batch)


def _attempt(work: Callable[[Database], Any], database: Database) -> _Outcome:
    try:
        return work(database), None
    except Exception as error:
        return None, error


def _hand_back(batch: list[_Job], outcomes: list[_Outcome]) -> None:
    for (_, future), (result, error) in zip(batch, outcomes, strict=True):
        if future.cancelled():
            continue
        if error is None:
            future.set_result(result)
        else:
            future.set_exception(error)
