"""Position-independent error rate: Tillmann et al. (1997), as in the Moses scorer."""

from collections.abc import Mapping, Sequence

import numpy as np

from textgauge._native import Kernel
from textgauge.core.metric import Array, columns
from textgauge.metrics.counting import Count, ReferencePairs, TokenMetric
from textgauge.metrics.error_rate import ErrorRate


class Per(ErrorRate, TokenMetric):
    """Word error rate that ignores the order of words.

    The errors are the words of the longer text that have no match. A row is the output's length, the
    reference's and the matches, so a corpus compares its total lengths, not those of each segment.
    """

    usual_tokenizer = "moses"

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.NGRAMS, 1)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        (table,) = tables
        errors, length = _errors_and_length(table).T
        return pairs.best(table, -errors, length)

    def score_sums(self, sums: Array) -> Array:
        return super().score_sums(_errors_and_length(sums))

    def details(self, total: Array) -> Mapping[str, float]:
        return super().details(_errors_and_length(total[np.newaxis])[0])


def _errors_and_length(rows: Array) -> Array:
    output, reference, matches = rows.T
    return columns(np.maximum(output, reference) - matches, reference)
