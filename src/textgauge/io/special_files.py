"""Outputs that are written to and never replaced: pipes, devices, and open files such as /dev/stdout."""

import os
import shutil
import stat
from pathlib import Path

_MOST_LINKS = 40  # in a chain, as in Linux


def descriptor_of(path: str | os.PathLike[str]) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    name = os.fspath(path)
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last) if os.path.exists(name) else None
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def is_stream(path: str | os.PathLike[str]) -> bool:
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or descriptor_of(path) is not None


def pour(source: Path, stream: str | os.PathLike[str]) -> None:
    """An open file goes on where it is. Opening it anew would empty the log behind a shell's >>."""
    number = descriptor_of(stream)
    with source.open("rb") as content, open(stream if number is None else os.dup(number), "wb") as out:
        shutil.copyfileobj(content, out)
