"""The form fields that the pages for importing and measuring share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

from fastapi import File, Form, UploadFile
from pydantic import AfterValidator

from textgauge.core.errors import InputError
from textgauge.store.database import Database, check_language, language_names
from textgauge.web.files import discard, keep
from textgauge.web.site import Site


def _typed(text: str) -> str:
    if "\0" in text:  # Once stored, it would stop every export.
        raise ValueError("no text may have the character NUL. Type it again instead of pasting it")
    return text.strip()


Text = Annotated[str, Form(), AfterValidator(_typed)]
Flag = Annotated[bool, Form()]
Upload = Annotated[UploadFile | None, File()]
Uploads = Annotated[list[UploadFile] | None, File()]


class Kept:
    """Uploads that are meant for a shelf."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.paths: list[Path] = []

    def all(self, uploads: list[UploadFile] | None) -> list[Path]:
        return [path for upload in uploads or () if (path := self.one(upload))]

    def one(self, upload: UploadFile | None) -> Path | None:
        if not (upload and upload.filename):
            return None
        self.paths.append(keep(self._site, upload))
        return self.paths[-1]

    def discard(self) -> None:
        for path in self.paths:
            discard(path)


@contextmanager
def keeping(site: Site) -> Iterator[Kept]:
    """The files stay, unless the block fails."""
    kept = Kept(site)
    try:
        yield kept
    except BaseException:
        kept.discard()
        raise


def cost_file(weighted: bool, upload: UploadFile | None) -> UploadFile | None:
    if weighted != bool(upload and upload.filename):
        raise InputError(
            "the weighted distance needs both its checkbox and a file of trained edit costs. Give both, "
            "or neither."
        )
    return upload


class Languages(NamedTuple):
    names: list[str]
    needed: bool  # because they share sources


def languages(database: Database) -> Languages:
    names = language_names(database)
    try:
        check_language(database, None)
    except InputError:
        return Languages(names, True)
    return Languages(names, False)
