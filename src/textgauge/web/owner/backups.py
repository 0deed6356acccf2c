"""Undoing an action, and restoring, downloading and deleting the backups that the first page lists."""

from contextlib import nullcontext

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from textgauge.core.errors import InputError, plural
from textgauge.store.copying import copy_database
from textgauge.store.database import Database
from textgauge.web import files, pages
from textgauge.web.backups import Backup, backed_up, backups, holdings, remove, spell_size, undo
from textgauge.web.fields import Flag
from textgauge.web.site import Site, TheSite
from textgauge.web.warned import collected_warnings

router = APIRouter(prefix="/backups")


def _named(site: Site, name: str) -> Backup:
    for backup in backups(site):
        if backup.path.name == name:
            return backup
    raise HTTPException(404, "There is no such backup. It may have been deleted: see the Database page.")


@router.get("/{name}")
def download(site: TheSite, name: str) -> Response:
    """A download may be passed on, so it has none of the judges' links."""
    with Database(_named(site, name).path) as backup:
        try:
            response = files.download(site, name, lambda path: copy_database(backup, path, keep_links=False))
        except OSError as error:
            raise InputError(f"{error.strerror}. Free some space in the temporary folder.") from None
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'  # whole, however long
    return response


@router.post("/{name}/undo")
def undo_action(request: Request, site: TheSite, name: str) -> Response:
    with collected_warnings() as warnings, site.writing() as database:
        backup = _named(site, name)
        undo(site, database, backup)
    return pages.done(
        request, "/", f"Undid {backup.reason}. All that was saved since stays.", warnings=warnings
    )


@router.post("/{name}/restore")
def restore(request: Request, site: TheSite, name: str, confirmed: Flag = False) -> Response:
    with site.writing() as database:
        backup = _named(site, name)
        state = f"the state of {backup.time}, before {backup.reason}"
        with Database(backup.path) as earlier:
            held, held_now = holdings(earlier) or "nothing", holdings(database)
            if not confirmed:
                aside = (
                    f" The database now holds {held_now}. All that was judged or changed since is set aside, "
                    "in a new backup: every judge's answers, in every campaign."
                )
                question = f"Take the whole database back to {state}? That holds {held}."
                return pages.ask(question + aside * bool(held_now), "Restore")
            with backed_up(site, database, "restoring") if held_now else nullcontext() as undo_path:
                database.restore(earlier)
    return pages.done(request, "/", f"Restored {state}.", undo=undo_path)


@router.post("/{name}/delete")
def delete(request: Request, site: TheSite, name: str, confirmed: Flag = False) -> Response:
    backup = _named(site, name)
    return _delete(request, site, [backup], f"the backup of {backup.time}", confirmed)


@router.post("/{name}/delete-older")
def delete_older(request: Request, site: TheSite, name: str, confirmed: Flag = False) -> Response:
    kept = _named(site, name)
    older = [backup for backup in backups(site) if backup.made < kept.made]
    return _delete(request, site, older, f"{plural(len(older), 'backup')} from before {kept.time}", confirmed)


def _delete(request: Request, site: Site, chosen: list[Backup], what: str, confirmed: bool) -> Response:
    size = spell_size(sum(backup.size for backup in chosen))
    if not confirmed:
        return pages.ask(f"Delete {what} ({size})? This cannot be undone.", "Delete")
    with site.writing():  # A restore may be reading one.
        for backup in chosen:
            try:
                remove(site, backup.path)
            except OSError as error:
                remedy = "Check the permissions of its folder."
                raise InputError(f"{error.strerror}. {remedy}", file=str(backup.path)) from None
    return pages.done(request, "/", f"Deleted {what} ({size}).")
