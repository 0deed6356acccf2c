"""What routes answer with: pages, one page of a long list, the outcome of a form, and errors."""

import errno
import math
import mimetypes
import os
import re
import secrets
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles

from textgauge.core.errors import InputError
from textgauge.report.page import templates
from textgauge.web.auth import too_large
from textgauge.web.state import AppState, DatabaseBusy

PER_PAGE = 50  # rows of a long list

_Row = TypeVar("_Row")
_TEMPLATES = templates("textgauge.web")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MOST_NOTICES = 100  # that are kept for the pages that will show them


def new_app(state: AppState, error_template: str) -> FastAPI:
    """Return an application with the static files, whose errors are shown with this template or as JSON."""
    quiet = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=quiet)  # type: ignore[arg-type]
    app.state.shared, app.state.notices = state, OrderedDict()
    # Windows's registry may call them plain text, and a browser then refuses to run a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))

    async def explain(request: Request, error: Exception) -> Response:
        status, message = _status_and_message(error)
        message = without_server_paths(state, message)
        if "text/html" in request.headers.get("accept", ""):
            return page(request, error_template, status=status, message=message)
        return JSONResponse({"error": message}, status)

    async def explain_full_disk(request: Request, error: Exception) -> Response:
        if not _is_full_disk(error):
            raise error  # to the handler of `Exception`, which has it logged too
        return await explain(request, error)

    app.add_exception_handler(OSError, explain_full_disk)
    for kind in (InputError, DatabaseBusy, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, explain)
    return app


def _is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return 400, str(error)
    if isinstance(error, DatabaseBusy):
        return 503, "The database is busy with a long change. Nothing was changed. Try again in a moment."
    if _is_full_disk(error) or _is_full_disk(error.__cause__):  # FastAPI wraps what stops an upload.
        return 507, "The server's disk is full. Nothing was changed. Free some space, and try again."
    if isinstance(error, HTTPException):
        if error.status_code == 400:  # from Starlette's parser of forms, which names only its limit
            return 400, f"{error.detail} Nothing was changed. Send less at once, or use the command line."
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        faults = (
            f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}." for fault in error.errors()
        )
        return 400, " ".join(faults)
    return 500, "The server failed. Its terminal has the details."


def without_server_paths(state: AppState, message: str) -> str:
    """Name uploads in a message as their sender knows them, and the database without its folder."""
    if state.path.is_absolute():
        message = message.replace(str(state.path), state.path.name)
    return re.sub(re.escape(f"{state.folder}{os.sep}") + r"([^/\\\s]+[/\\])?", "", message)


def page(request: Request, template: str, *, status: int = 200, **values: object) -> HTMLResponse:
    """Render a template, with the values that every page needs."""
    state: AppState = request.app.state.shared
    html = _TEMPLATES.get_template(template).render(
        root=request.state.root,
        database_name=state.path.name,
        upload_limit=state.upload_limit,
        too_large=too_large(state.upload_limit),
        notice=request.app.state.notices.pop(request.query_params.get("notice"), None),
        **values,
    )
    return HTMLResponse(html, status)


def done(
    request: Request, path: str, message: str = "", *, warnings: Iterable[str] = (), undo: str | None = None
) -> JSONResponse:
    """Send a form's page on to `path`, which shows the message once. `undo` is a path to post to."""
    distinct = [
        without_server_paths(request.app.state.shared, warning) for warning in dict.fromkeys(warnings)
    ]
    if message or distinct:
        name, notices = secrets.token_hex(4), request.app.state.notices
        notices[name] = {"message": message, "warnings": distinct, "undo": undo}
        while len(notices) > _MOST_NOTICES:
            notices.popitem(last=False)
        path, mark, fragment = path.partition("#")
        path += f"{'&' if '?' in path else '?'}notice={name}{mark}{fragment}"
    return JSONResponse({"location": request.state.root + path})


def ask(question: str, action: str) -> JSONResponse:
    """Have the page put this question, and send the form again with confirmed=true if the answer is yes."""
    return JSONResponse({"question": question, "action": action}, 409)


def page_of(rows: Sequence[_Row], page: int) -> tuple[list[_Row], int, int]:
    """Return the rows on the nearest page that exists, its number from 1, and the number of pages."""
    last = max(1, math.ceil(len(rows) / PER_PAGE))
    page = min(max(page, 1), last)
    return list(rows[(page - 1) * PER_PAGE : page * PER_PAGE]), page, last
