"""The base of the metrics that are a regression model on a reference and an output."""

from dataclasses import replace
from typing import Literal, Self

from textgauge.metrics.neural.loading import load_config, token_limit
from textgauge.metrics.neural.metric import NeuralMetric, Pairing, warn_unless_english
from textgauge.metrics.neural.pair_models import pair_logits
from textgauge.model.errors import InputError
from textgauge.model.metric import Array, Batch, Preparation, columns
from textgauge.model.options import require_range


class PairRegression(NeuralMetric):
    higher_is_better = True

    references: Literal["best", "mean"] = "best"
    max_tokens: int | None = None  # of the pair; by default the model's limit

    def prepare(self, preparation: Preparation) -> Self:
        if self.model == type(self).model:
            warn_unless_english(preparation, self.model)
        metric = super().prepare(preparation)
        if (labels := load_config(metric.checkpoint).num_labels) != 1:
            raise InputError(
                f"the model {self.model} has {labels} outputs, not one. Choose a regression model for pairs."
            )
        if self.max_tokens is None:
            return replace(metric, max_tokens=metric.usual_limit())
        require_range("max_tokens", self.max_tokens, 8, token_limit(metric.checkpoint))
        return metric

    def usual_limit(self) -> int:
        return token_limit(self.checkpoint)

    def scaled(self, logits: Array) -> Array:
        return logits

    def blank_score(self) -> float:
        return self.bounds[0]

    def statistics(self, batch: Batch) -> Array:
        pairing = Pairing.of(batch)
        logits = pair_logits(self.checkpoint, pairing.pairs, labels=1, limit=self.max_tokens)
        combine = pairing.best if self.references == "best" else pairing.mean
        scores = combine(self.scaled(logits.values[:, 0]), self.blank_score())
        return columns(scores, 1, pairing.best(logits.truncated, 0))
