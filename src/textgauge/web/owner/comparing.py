"""The word differences between two targets, at plain or weighted costs."""

from dataclasses import asdict

from fastapi import APIRouter, Request, UploadFile
from starlette.responses import JSONResponse, Response

from textgauge.core.errors import InputError
from textgauge.judging.evaltrans.similar import compare_targets, compare_texts
from textgauge.store.queries import given_judgments
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.files import received
from textgauge.web.owner.selecting import Listing, View
from textgauge.web.owner.sentences import check_version, digest_of, entry_of, format_score, target_of
from textgauge.web.request_warnings import collected_warnings
from textgauge.web.state import State

router = APIRouter()


@router.get("/sources/{source:int}/compare")
def compare(
    request: Request,
    state: State,
    source: int,
    old: int | None = None,
    new: int | None = None,
    language: str = "",
) -> Response:
    """Compare two targets, by default the two that are selected."""
    with state.reading() as database, database.snapshot():
        entry, listing = entry_of(database, source), Listing.of(state, database, source)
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
        version=digest_of(first.text, second.text),
        format_score=format_score,
    )


@router.post("/sources/{source:int}/compare")
def compare_weighted(
    state: State, source: int, old: int, new: int, version: Text, costs: UploadFile, encoding: Text = ""
) -> Response:
    with state.reading() as database, received(state, costs) as paths, collected_warnings() as warnings:
        entry = entry_of(database, source)
        first, second = target_of(entry, old).text, target_of(entry, new).text
        check_version(version, digest_of(first, second), "The targets have")
        if not paths:
            raise InputError("choose a file of edit costs.")
        comparison = compare_targets(
            database, source=source, old=first, new=second, costs=paths[0], encoding=encoding or None
        )
    return JSONResponse(
        asdict(comparison)
        | {"warnings": [pages.without_server_paths(state, warning) for warning in warnings]}
    )
