"""Notices when a command reads a file that it is going to replace, whoever opens it and by whatever name."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from textgauge.core.errors import InputError

_Name = str | os.PathLike[str]
_Identity = tuple[int, int, int]


@dataclass
class _Watch:
    outputs: dict[_Identity, str]
    read: set[_Identity] = field(default_factory=set)


_watch: _Watch | None = None


def also_an_input(output: _Name) -> InputError:
    return InputError("this is also an input, and would be lost. Name another file.", file=str(output))


def same_file(first: _Name | int, second: _Name | int) -> bool:
    """Also of files that do not exist yet. A number is an open file's."""
    if (identity := _identity(first)) is not None:
        return identity == _identity(second)
    if isinstance(first, int) or isinstance(second, int):
        return False
    if os.path.exists(first) and not os.path.isdir(first):  # Nothing is lost in /dev/null or a terminal.
        return False
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


@contextmanager
def watching_reads(outputs: Iterable[_Name]) -> Iterator[None]:
    """Opening one of these files to read it fails. For the files in an output folder, ask `was_read`."""
    global _watch
    existing = {real: str(own) for own in outputs if os.path.exists(real := os.path.realpath(own))}
    outer = _watch
    if existing:  # Otherwise nothing can be lost.
        _listen()
        _watch = _Watch({identity: name for real, name in existing.items() if (identity := _identity(real))})
    try:
        yield
    finally:
        _watch = outer


@contextmanager
def not_as_input() -> Iterator[None]:
    """For a look at what may be an earlier run's output."""
    global _watch
    outer, _watch = _watch, None
    try:
        yield
    finally:
        _watch = outer


def note_input(path: _Name) -> None:
    """For a file that is read only late, or not by Python."""
    if (watch := _watch) and (identity := _identity(path)):
        watch.read.add(identity)
        if identity in watch.outputs:
            raise also_an_input(watch.outputs[identity])


def note_output(path: _Name) -> None:
    """The last word, should a plug-in have caught the error of `note_input`."""
    if _watch and _identity(path) in _watch.outputs and was_read(path):
        raise also_an_input(path)


def was_read(path: _Name) -> bool:
    return _watch is not None and _identity(path) in _watch.read


@cache
def _listen() -> None:
    """Python tells of each file that it opens. Such a hook stays for good, so only commands add it."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watch:
            path, mode, _ = arguments
            if mode and "r" in mode and not isinstance(path, int):
                note_input(path)

    sys.addaudithook(hear)


def _identity(path: _Name | int) -> _Identity | None:
    """With its time, since a new file may get the number of one that was replaced."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else None
