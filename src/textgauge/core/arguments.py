"""The public functions take one value or several, as the command's options do. This makes lists of them."""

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
    return [os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def expanded(file: File) -> Path:
    """With ~ as the home folder. `Path.expanduser` would fail on a name such as ~old.json."""
    return Path(os.path.expanduser(file))


def split_commas(given: str | _Item | Iterable[str | _Item]) -> list[str | _Item]:
    """A string may list several names with commas. Any other item is kept as it is."""
    items: list[str | _Item] = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        items += filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
    return items


def names_of(given: Names) -> list[str]:
    """From a comma list, or from several, without repeats."""
    return list(dict.fromkeys(split_commas(given or ())))


def names_among(option: str, given: Names, valid: Sequence[_Name]) -> list[_Name]:
    """As `names_of`, where each name must be one of `valid`, in any case."""
    known: dict[str, _Name] = {name: name for name in valid}
    names = names_of(given)
    for name in names:
        if name.lower() not in known:
            raise InputError(f"there is no {option} '{name}'. {choices(name, valid)}")
    return [known[name.lower()] for name in names]
