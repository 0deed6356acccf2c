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
from textgauge.web.shelf import Shelf
from textgauge.web.site import TheSite
from textgauge.web.warned import collected_warnings

router = APIRouter()

_MANY_BYTES = 10**9  # of backups
_ENDINGS = {"xml": ".etdb.xml", "aachen": ".aachen.txt", "csv": ".csv", "tsv": ".tsv", "database": "-copy.db"}
_EXPORTS = Shelf[Path](3, "This export is no longer held. Export again.")


@router.get("/")
def show(request: Request, site: TheSite) -> Response:
    with site.reading() as database:
        report = info_report(database)
    (facts,), (_, *dimensions) = report.records(), report.tables()
    copies, free = backups.backups(site), shutil.disk_usage(site.path.parent).free
    used = sum(backup.size for backup in copies)
    return pages.page(
        request,
        "database.html",
        section="/",
        facts=facts,
        is_empty=not any(facts.values()),
        dimensions=dimensions,
        waiting=WAITING.latest(site),
        backups=copies,
        folder=backups.folder(site).name,
        used=used,
        free=free,
        crowded=used > min(_MANY_BYTES, free),
        spell_size=backups.spell_size,
    )


@router.post("/exports")
def export(
    request: Request,
    site: TheSite,
    format: Annotated[Literal["xml", "aachen", "csv", "tsv", "database"], Form()],
    language: Text = "",
) -> Response:
    """The file is fetched in a second step, so that its warnings can come with this answer."""
    stem = site.path.stem.encode(errors="replace")[:200].decode(errors="ignore")
    path = Path(mkdtemp(dir=site.folder)) / f"{stem}{_ENDINGS[format]}"
    try:
        with site.reading() as database, collected_warnings() as warnings:
            made = export_judgments(database, file=path, language=language or None)
    except BaseException:
        discard(path)
        raise
    written = plural(made.written, "judgment" if format in ("csv", "tsv") else "target")
    return JSONResponse(
        {
            "file": f"{request.state.root}/exports/{_EXPORTS.put(site, path, [path])}",
            "message": f"Wrote {written} to {path.name}.",
            "warnings": [pages.plain(site, warning) for warning in warnings],
        }
    )


@router.get("/exports/{name}")
def exported(site: TheSite, name: str) -> Response:
    path = _EXPORTS.get(site, name)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


@router.post("/clear")
def clear(request: Request, site: TheSite, confirmed: Flag = False) -> Response:
    with site.writing() as database:
        if not (held := backups.holdings(database)):
            return pages.done(request, "/", "The database is empty already.")
        if not confirmed:
            return pages.ask(f"Delete all that the database holds ({held})? {backups.FIRST}", "Clear")
        with backups.backed_up(site, database, "clearing") as undo, collected_warnings() as warnings:
            editing.clear(database)
    return pages.done(request, "/", f"Cleared the database of {held}.", warnings=warnings, undo=undo)
