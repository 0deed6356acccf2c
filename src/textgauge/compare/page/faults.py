"""Output that is empty, copied from the source, or repeats itself, where the references do not."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from textgauge._native import Split, Texts, variety
from textgauge.core.metric import Array
from textgauge.stats.method import Indices
from textgauge.tokenizers.tokenizer import Tokenizer

_WORDS = Tokenizer(Split.UNICODE_WORDS, lowercase=True)
# Addresses, user names, hashtags, tags and placeholders, which a translation keeps. The look-behind
# keeps the search linear.
_KEPT = re.compile(
    r"(?<![!-~])[!-~]*?(?:://|www\.|@)[!-~]+|(?:https?://|www\.|@)[!-~]+|#\w+|<[^<>]*>|\{[^{}]*\}"
)
_COPIED_SHARE = 0.8
_COPIED_WORDS = 3
# Longer words than this, with the spaces and punctuation around them, may hide a loop.
_LONG_WORD = 8
# In a script without spaces each character is a token, so it takes more of them to make a loop.
_CHARACTERS_FOR_A_WORD = 3


class _Loop(NamedTuple):
    """When the repeated n-grams of a text count as a loop."""

    tokenizer: Tokenizer
    order: int
    least: int  # of the n-grams that are repeats, the number
    share: float  # and the share


_OF_WORDS = _Loop(_WORDS, order=3, least=5, share=0.3)
# These stay within a word, or are all punctuation.
_OF_CHARACTERS = _Loop(Tokenizer(Split.EACH_CHARACTER), order=10, least=30, share=0.5)


class Fault(StrEnum):
    EMPTY = "empty"
    COPIED = "copied"
    REPEATING = "repeating"


class FaultFinder:
    """Finds the faults of any system's outputs for one test set."""

    def __init__(self, references: Sequence[Sequence[str]], sources: Sequence[str] | None) -> None:
        """Each segment has an entry in `references`, if only an empty one."""
        self._references, self._sources = references, sources

    def faults(self, outputs: Sequence[str]) -> dict[Fault, list[int]]:
        """Return the segments with each fault. Without sources, copying is not looked for."""
        survey = Texts(list(outputs)).survey()
        faults = {Fault.EMPTY: [index for index in survey.blank if self._wants_text(index)]}
        if self._sources is not None:
            faults[Fault.COPIED] = [
                index
                for index, (output, source) in enumerate(zip(outputs, self._sources, strict=True))
                if _resembles(output, source) and _is_copy(output, source, self._references[index])
            ]
        return faults | {Fault.REPEATING: self._repeating(outputs, survey.unspaced)}

    def _given(self, index: int) -> list[str]:
        return [*self._references[index], *([] if self._sources is None else [self._sources[index]])]

    def _wants_text(self, index: int) -> bool:
        texts = self._references[index] or self._given(index)
        return not texts or any(text.strip() for text in texts)

    def _repeating(self, outputs: Sequence[str], unspaced: list[int]) -> list[int]:
        scales = np.ones(len(outputs))
        scales[unspaced] = _CHARACTERS_FOR_A_WORD

        def looping(loop: _Loop, indices: Indices, ngrams: Array, repeats: Array) -> Iterator[int]:
            excess = repeats - np.maximum(loop.least * scales[indices], loop.share * ngrams)
            for position in np.flatnonzero(excess >= 0):
                index = int(indices[position])
                # A refrain may take twice as many words in another wording.
                if excess[position] >= 2 * _repeats(["", *self._given(index)], loop)[1].max():
                    yield index

        ngrams, repeats = _repeats(outputs, _OF_WORDS)
        repeating = set(looping(_OF_WORDS, np.arange(len(outputs)), ngrams, repeats))
        words = ngrams + _OF_WORDS.order - 1
        long = np.flatnonzero((scales > 1) | (np.fromiter(map(len, outputs), int) > _LONG_WORD * words))
        long_outputs = [outputs[index] for index in long.tolist()]
        repeating.update(looping(_OF_CHARACTERS, long, *_repeats(long_outputs, _OF_CHARACTERS)))
        return sorted(repeating)


def _repeats(texts: Sequence[str], loop: _Loop) -> tuple[Array, Array]:
    """Return the number of n-grams in each text, and how many of them occurred earlier in it."""
    ngrams, distinct, _ = variety(Texts(list(texts)), None, loop.tokenizer.native(), loop.order).T
    return ngrams, ngrams - distinct


def _resembles(output: str, source: str) -> bool:
    """Tell whether an output may be a copy. This quick test spares nearly all translations the full one."""
    words = set(source.lower().split())
    if len(words) < _COPIED_WORDS and output[:4] == source[:4]:  # It may be written without spaces.
        return True
    return 2 * len(words.intersection(output.lower().split())) >= len(words)


def _is_copy(output: str, source: str, references: Sequence[str]) -> bool:
    texts = [_KEPT.sub(" ", text) for text in (output, source, *references)]
    in_output, in_source, *in_references = (
        {word for word in words if not any(map(str.isdigit, word))} for words in _WORDS.tokenize(texts)
    )
    shared = in_output & in_source
    if len(shared) < _COPIED_SHARE * max(len(in_output), len(in_source)):
        return False
    # Names that a reference keeps are no fault, and neither is a text that it changes only a little.
    untranslated = min((len(shared - words) for words in in_references), default=len(shared))
    return untranslated >= _COPIED_WORDS and 2 * untranslated > len(shared)
