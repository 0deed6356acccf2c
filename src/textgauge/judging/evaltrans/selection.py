"""Choosing sources of a database: by number, by the files that hold them, or all the others."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from textgauge.core.arguments import File
from textgauge.core.entries import key_of_sentence, sentence, sentence_key
from textgauge.core.errors import InputError, advice, issue_warning, listing
from textgauge.core.normalization import normalized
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


# What a keyboard types, and the marks that are printed for it. Languages differ in whether they quote with
# single or double marks, and a typist need not know.
_TYPED_FOR = {
    "'": '"`´‘’‚‛“”„‟‹›«»′″ʹʺʻʼʽ＇＂「」『』〝〞〟׳״',
    "-": "‐‑‒–—―−﹘﹣－־֊",
}
_AS_TYPED = str.maketrans({printed: typed for typed, marks in _TYPED_FOR.items() for printed in marks})
# French sets a space inside its quotation marks and before some punctuation, and dashes may have them too.
_SPACED_MARK = re.compile(r" ?(['\-;:!?%]) ?")


def matcher(query: str) -> Callable[[str], bool]:
    """Return a test of whether a sentence holds the query.

    Case, Unicode forms, invisible characters and the kinds of quotation marks, dashes and spaces are ignored.
    """
    wanted = _folded(sentence(query))
    unspaced = _unspaced(wanted)
    if _SPACED_MARK.search(wanted):
        return lambda text: unspaced in _unspaced(_folded(text))
    return lambda text: wanted in _folded(text)


def search(sentences: Mapping[int, str], query: str) -> list[int]:
    if not query.strip():
        return list(sentences)
    matches = matcher(query)
    return [number for number, text in sentences.items() if matches(text)]


def _folded(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.lower().replace('"', "'").replace("`", "'")
    # NFKC spells out ligatures, the ellipsis and wide forms. It comes second, as it would take ´ apart.
    typed = unicodedata.normalize("NFKC", key_of_sentence(text).translate(_AS_TYPED))
    # The Turkish İ folds to an i with a second dot, which nobody types.
    return normalized(typed.casefold().replace("i\u0307", "i"), "nfc")


def _unspaced(folded: str) -> str:
    """A dash may also be typed as two hyphens, and a quotation mark as two apostrophes."""
    return re.sub(r"(['-])\1+", r"\1", _SPACED_MARK.sub(r"\1", folded))
