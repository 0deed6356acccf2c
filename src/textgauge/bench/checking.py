"""What must hold of any loader's examples, checked once so that the rest can trust them."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real

from textgauge.bench.dataset import Dataset, Example
from textgauge.core.corpus import MAX_SEGMENT_LENGTH
from textgauge.core.errors import InputError, listing


def checked(loaded: Iterable[Example], dataset: Dataset, file: str) -> list[Example]:
    """The examples, without blank references and with plain floats."""
    examples: dict[str, Example] = {}

    def error(example: Example, message: str) -> InputError:
        return InputError(f"key {example.key!r}: {message}", file=file)

    for example in loaded:
        if not isinstance(example, Example):
            raise InputError(f"the loader gave a {type(example).__name__}. Give Example objects.", file=file)
        if fault := _fault(example, dataset):
            raise error(example, fault)
        if example.key in examples:
            raise error(example, "two examples have this key. Give each its own.")
        if not all(map(str.strip, example.references)) or {*map(type, example.scores.values())} - {float}:
            example = replace(
                example,
                references=[text for text in example.references if text.strip()],
                scores={name: float(score) for name, score in example.scores.items()},
            )
        examples[example.key] = example
    result = list(examples.values())
    if not result:
        raise InputError(f"{dataset.name} has no examples. Check that this is the right file.", file=file)
    if (bare := [example for example in result if not example.references]) and len(bare) < len(result):
        raise error(
            bare[0], "there is no reference, but other examples have one. Add it, or remove the example."
        )
    judged = {name for example in result for name in example.scores}
    if (unjudged := [name for name in dataset.card.dimensions if name not in judged]) or not judged:
        what = listing(unjudged) or "any dimension"
        raise InputError(f"no example has a score for {what}. Check that this is the right file.", file=file)
    if dataset.design != "ratings":
        if len(result) % 2:
            raise error(result[-1], "the examples come in pairs, but this one is left over. Add its partner.")
        for first, second in zip(result[::2], result[1::2], strict=True):
            if sorted(first.references) != sorted(second.references):
                raise error(
                    second, f"it forms a pair with {first.key!r}, but has other references. Check the order."
                )
    return result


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
