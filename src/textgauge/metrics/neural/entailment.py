"""Whether one text follows from the other, by a model of natural language inference."""

from typing import Literal, Self

import numpy as np

from textgauge.metrics.neural.checkpoints import Checkpoint
from textgauge.metrics.neural.loading import load_config
from textgauge.metrics.neural.metric import (
    LOG_ODDS_BOUNDS,
    NeuralMetric,
    Pairing,
    log_odds,
    warn_unless_english,
)
from textgauge.metrics.neural.pair_models import Logits, pair_logits
from textgauge.model.errors import InputError
from textgauge.model.metric import Array, Batch, Preparation, columns, redeclare

INFERENCE_MODEL = "FacebookAI/roberta-large-mnli"
RELATIONS = ("contradiction", "neutral", "entailment")


def relation_columns(checkpoint: Checkpoint) -> list[int]:
    """Models order their labels differently."""
    labels = {str(label).lower(): int(at) for at, label in load_config(checkpoint).id2label.items()}
    if set(labels) != set(RELATIONS):
        raise InputError(
            f"the model {checkpoint.name} does not have the labels {', '.join(RELATIONS)}. "
            f"Choose one such as {INFERENCE_MODEL}."
        )
    return [labels[relation] for relation in RELATIONS]


def relation_logits(checkpoint: Checkpoint, pairs: list[tuple[str, str]]) -> Logits:
    """For pairs of a premise and a hypothesis, in the order of RELATIONS."""
    logits = pair_logits(checkpoint, pairs, labels=len(RELATIONS))
    return logits._replace(values=logits.values[:, relation_columns(checkpoint)])


class Entailment(NeuralMetric):
    """The probability that the output follows from the reference, or the reverse, or their mean."""

    higher_is_better = True
    bounds = (0.0, 1.0)

    model: str = INFERENCE_MODEL
    # What was added does not follow from the reference, and what was left out does not from the output.
    premise: Literal["reference", "output", "both"] = "both"
    measure: Literal["entailment", "no-contradiction"] = "entailment"
    references: Literal["best", "mean"] = "best"
    log_odds: bool = False

    def __post_init__(self) -> None:
        if self.log_odds:
            redeclare(self, bounds=LOG_ODDS_BOUNDS)

    def prepare(self, preparation: Preparation) -> Self:
        if self.model == INFERENCE_MODEL:
            warn_unless_english(preparation, self.model)
        metric = super().prepare(preparation)
        relation_columns(metric.checkpoint)
        return metric

    def statistics(self, batch: Batch) -> Array:
        from scipy.special import softmax

        pairing = Pairing.of(batch)
        forward, backward = pairing.pairs, [(output, reference) for reference, output in pairing.pairs]
        ways = {"reference": [forward], "output": [backward], "both": [forward, backward]}[self.premise]
        logits = relation_logits(self.checkpoint, [pair for way in ways for pair in way])
        chances = softmax(logits.values, axis=1) if forward else logits.values
        values = chances[:, 2] if self.measure == "entailment" else 1 - chances[:, 0]
        values = log_odds(values) if self.log_odds else values
        combine = pairing.best if self.references == "best" else pairing.mean
        scores = combine(np.mean(np.split(values, len(ways)), axis=0), self.bounds[0])
        return columns(scores, 1, pairing.best(logits.truncated[: len(forward)], 0))
