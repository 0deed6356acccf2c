"""What a data set is: a card, and a loader of judged examples."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from textgauge.core.errors import InputError, Warn
from textgauge.io.compression import SUFFIXES
from textgauge.io.json import Node, json_lines, read_document, table_rows
from textgauge.io.text import TextFile


@dataclass(frozen=True, kw_only=True, slots=True)
class Example:
    """One output, and what people made of it."""

    key: str
    hypothesis: str
    references: Sequence[str] = ()  # without blanks
    source: str | Sequence[str] | None = None  # a list is no text, but data such as triples
    scores: Mapping[str, float]  # by dimension; one that was not judged is absent
    system: str | None = None
    input: str | None = None  # equal for the outputs that were made for one input
    language: str | None = None  # of the hypothesis, where a set has several
    extra: Mapping[str, object] = field(default_factory=dict)  # JSON values to carry along


@dataclass(frozen=True, kw_only=True)
class Card:
    title: str = ""  # the name under which it was published
    short_name: str = ""  # for the head of a column
    task: str = ""
    inputs: str = ""  # where the inputs come from
    languages: Sequence[str] = ()  # of the hypotheses
    dimensions: Mapping[str, str] = field(default_factory=dict)  # with their definitions
    scale: str = ""
    examples: int | None = None
    references: int | None = None
    annotators: str = ""
    remarks: str = ""
    url: str = ""
    citation: str = ""
    terms: str = ""


@dataclass(frozen=True, kw_only=True)
class Loading:
    """What a loader is given."""

    folder: Path
    original: bool = False  # repeat the faults of BEAMetrics' loader
    warn: Warn = print

    def find(self, *names: str) -> Path | None:
        """The first of these that is in the folder, compressed or not."""
        paths = (self.folder / (name + suffix) for name in names for suffix in ("", *SUFFIXES))
        return next((path for path in paths if os.path.exists(path)), None)

    def path(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise InputError(
            "no such file, though others of its data set are here. Restore it, or fetch the set again.",
            file=str(self.folder / names[0]),
        )

    def lines(self, *names: str) -> list[str]:
        with self._open(names) as file:
            return list(file.lines())

    def parallel(self, *names: str) -> list[tuple[str, ...]]:
        """The lines of several files, side by side."""
        files = [self.lines(name) for name in names]
        for name, lines in zip(names, files, strict=True):
            if len(lines) != len(files[0]):
                raise InputError(
                    f"there are {len(lines):,} lines, but {self.path(names[0])} has {len(files[0]):,}. "
                    "Restore the file that was changed.",
                    file=str(self.path(name)),
                )
        return list(zip(*files, strict=True))

    def document(self, *names: str) -> Node:
        """A JSON file, or a pickle of plain data."""
        return read_document(str(self.path(*names)), warn=self.warn)

    def json_lines(self, *names: str) -> list[Node]:
        with self._open(names) as file:
            return list(json_lines(file))

    def rows(self, *names: str, columns: Sequence[str]) -> list[Node]:
        """A CSV or TSV file that has these columns."""
        with self._open(names) as file:
            return list(table_rows(file, columns))

    def _open(self, names: Sequence[str]) -> TextFile:
        return TextFile(str(self.path(*names)), warn=self.warn)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    card: Card
    load: Callable[[Loading], Sequence[Example]]
    # "pairs": examples 2i and 2i + 1 are the two choices of one judgment, as in Pascal-50S.
    # "better-worse": likewise, but as in WMT19, where the shared task has its own formula.
    design: Literal["ratings", "pairs", "better-worse"] = "ratings"
    metrics: Sequence[str] = ()  # its own, which join the default ones
    family: str | None = None  # a name for it and its siblings, such as wmt19 for wmt19-kk-en
    source_language: str | None = None  # if it is not that of the hypotheses
    # Paths in a data folder, of which any one shows that the set is there. With none, it always is.
    files: Sequence[str] = ()
    how_to_get: str = ""  # if `bench fetch` cannot
    by_default: bool = True  # whether it runs when no set is named
    aliases: Sequence[str] = ()  # such as the name of BEAMetrics' configuration
    processed: str | None = None  # BEAMetrics' name for its file in data/processed
