"""Reads the arguments that many public functions share: one file or several, lists of names, threads."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from textgauge.core.errors import InputError, choices

File = str | os.PathLike[str]
Names = str | Iterable[str] | None
_Name = TypeVar("_Name", bound=str)
_Item = TypeVar("_Item")


def paths_of(files: File | Iterable[File]) -> list[str]:
    """Return one file or several as a list of paths."""
    return [os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def expanded(file: File) -> Path:
    """Return the path with ~ as the home folder. `Path.expanduser` would fail on ~old.json."""
    return Path(os.path.expanduser(file))


def split_commas(given: str | _Item | Iterable[str | _Item]) -> list[str | _Item]:
    """Return the items, with each string split at its commas."""
    items: list[str | _Item] = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        items += filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
    return items


def names_of(given: Names) -> list[str]:
    """Return the names in a comma list, or in several, without repeats."""
    return list(dict.fromkeys(split_commas(given or ())))


def names_among(option: str, given: Names, valid: Sequence[_Name]) -> list[_Name]:
    """Return the names as `valid` spells them, and refuse any that it lacks. Case is ignored."""
    known: dict[str, _Name] = {name: name for name in valid}
    names = names_of(given)
    for name in names:
        if name.lower() not in known:
            raise InputError(f"there is no {option} '{name}'. {choices(name, valid)}")
    return [known[name.lower()] for name in names]


def thread_count(threads: int | None) -> int:
    """Return the threads asked for, or else TEXTGAUGE_THREADS, or else every core this process may use."""
    given = os.environ.get("TEXTGAUGE_THREADS") if threads is None else str(threads)
    if not given:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not (given.isascii() and given.isdigit() and 1 <= int(given) <= 4096):
        raise InputError(f"the number of threads must be from 1 to 4096, not '{given}'.")
    return int(given)
