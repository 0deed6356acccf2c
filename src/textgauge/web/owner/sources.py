"""The list of sources, each one's list of targets, and adding to them."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from textgauge.judging.editing import judge_pair
from textgauge.model.entries import sentence
from textgauge.model.errors import InputError
from textgauge.store.browsing import language_pairs, source_rows
from textgauge.store.database import Database
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.owner.selecting import Listing, TheView
from textgauge.web.owner.sentences import check_stamp, entry_of, spell_score
from textgauge.web.site import TheSite

router = APIRouter()


@router.get("/sources")
def sources(request: Request, site: TheSite, view: TheView) -> Response:
    with site.reading() as database, database.snapshot():
        numbers, values = Listing.of(site, database, None).shown(database, view)
        rows = source_rows(database, numbers)
    return pages.page(request, "sentences/sources.html", status=200, rows=rows, **values)


@router.get("/sources/{source:int}")
def targets(request: Request, site: TheSite, source: int, view: TheView) -> Response:
    with site.reading() as database, database.snapshot():
        entry = entry_of(database, source)
        numbers, values = Listing.of(site, database, source).shown(database, view)
        pairs, known = language_pairs(database, source), database.numbers()
    by_number, at = {target.number: target for target in entry.targets}, known.index(source)
    return pages.page(
        request,
        "sentences/targets.html",
        status=200,
        entry=entry,
        rows=[by_number[number] for number in numbers],
        pairs=pairs if len(pairs) > 1 else {},
        before=known[at - 1] if at else None,
        after=known[at + 1] if at + 1 < len(known) else None,
        spell_score=spell_score,
        **values,
    )


@router.post("/sources")
def add_pair(request: Request, site: TheSite, source: Text = "", target: Text = "") -> Response:
    if not sentence(source):
        raise InputError("the source is empty. Type a sentence.")
    with site.writing() as database:
        return _add(request, database, source, target)


@router.post("/sources/{source:int}/targets")
def add_target(request: Request, site: TheSite, source: int, stamp: Text, target: Text = "") -> Response:
    with site.writing() as database:
        check_stamp(stamp, Listing.of(site, database, source).stamp([]), "The source has")
        return _add(request, database, entry_of(database, source).source, target)


def _add(request: Request, database: Database, source: str, text: str) -> Response:
    if not sentence(text):
        raise InputError("the target is empty. Type a translation.")
    is_new = database.add_pairs([(source, text)])
    entry, target = judge_pair(database, source=source, target=text)
    message = "The pair was added." if is_new else "This pair was in the database already."
    return pages.done(request, f"/sources/{entry.number}/targets/{target.number}", message)
