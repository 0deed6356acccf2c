"""Telling by its content what a file to be imported is."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import Enum, auto

from textgauge.core.errors import InputError
from textgauge.formats.evaltrans import is_aachen, is_etdb
from textgauge.formats.judgments import FORMATS, is_companion, plain_table
from textgauge.io.archive import is_tar
from textgauge.io.compression import unpacked_head
from textgauge.io.output import is_sqlite, temporary_folder
from textgauge.io.table import Preview
from textgauge.io.text import STDIN, TextFile, with_row_ends

_SQLITE = b"SQLite format 3\0"


class FileKind(Enum):
    DATABASE = auto()
    XML = auto()
    AACHEN = auto()
    TABLE = auto()
    PUBLISHED = auto()  # all else that `read_judgments` knows


@contextmanager
def rereadable(path: str) -> Iterator[str]:
    """A pipe is copied to a file, since telling a format and an encoding takes a reading of its own."""
    if path != STDIN and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):
        yield path
        return
    if path == STDIN and sys.stdin is None:
        raise InputError("standard input is closed. Pipe the judgments in, or name a file.")
    with temporary_folder() as folder:
        copy = os.path.join(folder, "stdin" if path == STDIN else os.path.basename(path))
        with (
            nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as pipe,
            open(copy, "wb") as out,
        ):
            shutil.copyfileobj(pipe, out)
        yield copy


def kind_of(path: str, encoding: str | None) -> FileKind:
    if os.path.isdir(path):
        return FileKind.PUBLISHED
    if is_sqlite(path):
        return FileKind.DATABASE
    if is_tar(path) or is_companion(path):
        return FileKind.PUBLISHED
    try:
        with TextFile(path, encoding=encoding, warn=lambda _: None) as file:
            head = Preview(with_row_ends(file))
    except InputError as error:
        _refuse_packed_database(path)
        with TextFile(path, encoding="latin-1", warn=lambda _: None) as file:
            try:
                head = Preview(file)
            except InputError:
                raise error from None
        if not is_etdb(head):
            raise
    if is_etdb(head):
        return FileKind.XML
    if is_aachen(head):
        return FileKind.AACHEN
    reader = next((each for each in FORMATS if each.fits(head)), None)
    if reader is None:
        raise InputError(
            f"no format of judgments begins like this: {head.first[:80]!r}. Use EvalTrans's XML, lines of "
            "SOURCE and TARGET, a database, a CSV or TSV file with the columns system, segment and score, or "
            "a file as WMT published it.",
            file=path,
        )
    return FileKind.TABLE if reader is plain_table else FileKind.PUBLISHED


def _refuse_packed_database(path: str) -> None:
    if unpacked_head(path, len(_SQLITE)) == _SQLITE:
        raise InputError("a compressed database cannot be opened. Unpack it first.", file=path)
