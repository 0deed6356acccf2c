"""What the pages about sentences share: finding them by number, and noticing that a page is out of date."""

import hashlib
import json

from fastapi import HTTPException

from textgauge.core.entries import Entry, Target
from textgauge.store.database import Database


def entry_of(database: Database, source: int) -> Entry:
    """Return a source with its targets, or answer 404."""
    for entry in list(database.entries(numbers=[source])):
        return entry
    raise HTTPException(404, f"There is no source {source}. It may have been deleted: see the Sources page.")


def target_of(entry: Entry, number: int) -> Target:
    """Return one of a source's targets, or answer 404."""
    for target in entry.targets:
        if target.number == number:
            return target
    raise HTTPException(
        404, f"Source {entry.number} has no target {number}. It may have been deleted: see its other targets."
    )


def digest_of(*shown: object) -> str:
    """Return a digest of what a page shows. Its forms carry that, as numbers can pass to other texts."""
    return hashlib.blake2b(json.dumps(shown).encode(), digest_size=8).hexdigest()


def check_version(given: str, present: str, changed: str) -> None:
    """Answer 409 if a form's page showed something other than what is there now."""
    if given != present:
        raise HTTPException(
            409, f"{changed} changed since this page was loaded, so nothing was done. Reload the page."
        )


def format_score(score: float | None) -> str:
    """Format a score. A 10 makes a reference, so nothing less is rounded to it."""
    return "not judged" if score is None else f"{score if score == 10 else min(round(score, 2), 9.99):g}"
