"""The word differences between two targets, at plain or weighted costs."""

from dataclasses import asdict

from fastapi import APIRouter, Request, UploadFile
from starlette.responses import JSONResponse, Response

from textgauge.core.errors import InputError
from textgauge.judging.evaltrans.similar import compare_targets, compare_texts
from textgauge.store.browsing import given_judgments
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.files import received
from textgauge.web.owner.selecting import Listing, View
from textgauge.web.owner.sentences import check_stamp, entry_of, spell_score, stamp_of, target_of
from textgauge.web.site import TheSite
from textgauge.web.warned import collected_warnings

router = APIRouter()


@router.get("/sources/{source:int}/compare")
def compare(
    request: Request,
    site: TheSite,
    source: int,
    old: int | None = None,
    new: int | None = None,
    language: str = "",
) -> Response:
    """Without numbers, of the two selected targets."""
    with site.reading() as database, database.snapshot():
        entry, listing = entry_of(database, source), Listing.of(site, database, source)
        if old is None or new is None:
            if len(selected := listing.selected()) != 2:
                raise InputError(f"select two targets in the list of source {source}, then choose Compare.")
            old, new = selected
        judgments = given_judgments(database, source, language_pair=language)
    first, second = target_of(entry, old), target_of(entry, new)
    return pages.page(
        request,
        "sentences/compare.html",
        entry=entry,
        old=first,
        new=second,
        language=language,
        judgments=judgments,
        scored=listing.target_rows(View(language=language)),
        comparison=asdict(compare_texts(first.text, second.text)),
        stamp=stamp_of(first.text, second.text),
        spell_score=spell_score,
    )


@router.post("/sources/{source:int}/compare")
def compare_weighted(
    site: TheSite, source: int, old: int, new: int, stamp: Text, costs: UploadFile, encoding: Text = ""
) -> Response:
    with site.reading() as database, received(site, costs) as paths, collected_warnings() as warnings:
        entry = entry_of(database, source)
        first, second = target_of(entry, old).text, target_of(entry, new).text
        check_stamp(stamp, stamp_of(first, second), "The targets have")
        if not paths:
            raise InputError("choose a file of edit costs.")
        comparison = compare_targets(
            database, source=source, old=first, new=second, costs=paths[0], encoding=encoding or None
        )
    return JSONResponse(asdict(comparison) | {"warnings": [pages.plain(site, each) for each in warnings]})
