"""All that a judge's link reaches."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp

from textgauge.web.pages import new_app
from textgauge.web.site import Site


@contextmanager
def judge_app(site: Site) -> Iterator[tuple[ASGIApp, Callable[[str], Awaitable[object | None]]]]:
    async def find_judge(key: str) -> None:
        return None

    yield new_app(site, "judge/error.html"), find_judge
