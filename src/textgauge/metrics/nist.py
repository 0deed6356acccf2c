"""NIST: Doddington (2002), as in mteval-v13a.pl."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Self

import numpy as np

from textgauge._native import Information, Kernel, Texts
from textgauge.core.metric import Array, Preparation, ratio
from textgauge.core.options import require_range
from textgauge.metrics.counting import MAX_ORDER, Count, ReferencePairs, TokenMetric, ngram_totals

# Halves the score of an output that is two thirds as long as the references.
_BETA = math.log(0.5) / math.log(2 / 3) ** 2


class Nist(TokenMetric):
    """Word n-gram precision, weighted by each n-gram's information in all the references.

    A row is the output's length, the references' mean length, the bits of each order's matches, and each
    order's n-grams in the output.
    """

    higher_is_better = True
    bounds = (0.0, math.inf)
    usual_tokenizer = "13a"

    max_ngram_order: int = 5
    # Repeats the script's slip: Perl takes the word 0 for false, so a bigram that starts with it is weighed
    # against all words.
    mteval_zero: bool = False
    # The weights follow from these, which can be compared and pickled. Their order makes no difference.
    _references: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        require_range("max_ngram_order", self.max_ngram_order, 1, MAX_ORDER)

    def prepare(self, preparation: Preparation) -> Self:
        prepared = super().prepare(preparation)
        texts = sorted(text for group in preparation.references() for text in group)
        return replace(prepared, _references=tuple(texts))

    def counts(self) -> Sequence[Count]:
        tokenizer, orders = self.tokenizer(), self.max_ngram_order
        information = Information(tokenizer.rewrite(Texts(self._references)), tokenizer.native(), orders)
        kernel = Kernel.MTEVAL_INFORMATION if self.mteval_zero else Kernel.INFORMATION
        return [Count(tokenizer, kernel, orders, information)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        (table,) = tables
        return np.concatenate([table.T, ngram_totals(table[:, 0], self.max_ngram_order).T]).T

    def score_sums(self, sums: Array) -> Array:
        bits, totals = np.hsplit(sums[:, 2:], 2)
        scores: Array = ratio(bits, totals).cumsum(axis=1)[:, -1] * _brevity_penalty(sums)
        return scores

    def details(self, total: Array) -> Mapping[str, float]:
        length = float(total[1])
        return {
            "brevity_penalty": float(_brevity_penalty(total[np.newaxis])[0]),
            "output_length": int(total[0]),
            "reference_length": int(length) if length.is_integer() else length,
        }


def _brevity_penalty(rows: Array) -> Array:
    share = np.minimum(ratio(rows[:, 0], rows[:, 1], 1.0), 1.0)
    with np.errstate(divide="ignore"):  # An empty output gets 0.
        penalty: Array = np.exp(_BETA * np.log(share) ** 2)
    return penalty
