"""The list of sources, each one's list of targets, and adding to them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.responses import Response

from textgauge.core.entries import Target, sentence
from textgauge.core.errors import InputError
from textgauge.store import browsing
from textgauge.store.database import Database, find_pair, pairs_of
from textgauge.store.languages import needs_pair
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.owner.selecting import Listing, TheView
from textgauge.web.owner.sentences import check_stamp, entry_of, spell_score
from textgauge.web.site import TheSite

router = APIRouter()


class _TargetRow(NamedTuple):
    target: Target
    judgments: Sequence[browsing.GivenJudgment]
    other_systems: Sequence[str]  # that gave this text too, but were not judged for it
    verdict_judges: Sequence[str]


@router.get("/sources")
def sources(request: Request, site: TheSite, view: TheView) -> Response:
    with site.reading() as database, database.snapshot():
        listing = Listing.of(site, database, None)
        matching = listing.found(database, view)
        numbers, values = listing.paged(database, view, matching, len(matching))
        rows = browsing.source_rows(database, numbers, view.language)
    return pages.page(request, "sentences/sources.html", status=200, rows=rows, **values)


@router.get("/sources/{source:int}")
def targets(request: Request, site: TheSite, source: int, view: TheView) -> Response:
    with site.reading() as database, database.snapshot():
        entry, listing = entry_of(database, source), Listing.of(site, database, source)
        matching = set(listing.found(database, view))
        rows = [(pair, target) for pair, target in listing.target_rows(view) if target.number in matching]
        rows, values = listing.paged(database, view, rows, len(matching))
        sections = {
            pair: _target_rows(database, source, pair, [target for _, target in of_pair])
            for pair, of_pair in groupby(rows, key=lambda row: row[0])
        }
        known = (
            sorted(browsing.sources_with_target(database, language_pair=view.language))
            if view.language
            else database.numbers()
        )
    return pages.page(
        request,
        "sentences/targets.html",
        status=200,
        entry=entry,
        sections=sections,
        before=max((number for number in known if number < source), default=None),
        after=min((number for number in known if number > source), default=None),
        spell_score=spell_score,
        **values,
    )


def _target_rows(database: Database, source: int, pair: str, shown: Sequence[Target]) -> list[_TargetRow]:
    judgments = browsing.given_judgments(database, source, language_pair=pair)
    systems = browsing.target_systems(database, source, language_pair=pair)
    rows = []
    for target in shown:
        given = judgments.get(target.number, [])
        judged = {judgment.system for judgment in given}
        others = [system for system in systems.get(target.number, []) if system not in judged]
        verdicts = (
            browsing.given_verdicts(database, source, target.number, language_pair=pair)
            if any(target.verdicts)
            else []
        )
        rows.append(_TargetRow(target, given, others, sorted({verdict.judge for verdict in verdicts})))
    return rows


@router.post("/sources")
def add_pair(
    request: Request, site: TheSite, source: Text = "", target: Text = "", language: Text = ""
) -> Response:
    if not sentence(source):
        raise InputError("the source is empty. Type a sentence.")
    with site.writing() as database:
        return _add(request, database, source, target, language.strip())


@router.post("/sources/{source:int}/targets")
def add_target(
    request: Request, site: TheSite, source: int, stamp: Text, target: Text = "", language: Text = ""
) -> Response:
    with site.writing() as database:
        check_stamp(stamp, Listing.of(site, database, source).stamp([]), "The source has")
        return _add(request, database, entry_of(database, source).source, target, language.strip())


def _add(request: Request, database: Database, source: str, text: str, language: str) -> Response:
    if not sentence(text):
        raise InputError("the target is empty. Type a translation.")
    with database.transaction():
        is_new = database.add_pairs([(source, text)], language_pair=language or None)
        numbers = find_pair(database, source, text)
        assert numbers is not None
        if is_new and not language and len(pairs := pairs_of(database, numbers[0])) > 1:
            raise needs_pair("this source", pairs)
    message = "The pair was added." if is_new else "This pair was in the database already."
    query = f"?{urlencode({'language': language})}" if language else ""
    return pages.done(request, f"/sources/{numbers[0]}/targets/{numbers[1]}{query}", message)
