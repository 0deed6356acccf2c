"""Restoring, downloading and deleting the backups that the first page lists."""

from contextlib import nullcontext

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import FileResponse, Response

from textgauge.model.errors import InputError, plural
from textgauge.store.database import Database
from textgauge.web import pages
from textgauge.web.backups import Backup, backed_up, backups, holdings, remove, spell_size
from textgauge.web.fields import Flag
from textgauge.web.site import Site, TheSite

router = APIRouter(prefix="/backups")


def _named(site: Site, name: str) -> Backup:
    for backup in backups(site):
        if backup.path.name == name:
            return backup
    raise HTTPException(404, "There is no such backup. It may have been deleted: see the Database page.")


@router.get("/{name}")
def download(site: TheSite, name: str) -> Response:
    return FileResponse(_named(site, name).path, filename=name, media_type="application/octet-stream")


@router.post("/{name}/restore")
def restore(request: Request, site: TheSite, name: str, confirmed: Flag = False) -> Response:
    with site.writing() as database:
        backup = _named(site, name)
        state = f"the state of {backup.time}, before {backup.reason}"
        with Database(backup.path) as earlier:
            held = holdings(earlier) or "nothing"
            needs_copy = bool(holdings(database))
            if not confirmed:
                aside = " All that was judged or changed since is set aside, in a new backup." * needs_copy
                return pages.ask(f"Go back to {state}? It holds {held}.{aside}", "Restore")
            with backed_up(site, database, "restoring") if needs_copy else nullcontext() as undo:
                database.restore(earlier)
    return pages.done(request, "/", f"Restored {state}.", undo=undo)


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
                remove(backup.path)
            except OSError as error:
                remedy = "Check the permissions of its folder."
                raise InputError(f"{error.strerror}. {remedy}", file=str(backup.path)) from None
    return pages.done(request, "/", f"Deleted {what} ({size}).")
