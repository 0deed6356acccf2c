"""All that a judge's link reaches: one page, its files, and the calls in `calls.py`."""

import hashlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager

from fastapi import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from textgauge.core.errors import InputError
from textgauge.core.language import is_pair, normal_pair
from textgauge.judging.campaigns import Judge
from textgauge.web.judge.calls import call_for, explained, failure
from textgauge.web.judge.desk import Desk
from textgauge.web.pages import new_app, page
from textgauge.web.site import Site


@contextmanager
def judge_app(site: Site) -> Iterator[tuple[ASGIApp, Callable[[str], Awaitable[object | None]]]]:
    """The application, and what tells the gate whose link a key is."""
    pages, desk = new_app(site, "judge/error.html"), Desk(site)

    @pages.get("/")
    async def work(request: Request) -> Response:
        judge: Judge = request.state.judge
        try:
            first, outbox = await desk.task(judge, 1), await desk.outbox_name(judge)
        except InputError as error:
            status, message = explained(error)
            return page(request, "judge/error.html", status=status, message=message)
        return page(
            request,
            "judge/work.html",
            judge=judge.name,  # but not the campaign's name, which may well be "ours against theirs"
            protocol=first and first.protocol,
            languages=_languages(first.language_pair if first else None),
            outbox=outbox,
            outbox_of_link=hashlib.sha256(judge.token.encode()).hexdigest()[:20],
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        judge = scope["state"]["judge"]
        response: ASGIApp = pages
        try:
            if isinstance(judge, InputError):
                raise judge
            # The calls skip FastAPI, whose work for a request is about as much as the database's.
            if call := call_for(scope["method"], scope["path"]):
                response = await call(desk, judge, Request(scope, receive))
            else:
                await desk.check(judge)
        except Exception as error:
            response = failure(error)
        await response(scope, receive, send)

    async def find_judge(key: str) -> Judge | InputError | None:
        try:
            return await desk.find_judge(key)
        except InputError as error:  # That says nothing about the link, and the browser must try again.
            return error

    with closing(desk):
        yield app, find_judge


def _languages(pair: str | None) -> list[str]:
    """The source's and the target's, as HTML spells them. An empty one is unknown."""
    tags = normal_pair(pair).split("-") if pair and is_pair(pair) else ["", ""]
    return [tag.replace("_", "-") for tag in tags]
