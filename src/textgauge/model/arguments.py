"""The public functions take one value or several, as the command's options do. This makes lists of them."""

import os
from collections.abc import Iterable
from typing import TypeVar

File = str | os.PathLike[str]
_Item = TypeVar("_Item")


def paths_of(files: File | Iterable[File]) -> list[str]:
    return [os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def split_commas(given: str | _Item | Iterable[str | _Item]) -> list[str | _Item]:
    """A string may list several names with commas. Any other item is kept as it is."""
    items: list[str | _Item] = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        items += filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
    return items


def names_of(given: str | Iterable[str] | None) -> list[str]:
    """From a comma list, or from several, without repeats."""
    return list(dict.fromkeys(split_commas(given or ())))
