"""The judges' way to the database. Reading never waits for a writer, and saves share their commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from textgauge.judging import campaigns
from textgauge.judging.campaigns import Answer, DeadLink, Judge, Progress, Task
from textgauge.store.campaigns.tasks import outbox_name
from textgauge.store.database import Database
from textgauge.web.judge.clerk import Clerk
from textgauge.web.site import Site

T = TypeVar("T")
_PATIENCE = 4  # seconds that saves wait for the owner's change, before their browsers are told to try again


class Desk:
    def __init__(self, site: Site) -> None:
        @contextmanager
        def transaction() -> Iterator[Database]:
            with site.writing(_PATIENCE) as database, database.transaction():
                yield database

        self._reader, self._writer = Clerk(site.reading), Clerk(transaction)
        self._judges: dict[str, Judge] = {}

    async def find_judge(self, token: str) -> Judge | None:
        """From memory if possible, so the link may have died since. The other methods then raise DeadLink."""
        if judge := self._judges.get(token):
            return judge
        if judge := await self._reader.do(lambda database: campaigns.judge_by_token(database, token)):
            self._judges[token] = judge
        return judge

    async def check(self, judge: Judge) -> None:
        self._judges.pop(judge.token, None)
        if await self.find_judge(judge.token) is None:
            raise DeadLink("the link was revoked.")

    async def task(self, judge: Judge, position: int | None) -> Task | None:
        return await self._do(self._reader, judge, lambda database: campaigns.task(database, judge, position))

    async def outbox_name(self, judge: Judge) -> str:
        return await self._do(self._reader, judge, lambda database: outbox_name(database, judge))

    async def answer(self, judge: Judge, given: Answer) -> Progress:
        """Returns only when the answer is on the disk."""
        return await self._do(self._writer, judge, lambda database: campaigns.answer(database, judge, given))

    async def _do(self, clerk: Clerk, judge: Judge, work: Callable[[Database], T]) -> T:
        try:
            return await clerk.do(work)
        except DeadLink:
            self._judges.pop(judge.token, None)
            raise

    def close(self) -> None:
        self._reader.close()
        self._writer.close()
