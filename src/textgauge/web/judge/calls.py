"""What the judge's page asks of the server, in JSON.

    GET  /tasks/next   the first open task, or null
    GET  /tasks/N      the task at this position, or null
    POST /answers      saves an answer, and gives the judge's progress

A failure is {"error": TEXT}, with "refused": true if it is no use to send the same again.
"""

import logging
import re
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from textgauge.core.errors import InputError
from textgauge.judging.campaigns import Answer, DeadLink, Judge, Progress, StaleTask, Task
from textgauge.web.judge.desk import Desk
from textgauge.web.site import Busy

Call = Callable[[Desk, Judge, Request], Awaitable[Response]]

_TASK_PATH = re.compile(r"/tasks/(?:next|([1-9][0-9]{0,8}))")
_TASK: TypeAdapter[Task | None] = TypeAdapter(Task | None)
_ANSWER, _PROGRESS = TypeAdapter(Answer), TypeAdapter(Progress)
_LOG = logging.getLogger("uvicorn.error")


def call_for(method: str, path: str) -> Call | None:
    if method == "POST" and path == "/answers":
        return _save
    if method == "GET" and (found := _TASK_PATH.fullmatch(path)):
        return partial(_load, int(found[1]) if found[1] else None)
    return None


async def _load(position: int | None, desk: Desk, judge: Judge, _: Request) -> Response:
    return Response(_TASK.dump_json(await desk.task(judge, position)), media_type="application/json")


async def _save(desk: Desk, judge: Judge, request: Request) -> Response:
    try:
        given = _ANSWER.validate_json(await request.body(), strict=True)
    except (ValidationError, HTTPException):
        await desk.check(judge)  # A dead link gets the same answer whatever it sends.
        raise
    return Response(_PROGRESS.dump_json(await desk.answer(judge, given)), media_type="application/json")


def failure(error: Exception) -> Response:
    status, message = explained(error)
    body: dict[str, Any] = {"error": message, "refused": status in (409, 413, 422)}
    return JSONResponse(body, status)


def explained(error: Exception) -> tuple[int, str]:
    """Never in the error's own words, which may name the database, the campaign or a system."""
    if isinstance(error, DeadLink):
        return 403, "This link is no longer valid. Ask the campaign's owner for a new one."
    if isinstance(error, StaleTask):
        return 409, "The task was changed, deleted or answered in another window after it was shown."
    if isinstance(error, HTTPException):
        return 413, "The answer is too large."
    if isinstance(error, Busy | ClientDisconnect):
        return 503, "The database is busy with a long change."
    if isinstance(error, InputError) and (error.file or isinstance(error.__cause__, sqlite3.Error)):
        _LOG.error("%s", error)
        return 503, "The server cannot use its database. Tell the campaign's owner."
    if isinstance(error, InputError | ValidationError):
        return 422, "The answer does not fit the task."
    _LOG.error("A judge's request failed.", exc_info=error)
    return 500, "The server failed. Tell the campaign's owner."
