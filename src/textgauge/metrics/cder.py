"""CDER: Leusch, Ueffing and Ney (2006), as in the Moses scorer."""

from collections.abc import Sequence

from textgauge._native import Kernel
from textgauge.metrics.counting import Count, TokenMetric
from textgauge.metrics.error_rate import ErrorRate


class Cder(ErrorRate, TokenMetric):
    """Word error rate where a jump to anywhere in the output is one edit."""

    usual_tokenizer = "moses"

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.CDER)]
