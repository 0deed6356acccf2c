"""The sentence BLEU of the Moses toolkit (`sentence-bleu`)."""

from collections.abc import Sequence

from textgauge._native import Kernel
from textgauge.core.metric import Array, columns
from textgauge.metrics.bleu import brevity_penalty
from textgauge.metrics.counting import Count, ReferencePairs, TokenMetric, ngram_totals

_ORDERS = 4


class SentBleu(TokenMetric):
    """Moses's sentence BLEU, with one added to every order's counts.

    A row is (score, 1), so a corpus gets the plain mean of its segments.
    """

    higher_is_better = True
    bounds = (0.0, 100.0)
    usual_tokenizer = "moses"

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.POOLED_NGRAMS, _ORDERS)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        (table,) = tables
        matches, totals = table[:, 2:], ngram_totals(table[:, 0], _ORDERS)
        # One division of whole numbers, so that equal scores are equal to the last bit and count as ties.
        product = (matches + 1).prod(axis=1) / (totals + 1).prod(axis=1)
        return columns(100 * brevity_penalty(table) * product ** (1 / _ORDERS), 1)
