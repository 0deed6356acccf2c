"""A tokenizer as a value: an optional step in Python, then one of the native core's splits."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from textgauge._native import Split, Survey, Texts
from textgauge._native import Tokenizer as NativeTokenizer
from textgauge.core.metric import Metric
from textgauge.core.normalization import CaseRules, Normalization, lowercased, normalized, with_case_rules


class Segmenter(Protocol):
    """Puts spaces between a text's tokens. It must be hashable and safe across threads."""

    def __call__(self, text: str) -> str: ...


def fold(text: str, *, lowercase: bool, normalize: Normalization, case_rules: CaseRules | None = None) -> str:
    """Return the text under the options for case and normalization that every metric has."""
    text = normalized(text, normalize)
    return lowercased(text, case_rules) if lowercase else text


def cleaned(texts: Texts, survey: Survey) -> tuple[Texts, list[int]]:
    """Return the texts under normalize=clean, and the indices of those that it changed.

    Only the few texts that the survey suspects pass through Python.
    """
    changes: dict[int, str] = {}
    suspects: list[tuple[list[int], Normalization]] = [
        (survey.may_compose, "nfc"),
        (survey.may_clean, "clean"),
    ]
    for indices, normalize in suspects:
        if indices:
            for index, text in zip(indices, texts.strings_at(indices), strict=True):
                if (clean := normalized(text, normalize)) != text:
                    changes[index] = clean
    if not changes:
        return texts, []
    return texts.with_strings_at(list(changes), list(changes.values())), sorted(changes)


class Tokenizer(NamedTuple):
    """How a metric cuts text into tokens. Metrics whose tokenizers are equal share one pass over the text."""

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
    case_rules: CaseRules | None = None

    def folding_as(self, metric: Metric) -> "Tokenizer":
        """Return this tokenizer with the metric's options for case and normalization."""
        return self._replace(
            lowercase=metric.lowercase, normalize=metric.normalize, case_rules=metric.case_rules
        )

    def native(self) -> NativeTokenizer:
        """Return the native core's half of this tokenizer, which splits what `rewrite` returns."""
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
        """Return the texts after the steps that run in Python: normalization, sentences and the segmenter."""
        if self.normalize == "clean":
            return self._replace(normalize="none").rewrite(cleaned(texts, texts.survey())[0])
        if self.normalize == "none" and self.segmenter is None and self.sentences is None:
            if self.case_rules is None:
                return texts
            return texts.with_strings(with_case_rules(texts.strings(), self.case_rules))
        strings = texts.strings()
        # A reference recurs with each output for its input.
        rewritten = {text: self._rewrite(text) for text in dict.fromkeys(strings)}
        return texts.with_strings([rewritten[text] for text in strings])

    def rewrite_groups(self, entries: Sequence[object]) -> Texts:
        """Return one text, or one group of texts, for each segment, as a kernel takes them."""
        return self.rewrite(Texts(entries, True))

    def _rewrite(self, text: str) -> str:
        text = normalized(text, self.normalize)
        if self.sentences is not None:
            text = self.sentences(text)
        if self.segmenter is not None:
            if self.lowercase and not self.reads_case:
                text = lowercased(text, self.case_rules)
            text = text.rstrip()
            text = "\n".join(map(self.segmenter, text.split("\n") if self.sentences else [text]))
        # The native core knows only Unicode's default rules.
        return lowercased(text, self.case_rules) if self.case_rules else text

    def tokenize(self, texts: Sequence[str], *, is_reference: bool = False) -> list[list[str]]:
        """Return each text's tokens as strings."""
        return self.native().tokenize(self.rewrite(Texts(texts)), is_reference)
