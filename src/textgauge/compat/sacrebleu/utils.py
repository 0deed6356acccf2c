"""What sacreBLEU keeps under this name: opening files, and the functions of named test sets."""

import gzip
import os
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import IO, Any, NoReturn, cast

from .dataset import refuse

SACREBLEU_DIR = os.environ.get("SACREBLEU", os.path.expanduser(os.path.join("~", ".sacrebleu")))


def smart_open(file: str | os.PathLike[str], mode: str = "rt", encoding: str = "utf-8") -> IO[str]:
    """Open a text file, as gzip if its name says so. Only a line feed ends a line."""
    if os.fspath(file).endswith(".gz"):
        return cast(IO[str], gzip.open(file, mode, encoding=encoding, newline="\n"))
    return open(file, mode, encoding=encoding, newline="\n")


def sum_of_lists(lists: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """Return each column's sum. Floats are added one by one, which `sum` stopped doing in Python 3.12."""
    if len(lists) == 1:
        return lists[0]
    return [sum(cells) if type(cells[0]) is int else reduce(add, cells) for cells in zip(*lists, strict=True)]


def get_source_file(test_set: str, langpair: str) -> NoReturn:
    refuse(f"get_source_file({test_set!r})")


def get_reference_files(test_set: str, langpair: str) -> NoReturn:
    refuse(f"get_reference_files({test_set!r})")


def download_test_set(test_set: str, langpair: str | None = None) -> NoReturn:
    refuse(f"download_test_set({test_set!r})")


def get_langpairs_for_testset(testset: str) -> NoReturn:
    refuse(f"get_langpairs_for_testset({testset!r})")


def get_available_testsets() -> NoReturn:
    refuse("get_available_testsets()")


def get_available_testsets_for_langpair(langpair: str) -> NoReturn:
    refuse(f"get_available_testsets_for_langpair({langpair!r})")
