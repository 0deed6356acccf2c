"""CIDEr-D: Vedantam et al. (2015), as in pycocoevalcap."""

from dataclasses import field, replace
from functools import cached_property
from typing import Literal, Self

from textgauge._native import IdfWeights, Split
from textgauge.core.errors import WarningRecord
from textgauge.core.metric import Array, Batch, Preparation, columns
from textgauge.metrics.counting import WordMetric
from textgauge.tokenizers.captions import caption_words
from textgauge.tokenizers.choice import KEEP_ALL_TOKENS, TokenizerName
from textgauge.tokenizers.tokenizer import Tokenizer


class Cider(WordMetric):
    """Agreement of a caption with its references, on n-grams weighted by their rarity in all references.

    A row is (score, 1), so a corpus gets the plain mean of its segments.
    """

    higher_is_better = True
    bounds = (0.0, 10.0)
    usual_tokenizer = "caption"  # type: ignore[assignment]

    tokenize: Literal[TokenizerName, "caption"] = "auto"  # type: ignore[assignment]
    lowercase: bool = True
    # The weights follow from these, which can be compared and pickled. Their order makes no difference.
    _references: tuple[tuple[str, ...], ...] = field(default=(), repr=False)

    def prepare(self, preparation: Preparation) -> Self:
        groups = tuple(sorted(tuple(sorted(group)) for group in preparation.references() if group))
        prepared = replace(super().prepare(preparation), _references=groups)
        if not prepared._idf.informative:
            message = (
                "CIDEr is undefined here: it weighs an n-gram by how few segments have it in their "
                "references, and no two segments differ in that. Score the whole test set at once, or make a "
                "Scorer of it and use indices=."
            )
            preparation.warn(WarningRecord(message, "undefined-score", metric=self.name))
        return prepared

    def tokenizer(self) -> Tokenizer:
        if self.tokenize == "caption":
            return Tokenizer(Split.WHITESPACE, segmenter=caption_words).folding_as(self)
        return super().tokenizer()._replace(words_only=self.tokenize not in KEEP_ALL_TOKENS)

    def needs_spaces(self) -> bool:
        return self.tokenize == "caption" or super().needs_spaces()

    @cached_property
    def _idf(self) -> IdfWeights:
        tokenizer = self.tokenizer()
        return IdfWeights(tokenizer.rewrite_groups(self._references), tokenizer.native())

    def statistics(self, batch: Batch) -> Array:
        outputs, references = map(self.tokenizer().rewrite_groups, (batch.outputs, batch.references))
        scores = self._idf.cider(outputs, references)
        return columns(scores[:, 0], int(self._idf.informative))
