"""SARI: Xu et al. (2016), as in Hugging Face's script."""

from collections.abc import Mapping

from textgauge._native import sari
from textgauge.core.metric import Array, Batch, columns
from textgauge.metrics.counting import WordMetric


class Sari(WordMetric):
    """How well a simplification keeps, deletes and adds n-grams of its source.

    A row is the score, 1, and the scores of the three operations, so a corpus gets the plain mean.
    """

    higher_is_better = True
    bounds = (0.0, 100.0)
    needs_sources = True
    usual_tokenizer = "13a"

    lowercase: bool = True

    def statistics(self, batch: Batch) -> Array:
        assert batch.sources is not None
        tokenizer = self.tokenizer()
        texts = map(tokenizer.rewrite_groups, (batch.outputs, batch.sources, batch.references))
        outputs, sources, references = texts
        operations = 100 * sari(outputs, sources, references, tokenizer.native())
        return columns(operations.mean(axis=1), 1, *operations.T)

    def details(self, total: Array) -> Mapping[str, float]:
        return dict(zip(("keep", "delete", "add"), (total[2:] / total[1]).tolist(), strict=True))
