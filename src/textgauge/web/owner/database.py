"""The first page: what the database holds, exporting it, and clearing it."""

import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from starlette.responses import FileResponse, JSONResponse, Response

from textgauge.core.errors import plural
from textgauge.judging.evaltrans import editing
from textgauge.judging.evaltrans.listing import info_report
from textgauge.judging.exchange.exporting import export_judgments
from textgauge.web import backups, pages
from textgauge.web.fields import Flag, Text
from textgauge.web.files import discard
from textgauge.web.owner.importing import WAITING
from textgauge.web.request_warnings import collected_warnings
from textgauge.web.session_store import SessionStore
from textgauge.web.state import State

router = APIRouter()

_MANY_BYTES = 10**9  # of backups
_ENDINGS = {"xml": ".etdb.xml", "aachen": ".aachen.txt", "csv": ".csv", "tsv": ".tsv", "database": "-copy.db"}
_EXPORTS = SessionStore[Path](3, "This export is no longer held. Export again.")


@router.get("/")
def show(request: Request, state: State) -> Response:
    with state.reading() as database:
        report = info_report(database)
    (facts,), (_, *dimensions) = report.records(), report.tables()
    copies, free = backups.backups(state), shutil.disk_usage(state.path.parent).free
    used = sum(backup.size for backup in copies)
    return pages.page(
        request,
        "database.html",
        section="/",
        facts=facts,
        is_empty=not any(facts.values()),
        dimensions=dimensions,
        waiting=WAITING.latest(state),
        backups=copies,
        folder=backups.folder(state).name,
        used=used,
        free=free,
        crowded=used > min(_MANY_BYTES, free),
        format_size=backups.format_size,
    )


@router.post("/exports")
def export(
    request: Request,
    state: State,
    format: Annotated[Literal["xml", "aachen", "csv", "tsv", "database"], Form()],
    language: Text = "",
) -> Response:
    """Write an export, which is fetched in a second step so that its warnings can come with this answer."""
    stem = state.path.stem.encode(errors="replace")[:200].decode(errors="ignore")
    path = Path(mkdtemp(dir=state.folder)) / f"{stem}{_ENDINGS[format]}"
    try:
        with state.reading() as database, collected_warnings() as warnings:
            exported_file = export_judgments(database, file=path, language=language or None)
    except BaseException:
        discard(path)
        raise
    written = plural(exported_file.written, "judgment" if format in ("csv", "tsv") else "target")
    return JSONResponse(
        {
            "file": f"{request.state.root}/exports/{_EXPORTS.put(state, path, [path])}",
            "message": f"Wrote {written} to {path.name}.",
            "warnings": [pages.without_server_paths(state, warning) for warning in warnings],
        }
    )


@router.get("/exports/{name}")
def exported(state: State, name: str) -> Response:
    path = _EXPORTS.get(state, name)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


@router.post("/clear")
def clear(request: Request, state: State, confirmed: Flag = False) -> Response:
    with state.writing() as database:
        if not (held := backups.holdings(database)):
            return pages.done(request, "/", "The database is empty already.")
        if not confirmed:
            return pages.ask(
                f"Delete all that the database holds ({held})? {backups.REPLACEMENT_NOTE}", "Clear"
            )
        with backups.backed_up(state, database, "clearing") as undo, collected_warnings() as warnings:
            editing.clear(database)
    return pages.done(request, "/", f"Cleared the database of {held}.", warnings=warnings, undo=undo)
