"""CharacTER: Wang et al. (2016), as in the cer package."""

from collections.abc import Sequence

import numpy as np

from textgauge._native import Kernel
from textgauge.core.metric import Array, columns, ratio
from textgauge.metrics.counting import Count, ReferencePairs, TokenMetric


class CharacTer(TokenMetric):
    """Character edits per character of the output, after moving phrases.

    A row is (score, 1) for the nearest reference, so a corpus gets the plain mean of its segments.
    """

    higher_is_better = False
    bounds = (0.0, 100.0)

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.CHARACTER)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        cost, characters = tables[0][:, 2], tables[0][:, 3]
        # An empty output is wholly wrong, unless the reference is empty too.
        rates = np.where(characters > 0, np.minimum(ratio(cost, characters), 1), cost > 0)
        return columns(100 * pairs.best(rates, -rates), 1)
