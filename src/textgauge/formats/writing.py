"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textgauge.model.errors import InputError

LOGS = ("-wal", "-shm", "-journal")  # what SQLite keeps beside a database


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with whole_path(path) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def whole_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Likewise, for a writer that opens the file itself."""
    _refuse_database(path)
    refuse_non_file(path)
    target = Path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a file that can be written.", file=str(target)) from None
    finally:
        if draft.is_file():
            draft.unlink()


def refuse_overwriting(output: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    for path in filter(None, inputs):
        if os.path.exists(output) and os.path.exists(path) and os.path.samefile(output, path):
            raise InputError("this is also an input, and would be lost. Name another file.", file=str(output))
    _refuse_database(output)


def refuse_non_file(output: str | os.PathLike[str]) -> None:
    """A draft cannot take the place of a folder, and must not take that of a pipe or a device."""
    if not Path(output).name or (os.path.exists(output) and not os.path.isfile(output)):
        kind = "a folder" if Path(output).is_dir() else "a pipe or a device"
        raise InputError(f"this is {kind}. Name a file that can be written.", file=str(Path(output)))


def _refuse_database(output: str | os.PathLike[str]) -> None:
    """A SQLite file's logs belong to it, even while they do not exist."""
    name = os.path.realpath(output)
    for path in {name, *(name.removesuffix(log) for log in LOGS)}:
        if os.path.isfile(path):
            from textgauge.store.file import is_sqlite

            if is_sqlite(path):
                raise InputError(
                    "this is a database's file, and would be lost. Name another.", file=str(output)
                )
