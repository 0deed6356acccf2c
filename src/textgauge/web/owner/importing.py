"""Importing and replacing, and the old-or-new dialog."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request
from starlette.responses import Response

from textgauge.core.errors import InputError, listing, plural
from textgauge.judging.exchange.conflicts import outcome_of_new
from textgauge.judging.exchange.importing import import_judgments
from textgauge.judging.exchange.stepwise_import import StepwiseImport, Unsettled
from textgauge.store.conflicts import Changes, Resolver, circumstances
from textgauge.store.database import Database
from textgauge.web import pages
from textgauge.web.backups import FIRST, backed_up, holdings
from textgauge.web.fields import Flag, Text, Upload, Uploads, keeping
from textgauge.web.shelf import Shelf
from textgauge.web.site import Site, TheSite
from textgauge.web.warned import collected_warnings

router = APIRouter(prefix="/imports")


@dataclass(frozen=True)
class Pending:
    files: str  # their names
    replace: bool
    steps: StepwiseImport


WAITING = Shelf[Pending](
    5, "This import is over: it was finished or cancelled, or the server restarted. See the Database page."
)


@router.post("")
def start(
    request: Request,
    site: TheSite,
    files: Uploads = None,
    source_file: Upload = None,
    outputs: Uploads = None,
    language: Text = "",
    test_set: Text = "",
    judge: Text = "",
    campaign: Text = "",
    scale: Text = "",
    mqm_weights: Text = "",
    encoding: Text = "",
    replace: Flag = False,
    confirmed: Flag = False,
) -> Response:
    if not (names := listing([file.filename for file in files or () if file.filename])):
        raise InputError("there is nothing to import. Choose at least one file.")
    if replace and not confirmed:
        with site.reading() as database:
            if held := holdings(database):
                question = f"Replace all that the database holds ({held}) with {names}?"
                return pages.ask(f"{question} {FIRST}", "Replace")
    with keeping(site) as kept:
        paths, source_path, output_paths = kept.all(files), kept.one(source_file), kept.all(outputs)

        def run(database: Database, resolve: Resolver) -> Changes:
            return import_judgments(
                database,
                files=paths,
                on_conflict=resolve,
                replace=replace,
                source_file=source_path,
                outputs=output_paths,
                language=language or None,
                test_set=test_set or None,
                judge=judge or None,
                campaign=campaign or None,
                scale=scale or None,
                mqm_weights=mqm_weights or None,
                encoding=encoding or None,
            )

        pending = Pending(names, replace, StepwiseImport(run))
        with site.writing() as database:
            finished = _attempt(request, site, database, pending)
        if not finished:
            return pages.done(request, f"/imports/{WAITING.put(site, pending, kept.paths)}")
        kept.discard()
        return finished


def _attempt(
    request: Request, site: Site, database: Database, pending: Pending, rest: bool | None = None
) -> Response | None:
    """None if there are conflicts to answer."""
    destroys = (pending.replace or rest or any(pending.steps.answers.values())) and holdings(database)
    reason = "replacing" if pending.replace else "importing"
    try:
        with (
            backed_up(site, database, reason) if destroys else nullcontext() as undo,
            collected_warnings() as warnings,
        ):
            changes = pending.steps.attempt(database, rest=rest)
    except Unsettled:
        return None
    start = "Replaced the database with" if pending.replace else "Imported"
    message = f"{start} {pending.files}. {_summary(changes)}"
    return pages.done(request, "/", message, warnings=warnings, undo=undo)


def _summary(changes: Changes) -> str:
    nouns = ("source", "target", "judgment", "ranking", "verdict")
    added = [plural(count, noun) for noun in nouns if (count := getattr(changes, f"{noun}s"))]
    others = {
        "Superseded by the new version": changes.superseded,
        "Left out for the old version": changes.kept,
        "Already there": changes.unchanged,
    }
    parts = [f"{label}: {count:,}." for label, count in others.items() if count]
    return " ".join([f"Added {', '.join(added) or 'nothing'}.", *parts])


@router.get("/{name}")
def show(request: Request, site: TheSite, name: str, conflict: int | None = None) -> Response:
    pending = WAITING.get(site, name)
    conflicts, unanswered = pending.steps.conflicts, pending.steps.unanswered()
    at = (unanswered or [len(conflicts) - 1])[0] if conflict is None else _position(pending, conflict)
    known = circumstances(conflicts[at])
    return pages.page(
        request,
        "import_conflict.html",
        section="/",
        name=name,
        files=pending.files,
        number=at + 1,
        total=len(conflicts),
        conflict=conflicts[at],
        answer=pending.steps.answers.get(conflicts[at]),
        known=known,
        old_file=known.old_file and pages.plain(site, known.old_file),
        new_file=known.new_file and pages.plain(site, known.new_file),
        outcome=outcome_of_new(conflicts[at]),
        rest=Counter(conflicts[each].kind for each in {at, *unanswered}),
    )


def _position(pending: Pending, number: int) -> int:
    if not 1 <= number <= len(pending.steps.conflicts):
        raise HTTPException(404, f"This import has no conflict {number}.")
    return number - 1


@router.post("/{name}")
def answer(
    request: Request,
    site: TheSite,
    name: str,
    conflict: Annotated[int, Form()],
    take: Annotated[Literal["old", "new", "all old", "all new"], Form()],
) -> Response:
    with site.writing() as database:
        pending = WAITING.get(site, name)
        steps, takes_new = pending.steps, take.endswith("new")
        steps.answers[steps.conflicts[_position(pending, conflict)]] = takes_new
        rest = takes_new if take.startswith("all") else None
        if rest is None and steps.unanswered():
            return pages.done(request, f"/imports/{name}")
        if finished := _attempt(request, site, database, pending, rest):
            WAITING.drop(site, name)
            return finished
    message = "Your answers, or changes to the database in the meantime, have led to more conflicts."
    return pages.done(request, f"/imports/{name}", warnings=[message])


@router.post("/{name}/cancel")
def cancel(request: Request, site: TheSite, name: str) -> Response:
    with site.writing():  # An attempt may be reading its files.
        WAITING.get(site, name)
        WAITING.drop(site, name)
    return pages.done(request, "/", "The import was cancelled. Nothing was changed.")
