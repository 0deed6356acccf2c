"""The editor of a source's information items."""

from contextlib import nullcontext
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from textgauge.core.entries import Entry, sentence
from textgauge.core.errors import InputError, plural
from textgauge.judging.evaltrans.editing import edit_items
from textgauge.judging.evaltrans.listing import verdict_count
from textgauge.store.browsing import item_ids
from textgauge.store.database import Database
from textgauge.web import pages
from textgauge.web.backups import UNDOABLE, backed_up
from textgauge.web.fields import Flag, Text
from textgauge.web.owner.sentences import check_stamp, entry_of, stamp_of
from textgauge.web.site import TheSite

router = APIRouter()


def items_stamp(database: Database, entry: Entry) -> str:
    return stamp_of(entry.source, entry.items, item_ids(database, entry.number))


@router.get("/sources/{source:int}/items")
def items(request: Request, site: TheSite, source: int) -> Response:
    with site.reading() as database, database.snapshot():
        entry = entry_of(database, source)
        stamp = items_stamp(database, entry)
    verdicts = [verdict_count(entry, position) for position in range(len(entry.items))]
    return pages.page(request, "sentences/items.html", entry=entry, stamp=stamp, verdicts=verdicts)


@router.post("/sources/{source:int}/items")
def add_item(request: Request, site: TheSite, source: int, stamp: Text, text: Text = "") -> Response:
    with site.writing() as database:
        _as_shown(database, source, stamp)
        position = len(edit_items(database, source=source, add=[text]).items) - 1
    return pages.done(request, f"/sources/{source}/items#new", f"Added item {position}.")


@router.post("/sources/{source:int}/items/{position:int}")
def change_item(
    request: Request,
    site: TheSite,
    source: int,
    position: int,
    stamp: Text,
    action: Annotated[Literal["edit", "delete", "up", "down"], Form()],
    text: Text = "",
    confirmed: Flag = False,
) -> Response:
    path = f"/sources/{source}/items"
    with site.writing() as database:
        entry = _as_shown(database, source, stamp)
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
        with backed_up(site, database, reason) if count else nullcontext() as undo:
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


def _as_shown(database: Database, source: int, stamp: str) -> Entry:
    entry = entry_of(database, source)
    check_stamp(stamp, items_stamp(database, entry), "The source or its items have")
    return entry


def _ask(action: str, position: int, verdicts: str) -> Response:
    if action == "delete":
        return pages.ask(f"Delete item {position} and its {verdicts}? {UNDOABLE}", "Delete")
    return pages.ask(
        f"Item {position} has {verdicts}. Verdicts stay with a reworded item, and may be wrong if its "
        f"meaning changes. {UNDOABLE}",
        "Reword",
    )
