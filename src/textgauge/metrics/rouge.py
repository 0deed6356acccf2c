"""ROUGE: Lin (2004), as in rouge-score, but with words in every script."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from textgauge._native import Kernel, Split
from textgauge.core.errors import InputError, WarningRecord
from textgauge.core.metric import Array, Preparation, columns, ratio
from textgauge.metrics.counting import Count, ReferencePairs, SegmentFlag, TokenMetric
from textgauge.tokenizers import sentences
from textgauge.tokenizers.choice import KEEP_ALL_TOKENS
from textgauge.tokenizers.tokenizer import Tokenizer


class Rouge(TokenMetric):
    """The base of the ROUGE metrics. A row is (score, 1), so a corpus gets the mean of its segments."""

    higher_is_better = True
    bounds = (0.0, 100.0)
    usual_tokenizer = "unicode"
    order: ClassVar[int] = 1

    measure: Literal["f1", "precision", "recall"] = "f1"
    # The best reference is the one with the highest F1, whichever measure is reported.
    references: Literal["best", "mean"] = "best"
    stem: bool = False
    lowercase: bool = True

    def prepare(self, preparation: Preparation) -> Self:
        if self.stem and not self.lowercase:
            raise InputError("the stemmer reads lower case only. Leave out stem=true or lowercase=false.")
        if self.stem and preparation.language and preparation.language.code != "en":
            message = "stem=true applies the English Porter stemmer, but the language is not English."
            preparation.warn(WarningRecord(message, "unsuited-language", metric=self.name))
        return super().prepare(preparation)

    def tokenizer(self) -> Tokenizer:
        tokenizer = super().tokenizer()
        has_punctuation = tokenizer.split not in (Split.ASCII_WORDS, Split.UNICODE_WORDS)
        words_only = has_punctuation and self.tokenize not in KEEP_ALL_TOKENS
        return tokenizer._replace(stem=self.stem, words_only=words_only)

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.NGRAMS, self.order)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        (table,) = tables
        hits = table[:, 1 + self.order]
        precision = hits / np.maximum(table[:, 0] - (self.order - 1), 1)
        recall = hits / np.maximum(table[:, 1] - (self.order - 1), 1)
        f1 = ratio(2 * precision * recall, precision + recall)
        values = {"f1": f1, "precision": precision, "recall": recall}[self.measure]
        scores = pairs.mean(values) if self.references == "mean" else pairs.best(values, f1)
        return columns(100 * scores, 1)

    def flags(self, tables: Sequence[Array], pairs: ReferencePairs) -> Sequence[SegmentFlag]:
        message = f"the tokenizer '{self.tokenize}' finds no word in the reference, so ROUGE is 0."
        reference_has_words = pairs.any(tables[0][:, 1] > 0)
        return [SegmentFlag(message, ~reference_has_words)]


class Rouge1(Rouge):
    """Overlap of words."""


class Rouge2(Rouge):
    """Overlap of word bigrams."""

    order = 2


class RougeL(Rouge):
    """Longest common subsequence of words."""

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.LCS)]


class RougeLsum(Rouge):
    """Longest common subsequences, sentence by sentence."""

    # `auto` cuts a text of several lines at its line breaks, and a text of one line at its punctuation.
    sentences: Literal["auto", "newline", "punctuation"] = "auto"

    def counts(self) -> Sequence[Count]:
        tokenizer = self.tokenizer()
        if self.sentences == "punctuation":
            if self.tokenize == "xml":
                raise InputError("with tokenize=xml a document is one sentence. Leave out sentences=.")
            tokenizer = tokenizer._replace(sentences=sentences.at_punctuation)
        elif self.sentences == "auto" and self.tokenize != "xml":
            tokenizer = tokenizer._replace(sentences=sentences.at_line_breaks_or_punctuation)
        elif tokenizer.segmenter is not None and self.tokenize != "xml":
            tokenizer = tokenizer._replace(sentences=sentences.at_line_breaks)
        return [Count(tokenizer, Kernel.UNION_LCS)]

    def flags(self, tables: Sequence[Array], pairs: ReferencePairs) -> Sequence[SegmentFlag]:
        if self.sentences != "newline" or self.tokenize == "xml":
            return super().flags(tables, pairs)
        message = (
            "no text has more than one line, so ROUGE-Lsum equals ROUGE-L. Put a line break after each "
            "sentence, or set sentences=auto."
        )
        has_several_lines = pairs.any(tables[0][:, 3] > 0)
        return [*super().flags(tables, pairs), SegmentFlag(message, ~has_several_lines, only_if_all=True)]
