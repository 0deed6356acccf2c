"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textgauge.model.errors import InputError


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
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
