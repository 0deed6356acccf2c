"""The base of the metrics that hand each batch to a kernel of their own."""

from collections.abc import Sequence

from textgauge._native import Texts
from textgauge.metrics.counting import WordMetric


class BatchedMetric(WordMetric):
    def rewritten(self, entries: Sequence[object] | None) -> Texts:
        """Texts or groups of them, after the tokenizer's steps in Python, which see each text once."""
        assert entries is not None
        return self.tokenizer().rewrite(Texts(entries, True))
