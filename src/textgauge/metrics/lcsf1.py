"""Token F1 over the longest common subsequence, as in Udapi's eval.F1."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import chain
from typing import Self, cast

import numpy as np

from textgauge._native import Kernel
from textgauge._native_treebank import Tally
from textgauge.core.metric import Array, Batch, Preparation, ratio
from textgauge.metrics.counting import Count, CountingMetric, ReferencePairs, WordMetric
from textgauge.tokenizers.focus import focus_test


class _LcsFormula(WordMetric):
    """What the metric is with and without a focus. A row is (predicted, gold, correct)."""

    higher_is_better = True
    bounds = (0.0, 100.0)

    focus: str | None = None

    def __post_init__(self) -> None:
        focus_test(self.focus)

    def score_sums(self, sums: Array) -> Array:
        return 100 * ratio(2 * sums[:, 2], sums[:, 0] + sums[:, 1])

    def details(self, total: Array) -> Mapping[str, float]:
        predicted, gold, correct = map(float, total)
        return {"precision": 100 * correct / (predicted or 1), "recall": 100 * correct / (gold or 1)}

    def remarks(self, total: Array) -> Sequence[str]:
        if self.focus and not total.any():
            return [f"the focus '{self.focus}' matches no whole token, so the score is 0."]
        return ()

    def _best(self, rows: Array, pairs: ReferencePairs) -> Array:
        # Where all references score 0, the shortest costs the corpus least, whatever their order.
        return pairs.best(rows, self.score_sums(rows), -rows[:, 1])


class LcsF1(_LcsFormula, CountingMetric):
    """F1 of the words in the longest common subsequence."""

    def prepare(self, preparation: Preparation) -> Self:
        prepared = super().prepare(preparation)
        if not self.focus:
            return prepared
        options = {field.name: getattr(prepared, field.name) for field in fields(self)}
        return cast(Self, _FocusedLcsF1(**options))

    def counts(self) -> Sequence[Count]:
        return [Count(self.tokenizer(), Kernel.LCS)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        return self._best(tables[0], pairs)


class _FocusedLcsF1(_LcsFormula):
    """The metric with a focus. That needs the tokens' spelling, which the shared counting never shows."""

    name = "lcsf1"

    def statistics(self, batch: Batch) -> Array:
        tally, tokenize = Tally(focus_test(self.focus)), self.tokenizer().tokenize
        references = map(tally.encode, tokenize(list(chain(*batch.references)), is_reference=True))
        reference_counts = list(map(len, batch.references))
        rows = [
            tally.add(output, next(references))
            for output, count in zip(
                map(tally.encode, tokenize(batch.outputs)), reference_counts, strict=True
            )
            for _ in range(count)
        ]
        return self._best(
            np.array(rows, dtype=np.float64).reshape(-1, 3), ReferencePairs(np.cumsum([0, *reference_counts]))
        )
