"""A tokenizer as a value: an optional step in Python, then one of the native core's splits."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, cast

from textgauge._native import Split, Texts
from textgauge._native import Tokenizer as NativeTokenizer
from textgauge.model.metric import Normalization


class Segmenter(Protocol):
    """Puts spaces between a text's tokens. It must be hashable and safe across threads."""

    def __call__(self, text: str) -> str: ...


def fold(text: str, *, lowercase: bool, normalize: Normalization) -> str:
    """Apply the two options that every metric has."""
    if normalize != "none":
        text = unicodedata.normalize(cast(Literal["NFC", "NFKC", "NFD", "NFKD"], normalize.upper()), text)
    return text.lower() if lowercase else text


class Tokenizer(NamedTuple):
    """Metrics whose tokenizers are equal share one pass over the text."""

    split: Split
    lowercase: bool = False
    normalize: Normalization = "none"
    segmenter: Segmenter | None = None
    # Whether the segmenter needs the capitals, so that lower-casing must come after it.
    reads_case: bool = False
    # Runs first, and returns the text with a line for each sentence. The segmenter then keeps the lines.
    sentences: Segmenter | None = None
    words_only: bool = False
    stem: bool = False
    # tercom's three switches.
    normalized: bool = False
    no_punct: bool = False
    asian_support: bool = False

    def native(self) -> NativeTokenizer:
        lowercase = self.lowercase and (self.segmenter is None or self.reads_case)
        return NativeTokenizer(
            self.split,
            lowercase,
            self.words_only,
            self.stem,
            self.normalized,
            self.no_punct,
            self.asian_support,
        )

    def rewrite(self, texts: Texts) -> Texts:
        """The texts after the steps that run in Python."""
        if self.normalize == "none" and self.segmenter is None and self.sentences is None:
            return texts
        strings = texts.strings()
        # A reference recurs with each output for its input.
        rewritten = {text: self._rewrite(text) for text in dict.fromkeys(strings)}
        return texts.with_strings([rewritten[text] for text in strings])

    def _rewrite(self, text: str) -> str:
        text = fold(text, lowercase=False, normalize=self.normalize)
        if self.sentences is not None:
            text = self.sentences(text)
        if self.segmenter is None:
            return text
        text = fold(text, lowercase=self.lowercase and not self.reads_case, normalize="none").rstrip()
        return "\n".join(map(self.segmenter, text.split("\n") if self.sentences else [text]))

    def tokenize(self, texts: Sequence[str], *, is_reference: bool = False) -> list[list[str]]:
        return self.native().tokenize(self.rewrite(Texts(texts)), is_reference)
