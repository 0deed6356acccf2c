"""Choosing sources of a database: by number, by the files that hold them, or all the others."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from textgauge.core.arguments import File
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, advice, issue_warning, listing
from textgauge.io.text import TextFile
from textgauge.store.database import Database

_RANGE = re.compile(r"([0-9]{1,18})(?:(-)([0-9]{1,18})?)?")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Numbers and files accumulate. With neither, everything is selected."""

    numbers: Sequence[int | str] = ()  # such as 3, "3,5", "10-20" or "100-"
    files: Sequence[File] = ()  # with a sentence on each line
    invert: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.numbers, str) or isinstance(self.files, str):
            raise InputError("give the numbers and the files as lists, even if there is only one.")
        if self.invert and self.is_everything:
            raise InputError(
                advice(
                    "--invert needs something to invert. Give numbers or --in-file as well.",
                    page="there is nothing to invert. Give numbers or a file as well.",
                )
            )

    @property
    def is_everything(self) -> bool:
        return not self.numbers and not self.files

    def sources(self, database: Database) -> list[int]:
        """The numbers of the selected sources, in order."""
        found = database.numbers(sources=sentences_of(self)) if self.files else []
        return selected_among(self, database.numbers(), found, "source")


EVERYTHING = Selection()


def numbers_among(written: Iterable[int | str], known: Sequence[int], noun: str) -> set[int]:
    """A range may span deleted numbers, but must hold at least one that exists."""
    present = set(known)
    chosen: set[int] = set()
    for part in (part.strip() for each in written for part in str(each).split(",")):
        if not (match := _RANGE.fullmatch(part)):
            raise InputError(f"'{part}' is no number or range of {noun}s. Write them like 3,5,10-20,100-.")
        first, last = int(match[1]), int(match[3]) if match[3] else None
        if match[2]:
            found = {number for number in known if first <= number and (last is None or number <= last)}
        else:
            found = present & {first}
        if not found:
            where = advice("with db list", page=f"in the list of {noun}s")
            raise InputError(f"there is no {noun} {part}. Numbers start at 0; see them {where}.")
        chosen |= found
    return chosen


def selected_among(
    selection: Selection, known: Sequence[int], in_files: Sequence[int], noun: str
) -> list[int]:
    if selection.is_everything:
        return list(known)
    if selection.files and not in_files:
        raise InputError(
            f"no line of {listing([os.fspath(file) for file in selection.files])} is a {noun} in the "
            f"database. Give files with one {noun} sentence on each line, tokenized the same way."
        )
    chosen = {*in_files, *numbers_among(selection.numbers, known, noun)}
    return [number for number in known if (number in chosen) != selection.invert]


def sentences_of(selection: Selection) -> set[str]:
    found: set[str] = set()
    for path in selection.files:
        with TextFile(os.fspath(path), encoding=selection.encoding, warn=issue_warning) as file:
            file.is_normalized_later = True
            found.update(map(sentence_key, file.lines()))
    return found
