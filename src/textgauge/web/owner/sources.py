"""The list of sources, each one's list of targets, and adding to them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.responses import Response

from textgauge.core.entries import Target, sentence
from textgauge.core.errors import InputError
from textgauge.store import queries
from textgauge.store.database import Database
from textgauge.store.languages import needs_pair
from textgauge.store.queries import find_pair, pairs_of
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.owner.selecting import Listing, RequestedView
from textgauge.web.owner.sentences import check_version, entry_of, format_score
from textgauge.web.state import State

router = APIRouter()


class _TargetRow(NamedTuple):
    target: Target
    judgments: Sequence[queries.GivenJudgment]
    other_systems: Sequence[str]  # that gave this text too, but were not judged for it
    verdict_judges: Sequence[str]


@router.get("/sources")
def sources(request: Request, state: State, view: RequestedView) -> Response:
    with state.reading() as database, database.snapshot():
        listing = Listing.of(state, database, None)
        matching = listing.matching(database, view)
        numbers, values = listing.paged(database, view, matching, len(matching))
        rows = queries.source_rows(database, numbers, view.language)
    return pages.page(request, "sentences/sources.html", status=200, rows=rows, **values)


@router.get("/sources/{source:int}")
def targets(request: Request, state: State, source: int, view: RequestedView) -> Response:
    with state.reading() as database, database.snapshot():
        entry, listing = entry_of(database, source), Listing.of(state, database, source)
        matching = set(listing.matching(database, view))
        rows = [(pair, target) for pair, target in listing.target_rows(view) if target.number in matching]
        rows, values = listing.paged(database, view, rows, len(matching))
        sections = {
            pair: _target_rows(database, source, pair, [target for _, target in of_pair])
            for pair, of_pair in groupby(rows, key=lambda row: row[0])
        }
        known = (
            sorted(queries.sources_with_target(database, language_pair=view.language))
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
        format_score=format_score,
        **values,
    )


def _target_rows(database: Database, source: int, pair: str, shown: Sequence[Target]) -> list[_TargetRow]:
    judgments = queries.given_judgments(database, source, language_pair=pair)
    systems = queries.target_systems(database, source, language_pair=pair)
    rows = []
    for target in shown:
        given = judgments.get(target.number, [])
        judged = {judgment.system for judgment in given}
        others = [system for system in systems.get(target.number, []) if system not in judged]
        verdicts = (
            queries.given_verdicts(database, source, target.number, language_pair=pair)
            if any(target.verdicts)
            else []
        )
        rows.append(_TargetRow(target, given, others, sorted({verdict.judge for verdict in verdicts})))
    return rows


@router.post("/sources")
def add_pair(
    request: Request, state: State, source: Text = "", target: Text = "", language: Text = ""
) -> Response:
    if not sentence(source):
        raise InputError("the source is empty. Type a sentence.")
    with state.writing() as database:
        return _add(request, database, source, target, language.strip())


@router.post("/sources/{source:int}/targets")
def add_target(
    request: Request, state: State, source: int, version: Text, target: Text = "", language: Text = ""
) -> Response:
    with state.writing() as database:
        check_version(version, Listing.of(state, database, source).version([]), "The source has")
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
