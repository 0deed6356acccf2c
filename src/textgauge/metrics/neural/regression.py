"""The base of the metrics that are a regression model on a reference and an output."""

from dataclasses import replace
from typing import ClassVar, Literal, Self

from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Batch, Preparation
from textgauge.core.options import require_range
from textgauge.metrics.neural.loading import load_config, token_limit
from textgauge.metrics.neural.metric import NeuralMetric
from textgauge.metrics.neural.pair_models import Truncation, TruncationRule, pair_logits, pair_screen


class PairRegression(NeuralMetric):
    higher_is_better = True
    truncation_rule: ClassVar[TruncationRule] = "transformers"

    references: Literal["best", "mean"] = "best"
    max_tokens: int | None = None  # of the pair; by default the model's limit
    truncate: bool | None = None  # by default only if max_tokens is below the model's limit

    def prepare(self, preparation: Preparation) -> Self:
        metric = super().prepare(preparation)
        if (labels := load_config(metric.checkpoint).num_labels) != 1:
            raise InputError(
                f"the model {self.model} has {labels} outputs, not one. Choose a regression model for pairs."
            )
        limit = metric.usual_limit() if self.max_tokens is None else self.max_tokens
        require_range("max_tokens", limit, 8, token_limit(metric.checkpoint))
        truncate = limit < metric.usual_limit() if self.truncate is None else self.truncate
        return replace(metric, max_tokens=limit, truncate=truncate)

    def usual_limit(self) -> int:
        return token_limit(self.checkpoint)

    def scaled(self, logits: Array) -> Array:
        return logits

    def blank_score(self) -> float:
        return self.bounds[0]

    def statistics(self, batch: Batch) -> Array:
        assert self.max_tokens is not None
        pairing = pair_screen(self.screen(truncate=bool(self.truncate)), self.max_tokens).pairing(batch)
        truncation = Truncation(self.max_tokens, self.truncation_rule) if self.truncate else None
        logits = pair_logits(self.checkpoint, pairing.pairs, labels=1, truncation=truncation)
        combine = pairing.best if self.references == "best" else pairing.mean
        return pairing.rows(combine(self.scaled(logits[:, 0]), self.blank_score()))
