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
class Argument:
    path: str
    name: str | None = None


def parse_argument(text: str) -> Argument:
    """Paths such as 'lr=0.1/out.txt' are common, so a reading that names an existing file wins."""
    if "=" not in text or os.path.exists(text):
        return Argument(text)
    splits = [Argument(text[at + 1 :], text[:at]) for at in range(1, len(text) - 1) if text[at] == "="]
    for split in splits:
        if split.path == STDIN or os.path.exists(split.path):
            return split
    if not splits:
        return Argument(text)
    raise InputError(f"no such file, and no file '{splits[0].path}' either. Check the path.", file=text)


def refuse_rereading(arguments: Sequence[Argument]) -> None:
    """Two readers of one pipe would each get a share of its lines."""
    seen: set[object] = set()
    for argument in arguments:
        marks: set[object] = {STDIN} if argument.path == STDIN else set()
        with suppress(OSError):
            status = os.fstat(0) if argument.path == STDIN else os.stat(argument.path)
            if stat.S_ISFIFO(status.st_mode):
                marks.add((status.st_dev, status.st_ino))
        if marks & seen:
            raise InputError(
                "standard input or a pipe can be read only once. Save it to a file to use it twice.",
                file=display_name(argument.path),
            )
        seen |= marks


def system_names(arguments: Sequence[Argument], held: Sequence[Sequence[str]]) -> list[list[str]]:
    """Distinct names for each file's systems. `held` has their own names, or '' for a file's only one."""
    given = Counter(argument.name for argument in arguments if argument.name)
    if repeated := [name for name, count in given.items() if count > 1]:
        raise InputError(f"two outputs are named '{repeated[0]}'. Give each NAME=FILE a name of its own.")
    labels = _labels(arguments)
    counts = Counter(name or label for label, names in zip(labels, held, strict=True) for name in names)
    taken: set[str] = set(given)
    result: list[list[str]] = []
    for argument, label, names in zip(arguments, labels, held, strict=True):
        result.append([])
        for own in names:
            plain = own and not argument.name and counts[own] == 1
            name = wanted = own if plain else f"{label}:{own}" if own else label
            copy = 1
            while name in taken and name != argument.name:
                copy += 1
                name = f"{wanted}#{copy}"
            taken.add(name)
            result[-1].append(name)
    return result


def _labels(arguments: Sequence[Argument]) -> list[str]:
    """The name given, or else the shortest end of the path that no other file shares."""
    paths = [tuple(os.path.normpath(display_name(argument.path)).split(os.sep)) for argument in arguments]
    unnamed = {path for path, argument in zip(paths, arguments, strict=True) if not argument.name}
    ends = Counter(path[start:] for path in unnamed for start in range(len(path)))

    def shortest(path: tuple[str, ...]) -> str:
        unique = (path[start:] for start in reversed(range(len(path))) if ends[path[start:]] == 1)
        # A file name need not be valid Unicode, but a system's name is printed.
        return "/".join(next(unique, path)).encode(errors="backslashreplace").decode()

    return [argument.name or shortest(path) for path, argument in zip(paths, arguments, strict=True)]
