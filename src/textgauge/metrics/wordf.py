"""wordF: Popović (2016), "chrF deconstructed: beta parameters and n-gram weights"."""

from collections.abc import Sequence

from textgauge._native import Kernel
from textgauge.core.metric import Array
from textgauge.core.options import require_range
from textgauge.metrics.chrf import f_rows, f_score
from textgauge.metrics.counting import MAX_ORDER, Count, ReferencePairs, TokenMetric


class WordF(TokenMetric):
    """Word n-gram F-score.

    The rows and the formula are chrF's, on a tokenizer's words.
    """

    higher_is_better = True
    bounds = (0.0, 100.0)
    usual_tokenizer = "13a"

    word_order: int = 4
    beta: float = 2.0

    def __post_init__(self) -> None:
        require_range("word_order", self.word_order, 1, MAX_ORDER)
        require_range("beta", self.beta, 0, 1e6)

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.NGRAMS, self.word_order)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        rows = f_rows(tables)
        return rows if pairs.offsets is None else pairs.best(rows, self.score_sums(rows))

    def score_sums(self, sums: Array) -> Array:
        return f_score(sums, self.beta)
