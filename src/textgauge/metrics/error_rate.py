"""Word and character error rate: Levenshtein distance per token of the reference."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from textgauge._native import Kernel, Split
from textgauge.core.metric import Array, columns, ratio
from textgauge.metrics.counting import Count, CountingMetric, ReferencePairs, TokenMetric
from textgauge.tokenizers.tokenizer import Tokenizer


class ErrorRate(CountingMetric):
    """The base of the error rates. A row is the edits and the reference's length.

    Of several references, the one with the fewest edits counts, and of those the longest.
    """

    higher_is_better = False
    bounds = (0.0, math.inf)

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        length, edits = tables[0][:, 1], tables[0][:, 2]
        rows = columns(edits, length)
        return rows if pairs.offsets is None else pairs.best(rows, -edits, length)

    def score_sums(self, sums: Array) -> Array:
        edits, length = sums[:, 0], sums[:, 1]
        # Against an empty reference, any output is wholly wrong, and none is right.
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)

    def details(self, total: Array) -> Mapping[str, float]:
        length = float(total[1])
        return {"edits": int(total[0]), "reference_length": int(length) if length.is_integer() else length}


class Wer(ErrorRate, TokenMetric):
    """Word error rate."""

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.EDIT_DISTANCE)]


class Cer(ErrorRate):
    """Character error rate. Spaces count, except at the ends."""

    def counts(self) -> Sequence[Count]:
        return [Count(Tokenizer(Split.CODE_POINTS_STRIPPED).folding_as(self), Kernel.EDIT_DISTANCE)]
