"""What a data set is: a card, a loader of judged examples, and what must hold of those examples."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Literal

from textgauge.bench.datasets.safe_pickle import load_plain
from textgauge.core.corpus import MAX_SEGMENT_LENGTH
from textgauge.core.errors import InputError, listing
from textgauge.formats.ratings.examples import Example
from textgauge.io.compression import SUFFIXES
from textgauge.io.json import Node, json_lines, read_json, table_rows
from textgauge.io.text import TextFile, read_bytes

# "pairs": examples 2i and 2i + 1 are the two choices of one judgment, as in Pascal-50S.
# "better-worse": likewise, but as in WMT19, where the shared task has its own formula.
Design = Literal["ratings", "pairs", "better-worse"]


@dataclass(frozen=True, kw_only=True)
class Card:
    """The description of a data set, for its data card and for the heads of tables. Every field is optional.

    Args:
        title: The name under which the set was published.
        short_name: The name at the head of a column.
        task: What the systems did, such as "summarization".
        inputs: Where the inputs come from.
        languages: The languages of the hypotheses, as tags. A single one chooses the tokenizer.
        dimensions: What people judged, each with its definition.
        scale: The scale of the judgments, in words.
        examples: The number of examples.
        references: The most references that an example has.
        annotators: Who judged, in words.
        remarks: Anything else that a user of the set should know.
        url: Where the set is published.
        citation: The paper to cite.
        terms: The licence or terms of use.
    """

    title: str = ""
    short_name: str = ""
    task: str = ""
    inputs: str = ""
    languages: Sequence[str] = ()
    dimensions: Mapping[str, str] = field(default_factory=dict)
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
    """What a data set's loader is given: its folder, and readers of the files in it.

    Each reader takes alternative file names and reads the first that is there, compressed or not.

    Args:
        folder: The data folder in which the set was found.
        original: Whether to repeat the faults of BEAMetrics' loader.
        warn: Takes a message, which becomes one of the run's warnings.
    """

    folder: Path
    original: bool = False
    warn: Callable[[str], None] = print

    def find(self, *names: str) -> Path | None:
        """Return the first of these files that is in the folder, compressed or not, or else None."""
        paths = (self.folder / (name + suffix) for name in names for suffix in ("", *SUFFIXES))
        return next((path for path in paths if os.path.exists(path)), None)

    def path(self, *names: str) -> Path:
        """Return the first of these files that is in the folder, or raise InputError."""
        if path := self.find(*names):
            return path
        raise InputError(
            "no such file, though others of its data set are here. Restore it, or fetch the set again.",
            file=str(self.folder / names[0]),
        )

    def lines(self, *names: str) -> list[str]:
        """Return the lines of a text file, without their ends."""
        with self._open(names) as file:
            return list(file.lines())

    def parallel(self, *names: str) -> list[tuple[str, ...]]:
        """Return the lines of all these files side by side. The files must be equally long."""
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
        """Read a JSON file, or a pickle of plain data, as a value that names its place in errors."""
        path = self.path(*names)
        if {".pkl", ".pickle"} & set(path.suffixes[-2:]):
            return Node(load_plain(read_bytes(str(path)), file=str(path)), str(path))
        return read_json(str(path), warn=self.warn)

    def json_lines(self, *names: str) -> list[Node]:
        """Read a JSON Lines file, as a value for each line."""
        with self._open(names) as file:
            return list(json_lines(file))

    def rows(self, *names: str, columns: Sequence[str]) -> list[Node]:
        """Read a CSV or TSV file that has these `columns`, as a value for each row."""
        with self._open(names) as file:
            return list(table_rows(file, columns))

    def _open(self, names: Sequence[str]) -> TextFile:
        return TextFile(str(self.path(*names)), warn=self.warn)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A data set of the benchmark: its card, and how to find and load its examples.

    Args:
        name: The name to give `bench run`, which also names the output files.
        card: Its description.
        load: Takes a `Loading`, and returns the examples.
        design: "ratings", or "pairs" if examples 2i and 2i + 1 are the two choices of one judgment, or
            "better-worse" for such pairs with the WMT metrics task's formula.
        metrics: Its own metrics, spelt as for -m, which join the default ones.
        family: A name for it and its siblings, such as wmt19 for wmt19-kk-en.
        source_language: The language of the sources, if it is not that of the hypotheses.
        files: Paths in a data folder, of which any one shows that the set is there. With none, it always is.
        how_to_get: What to tell a user who lacks the set, if `bench fetch` cannot get it.
        by_default: Whether it runs when no set is named.
        aliases: Other names, such as that of BEAMetrics' configuration.
        processed: BEAMetrics' name for its file in data/processed.
    """

    name: str
    card: Card
    load: Callable[[Loading], Sequence[Example]]
    design: Design = "ratings"
    metrics: Sequence[str] = ()
    family: str | None = None
    source_language: str | None = None
    files: Sequence[str] = ()
    how_to_get: str = ""
    by_default: bool = True
    aliases: Sequence[str] = ()
    processed: str | None = None


def checked_examples(loaded: Iterable[Example], dataset: Dataset, file: str) -> list[Example]:
    """Check any loader's examples once, and return them without blank references and with plain floats."""
    by_key: dict[str, Example] = {}

    def error(example: Example, message: str) -> InputError:
        return InputError(f"key {example.key!r}: {message}", file=file)

    for example in loaded:
        if not isinstance(example, Example):
            raise InputError(f"the loader gave a {type(example).__name__}. Give Example objects.", file=file)
        if fault := _fault(example, dataset):
            raise error(example, fault)
        if example.key in by_key:
            raise error(example, "two examples have this key. Give each its own.")
        if not all(map(str.strip, example.references)) or {*map(type, example.scores.values())} - {float}:
            example = replace(
                example,
                references=[text for text in example.references if text.strip()],
                scores={name: float(score) for name, score in example.scores.items()},
            )
        by_key[example.key] = example
    examples = list(by_key.values())
    if not examples:
        raise InputError(f"{dataset.name} has no examples. Check that this is the right file.", file=file)
    if (unreferenced := [example for example in examples if not example.references]) and len(
        unreferenced
    ) < len(examples):
        raise error(
            unreferenced[0],
            "there is no reference, but other examples have one. Add it, or remove the example.",
        )
    judged = {name for example in examples for name in example.scores}
    if (unjudged := [name for name in dataset.card.dimensions if name not in judged]) or not judged:
        what = listing(unjudged) or "any dimension"
        raise InputError(f"no example has a score for {what}. Check that this is the right file.", file=file)
    if dataset.design != "ratings":
        if len(examples) % 2:
            raise error(
                examples[-1], "the examples come in pairs, but this one is left over. Add its partner."
            )
        for first, second in zip(examples[::2], examples[1::2], strict=True):
            if sorted(first.references) != sorted(second.references):
                raise error(
                    second, f"it forms a pair with {first.key!r}, but has other references. Check the order."
                )
    return examples


def _fault(example: Example, dataset: Dataset) -> str | None:
    if not isinstance(example.key, str):
        return "the key is not a string. Convert it."
    if not isinstance(example.references, list | tuple):
        return "the references are not a list. Write [text] for a single one."
    source = example.source if isinstance(example.source, list | tuple) else [example.source or ""]
    labels = [label for label in (example.system, example.input, example.language) if label is not None]
    for text in (example.key, example.hypothesis, *example.references, *source, *labels):
        if not isinstance(text, str):
            return f"found {text!r:.40} where text belongs. Write a string there."
        if len(text) > MAX_SEGMENT_LENGTH:
            return f"a text is longer than {MAX_SEGMENT_LENGTH:,} characters. Check that it is one example."
        if not text.isascii():
            try:
                text.encode("utf-16-le")
            except UnicodeEncodeError:
                return "a text has half of a surrogate pair, which is no character. Remove it."
    if not isinstance(example.scores, dict | Mapping):
        return "the scores are not a mapping. Write {dimension: score}."
    for name, score in example.scores.items():
        if dataset.card.dimensions and name not in dataset.card.dimensions:
            return f"{name!r} is not among the card's dimensions. Add it there, or move it to `extra`."
        if not isinstance(score, float | Real) or not math.isfinite(score):
            return f"{name} is {score!r:.40}. Give a finite number, or leave out what was not judged."
    if example.extra:
        try:
            json.dumps(dict(example.extra))
        except (TypeError, ValueError) as error:
            return f"`extra` cannot be written as JSON ({error}). Convert its values."
    return None
