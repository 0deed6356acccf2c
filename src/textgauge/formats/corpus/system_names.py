"""File arguments (FILE, NAME=FILE or '-'), and the names that systems take from them."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from textgauge.core.errors import InputError
from textgauge.io.text import STDIN, display_name


@dataclass(frozen=True)
class FileArgument:
    """A file as the command line gives it, with the name from NAME=FILE if there is one."""

    path: str
    name: str | None = None


def parse_argument(text: str) -> FileArgument:
    """Split NAME=FILE. Paths such as 'lr=0.1/out.txt' are common, so an existing file's name wins."""
    if "=" not in text or os.path.exists(text):
        return FileArgument(text)
    signs = [index for index in range(1, len(text) - 1) if text[index] == "="]
    splits = [FileArgument(text[sign + 1 :], text[:sign]) for sign in signs]
    for split in splits:
        if split.path == STDIN or os.path.exists(split.path):
            return split
    if not splits:
        return FileArgument(text)
    raise InputError(f"no such file, and no file '{splits[0].path}' either. Check the path.", file=text)


def refuse_rereading(arguments: Sequence[FileArgument]) -> None:
    """Refuse a pipe that is named twice, as each of its readers would get a share of its lines."""
    seen: set[object] = set()
    for argument in arguments:
        identities: set[object] = {STDIN} if argument.path == STDIN else set()
        with suppress(OSError):
            status = os.fstat(0) if argument.path == STDIN else os.stat(argument.path)
            if stat.S_ISFIFO(status.st_mode):
                identities.add((status.st_dev, status.st_ino))
        if identities & seen:
            raise InputError(
                "standard input or a pipe can be read only once. Save it to a file to use it twice.",
                file=display_name(argument.path),
            )
        seen |= identities


def system_names(arguments: Sequence[FileArgument], stated: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return distinct names for each file's systems.

    `stated` has the names that each file gives them, or '' for a file's only system.
    """
    given = Counter(argument.name for argument in arguments if argument.name)
    if repeated := [name for name, count in given.items() if count > 1]:
        raise InputError(f"two outputs are named '{repeated[0]}'. Give each NAME=FILE a name of its own.")
    labels = _labels(arguments)
    counts = Counter(name or label for label, names in zip(labels, stated, strict=True) for name in names)
    taken: set[str] = set(given)
    result: list[list[str]] = []
    for argument, label, names in zip(arguments, labels, stated, strict=True):
        result.append([])
        for system in names:
            if not system:
                wanted = label
            elif argument.name or counts[system] > 1:
                wanted = f"{label}:{system}"
            else:
                wanted = system
            name, copy = wanted, 1
            while name in taken and name != argument.name:
                copy += 1
                name = f"{wanted}#{copy}"
            taken.add(name)
            result[-1].append(name)
    return result


def _labels(arguments: Sequence[FileArgument]) -> list[str]:
    """Return for each file the name given, or else the shortest end of the path that no other file shares."""
    paths = [tuple(os.path.normpath(display_name(argument.path)).split(os.sep)) for argument in arguments]
    unnamed = {path for path, argument in zip(paths, arguments, strict=True) if not argument.name}
    ends = Counter(path[start:] for path in unnamed for start in range(len(path)))

    def shortest(path: tuple[str, ...]) -> str:
        unique = (path[start:] for start in reversed(range(len(path))) if ends[path[start:]] == 1)
        # A file name need not be valid Unicode, but a system's name is printed.
        return "/".join(next(unique, path)).encode(errors="backslashreplace").decode()

    return [argument.name or shortest(path) for path, argument in zip(paths, arguments, strict=True)]
