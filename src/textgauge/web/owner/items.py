"""The editor of a source's information items."""

from contextlib import nullcontext
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from textgauge.core.entries import Entry, sentence
from textgauge.core.errors import InputError, plural
from textgauge.judging.evaltrans.editing import edit_items
from textgauge.judging.evaltrans.listing import verdict_count
from textgauge.store.database import Database
from textgauge.store.queries import item_ids
from textgauge.web import pages
from textgauge.web.backups import UNDO_NOTE, backed_up
from textgauge.web.fields import Flag, Text
from textgauge.web.owner.sentences import check_version, digest_of, entry_of
from textgauge.web.state import State

router = APIRouter()


def items_version(database: Database, entry: Entry) -> str:
    return digest_of(entry.source, entry.items, item_ids(database, entry.number))


@router.get("/sources/{source:int}/items")
def items(request: Request, state: State, source: int) -> Response:
    with state.reading() as database, database.snapshot():
        entry = entry_of(database, source)
        version = items_version(database, entry)
    verdicts = [verdict_count(entry, position) for position in range(len(entry.items))]
    return pages.page(request, "sentences/items.html", entry=entry, version=version, verdicts=verdicts)


@router.post("/sources/{source:int}/items")
def add_item(request: Request, state: State, source: int, version: Text, text: Text = "") -> Response:
    with state.writing() as database:
        _as_shown(database, source, version)
        position = len(edit_items(database, source=source, add=[text]).items) - 1
    return pages.done(request, f"/sources/{source}/items#new", f"Added item {position}.")


@router.post("/sources/{source:int}/items/{position:int}")
def change_item(
    request: Request,
    state: State,
    source: int,
    position: int,
    version: Text,
    action: Annotated[Literal["edit", "delete", "up", "down"], Form()],
    text: Text = "",
    confirmed: Flag = False,
) -> Response:
    path = f"/sources/{source}/items"
    with state.writing() as database:
        entry = _as_shown(database, source, version)
        if position >= len(entry.items):
            raise InputError(f"there is no item {position}. Reload the page.")
        if action in ("up", "down"):
            goal = position + (1 if action == "down" else -1)
            edit_items(database, source=source, move=[(position, goal)])
            return pages.done(request, f"{path}#{action}-{goal}", f"Item {position} is now item {goal}.")
        old, count = entry.items[position], verdict_count(entry, position)
        if action == "edit" and sentence(text) == old:
            return pages.done(request, f"{path}#item-{position}", "The wording is as it was.")
        if count and not confirmed and (action == "delete" or sentence(text)):
            return _ask(action, position, plural(count, "verdict"))
        reason = f"{'deleting' if action == 'delete' else 'rewording'} item {position} of source {source}"
        with backed_up(state, database, reason) if count else nullcontext() as undo:
            if action == "delete":
                edit_items(database, source=source, delete=[position])
            else:
                edit_items(database, source=source, edit={position: text})
    if action == "delete":
        lost = f" and its {plural(count, 'verdict')}" if count else ""
        return pages.done(request, path, f"Deleted the item “{old}”{lost}.", undo=undo)
    doubt = f"it has {plural(count, 'verdict')} from its old wording. Check that they still hold."
    message = f"Reworded item {position}."
    return pages.done(request, f"{path}#item-{position}", message, warnings=[doubt] * bool(count), undo=undo)


def _as_shown(database: Database, source: int, version: str) -> Entry:
    entry = entry_of(database, source)
    check_version(version, items_version(database, entry), "The source or its items have")
    return entry


def _ask(action: str, position: int, verdicts: str) -> Response:
    if action == "delete":
        return pages.ask(f"Delete item {position} and its {verdicts}? {UNDO_NOTE}", "Delete")
    return pages.ask(
        f"Item {position} has {verdicts}. Verdicts stay with a reworded item, and may be wrong if its "
        f"meaning changes. {UNDO_NOTE}",
        "Reword",
    )
