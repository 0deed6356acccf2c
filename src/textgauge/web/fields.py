"""The form fields that the pages for importing and measuring share."""

from typing import Annotated, NamedTuple

from fastapi import File, Form, UploadFile
from pydantic import AfterValidator

from textgauge.core.errors import InputError
from textgauge.store.database import Database
from textgauge.store.queries import check_language, language_names


def _stripped(text: str) -> str:
    if "\0" in text:  # Once stored, it would stop every export.
        raise ValueError("no text may have the character NUL. Type it again instead of pasting it")
    return text.strip()


Text = Annotated[str, Form(), AfterValidator(_stripped)]
Flag = Annotated[bool, Form()]
Upload = Annotated[UploadFile | None, File()]
Uploads = Annotated[list[UploadFile] | None, File()]


def cost_file(weighted: bool, upload: UploadFile | None) -> UploadFile | None:
    """Return the uploaded edit costs, which must come with their checkbox."""
    if weighted != bool(upload and upload.filename):
        raise InputError(
            "the weighted distance needs both its checkbox and a file of trained edit costs. Give both, "
            "or neither."
        )
    return upload


class LanguageChoice(NamedTuple):
    """The database's language pairs, for a form to offer."""

    names: list[str]
    needed: bool  # because they share sources


def languages(database: Database) -> LanguageChoice:
    """Return the language pairs, and whether one must be chosen."""
    names = language_names(database)
    try:
        check_language(database, None)
    except InputError:
        return LanguageChoice(names, True)
    return LanguageChoice(names, False)
