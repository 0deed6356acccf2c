"""Importing and replacing, and the old-or-new dialog."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request
from starlette.responses import Response

from textgauge.core.errors import InputError, listing, plural
from textgauge.judging.exchange.conflicts import StepwiseImport, UnansweredConflicts, outcome_of_new
from textgauge.judging.exchange.importing import import_judgments
from textgauge.store.conflicts import Changes, Resolver, conflict_details
from textgauge.store.database import Database
from textgauge.web import pages
from textgauge.web.backups import REPLACEMENT_NOTE, backed_up, holdings
from textgauge.web.fields import Flag, Text, Upload, Uploads
from textgauge.web.files import saving_uploads
from textgauge.web.request_warnings import collected_warnings
from textgauge.web.session_store import SessionStore
from textgauge.web.state import AppState, State

router = APIRouter(prefix="/imports")


@dataclass(frozen=True)
class PendingImport:
    """An import that waits for answers to its conflicts."""

    files: str  # their names
    replace: bool
    steps: StepwiseImport


WAITING = SessionStore[PendingImport](
    5, "This import is over: it was finished or cancelled, or the server restarted. See the Database page."
)


@router.post("")
def start(
    request: Request,
    state: State,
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
        with state.reading() as database:
            if held := holdings(database):
                question = f"Replace all that the database holds ({held}) with {names}?"
                return pages.ask(f"{question} {REPLACEMENT_NOTE}", "Replace")
    with saving_uploads(state) as uploads:
        paths, source_path, output_paths = (
            uploads.save_all(files),
            uploads.save(source_file),
            uploads.save_all(outputs),
        )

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

        pending = PendingImport(names, replace, StepwiseImport(run))
        with state.writing() as database:
            finished = _attempt(request, state, database, pending)
        if not finished:
            return pages.done(request, f"/imports/{WAITING.put(state, pending, uploads.paths)}")
        uploads.discard()
        return finished


def _attempt(
    request: Request, state: AppState, database: Database, pending: PendingImport, rest: bool | None = None
) -> Response | None:
    """Try the import, and return None if there are conflicts to answer."""
    destroys = (pending.replace or rest or any(pending.steps.answers.values())) and holdings(database)
    reason = "replacing" if pending.replace else "importing"
    try:
        with (
            backed_up(state, database, reason) if destroys else nullcontext() as undo,
            collected_warnings() as warnings,
        ):
            changes = pending.steps.attempt(database, rest=rest)
    except UnansweredConflicts:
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
def show(request: Request, state: State, name: str, conflict: int | None = None) -> Response:
    pending = WAITING.get(state, name)
    conflicts, unanswered = pending.steps.conflicts, pending.steps.unanswered()
    position = (unanswered or [len(conflicts) - 1])[0] if conflict is None else _position(pending, conflict)
    known = conflict_details(conflicts[position])
    return pages.page(
        request,
        "import_conflict.html",
        section="/",
        name=name,
        files=pending.files,
        number=position + 1,
        total=len(conflicts),
        conflict=conflicts[position],
        answer=pending.steps.answers.get(conflicts[position]),
        known=known,
        old_file=known.old_file and pages.without_server_paths(state, known.old_file),
        new_file=known.new_file and pages.without_server_paths(state, known.new_file),
        outcome=outcome_of_new(conflicts[position]),
        rest=Counter(conflicts[other].kind for other in {position, *unanswered}),
    )


def _position(pending: PendingImport, number: int) -> int:
    if not 1 <= number <= len(pending.steps.conflicts):
        raise HTTPException(404, f"This import has no conflict {number}.")
    return number - 1


@router.post("/{name}")
def answer(
    request: Request,
    state: State,
    name: str,
    conflict: Annotated[int, Form()],
    take: Annotated[Literal["old", "new", "all old", "all new"], Form()],
) -> Response:
    with state.writing() as database:
        pending = WAITING.get(state, name)
        steps, takes_new = pending.steps, take.endswith("new")
        steps.answers[steps.conflicts[_position(pending, conflict)]] = takes_new
        rest = takes_new if take.startswith("all") else None
        if rest is None and steps.unanswered():
            return pages.done(request, f"/imports/{name}")
        if finished := _attempt(request, state, database, pending, rest):
            WAITING.drop(state, name)
            return finished
    message = "Your answers, or changes to the database in the meantime, have led to more conflicts."
    return pages.done(request, f"/imports/{name}", warnings=[message])


@router.post("/{name}/cancel")
def cancel(request: Request, state: State, name: str) -> Response:
    with state.writing():  # An attempt may be reading its files.
        WAITING.get(state, name)
        WAITING.drop(state, name)
    return pages.done(request, "/", "The import was cancelled. Nothing was changed.")
