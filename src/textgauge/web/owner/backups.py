"""Undoing an action, and restoring, downloading and deleting the backups that the first page lists."""

from contextlib import nullcontext

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from textgauge.core.errors import InputError, plural
from textgauge.store.database import Database, copy_database
from textgauge.web import files, pages
from textgauge.web.backups import Backup, backed_up, backups, format_size, holdings, remove, undo_action
from textgauge.web.fields import Flag
from textgauge.web.request_warnings import collected_warnings
from textgauge.web.state import AppState, State

router = APIRouter(prefix="/backups")


def _backup_named(state: AppState, name: str) -> Backup:
    for backup in backups(state):
        if backup.path.name == name:
            return backup
    raise HTTPException(404, "There is no such backup. It may have been deleted: see the Database page.")


@router.get("/{name}")
def download(state: State, name: str) -> Response:
    """Send a backup without the judges' links, since a download may be passed on."""
    with Database(_backup_named(state, name).path) as backup:
        try:
            response = files.download(state, name, lambda path: copy_database(backup, path, keep_links=False))
        except OSError as error:
            raise InputError(f"{error.strerror}. Free some space in the temporary folder.") from None
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'  # whole, however long
    return response


@router.post("/{name}/undo")
def undo(request: Request, state: State, name: str) -> Response:
    with collected_warnings() as warnings, state.writing() as database:
        backup = _backup_named(state, name)
        undo_action(state, database, backup)
    return pages.done(
        request, "/", f"Undid {backup.reason}. All that was saved since stays.", warnings=warnings
    )


@router.post("/{name}/restore")
def restore(request: Request, state: State, name: str, confirmed: Flag = False) -> Response:
    with state.writing() as database:
        backup = _backup_named(state, name)
        moment = f"the state of {backup.time}, before {backup.reason}"
        with Database(backup.path) as earlier:
            held, held_now = holdings(earlier) or "nothing", holdings(database)
            if not confirmed:
                aside = (
                    f" The database now holds {held_now}. All that was judged or changed since is set aside, "
                    "in a new backup: every judge's answers, in every campaign."
                )
                question = f"Take the whole database back to {moment}? That holds {held}."
                return pages.ask(question + aside * bool(held_now), "Restore")
            with backed_up(state, database, "restoring") if held_now else nullcontext() as undo_path:
                database.restore(earlier)
    return pages.done(request, "/", f"Restored {moment}.", undo=undo_path)


@router.post("/{name}/delete")
def delete(request: Request, state: State, name: str, confirmed: Flag = False) -> Response:
    backup = _backup_named(state, name)
    return _delete(request, state, [backup], f"the backup of {backup.time}", confirmed)


@router.post("/{name}/delete-older")
def delete_older(request: Request, state: State, name: str, confirmed: Flag = False) -> Response:
    oldest_kept = _backup_named(state, name)
    older = [backup for backup in backups(state) if backup.made < oldest_kept.made]
    return _delete(
        request, state, older, f"{plural(len(older), 'backup')} from before {oldest_kept.time}", confirmed
    )


def _delete(request: Request, state: AppState, chosen: list[Backup], what: str, confirmed: bool) -> Response:
    size = format_size(sum(backup.size for backup in chosen))
    if not confirmed:
        return pages.ask(f"Delete {what} ({size})? This cannot be undone.", "Delete")
    with state.writing():  # A restore may be reading one.
        for backup in chosen:
            try:
                remove(state, backup.path)
            except OSError as error:
                remedy = "Check the permissions of its folder."
                raise InputError(f"{error.strerror}. {remedy}", file=str(backup.path)) from None
    return pages.done(request, "/", f"Deleted {what} ({size}).")
