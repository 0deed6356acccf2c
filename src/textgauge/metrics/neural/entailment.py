"""Whether one text follows from the other, by a model of natural language inference."""

from typing import Literal, Self

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Batch, Preparation, redeclare
from textgauge.metrics.neural.metric import LOG_ODDS_BOUNDS, NeuralMetric, log_odds
from textgauge.metrics.neural.pair_models import Truncation, pair_logits, pair_screen
from textgauge.models.checkpoints import Checkpoint
from textgauge.models.loading import load_config, token_limit

INFERENCE_MODEL = "FacebookAI/roberta-large-mnli"
RELATIONS = ("contradiction", "neutral", "entailment")


def relation_columns(checkpoint: Checkpoint) -> list[int]:
    """Return the model's label numbers in the order of RELATIONS, as models differ in that."""
    labels = {str(label).lower(): int(number) for number, label in load_config(checkpoint).id2label.items()}
    if set(labels) != set(RELATIONS):
        raise InputError(
            f"the model {checkpoint.name} does not have the labels {', '.join(RELATIONS)}. "
            f"Choose one such as {INFERENCE_MODEL}."
        )
    return [labels[relation] for relation in RELATIONS]


def relation_logits(checkpoint: Checkpoint, pairs: list[tuple[str, str]], *, truncate: bool) -> Array:
    """Return the logits for pairs of a premise and a hypothesis, in the order of RELATIONS."""
    truncation = Truncation(token_limit(checkpoint)) if truncate else None
    logits = pair_logits(checkpoint, pairs, labels=len(RELATIONS), truncation=truncation)
    return logits[:, relation_columns(checkpoint)]


class Entailment(NeuralMetric):
    """The probability that the output follows from the reference, or the reverse, or their mean."""

    higher_is_better = True
    bounds = (0.0, 1.0)
    english_model = INFERENCE_MODEL

    model: str = INFERENCE_MODEL
    # What was added does not follow from the reference, and what was left out does not from the output.
    premise: Literal["reference", "output", "both"] = "both"
    measure: Literal["entailment", "no-contradiction"] = "entailment"
    references: Literal["best", "mean"] = "best"
    log_odds: bool = False
    truncate: bool = False

    def __post_init__(self) -> None:
        if self.log_odds:
            redeclare(self, bounds=LOG_ODDS_BOUNDS)

    def prepare(self, preparation: Preparation) -> Self:
        metric = super().prepare(preparation)
        relation_columns(metric.checkpoint)
        return metric

    def statistics(self, batch: Batch) -> Array:
        from scipy.special import softmax

        screen = pair_screen(self.screen(truncate=self.truncate), token_limit(self.checkpoint))
        pairing = screen.pairing(batch)
        forward = pairing.pairs
        backward = [(output, reference) for reference, output in forward]
        pairs = {"reference": forward, "output": backward, "both": forward + backward}[self.premise]
        logits = relation_logits(self.checkpoint, pairs, truncate=self.truncate)
        chances = softmax(logits, axis=1) if pairs else logits
        values = chances[:, 2] if self.measure == "entailment" else 1 - chances[:, 0]
        if self.log_odds:
            values = log_odds(values)
        if self.premise == "both":
            values = np.mean(np.split(values, 2), axis=0)
        combine = pairing.best if self.references == "best" else pairing.mean
        return pairing.rows(combine(values, self.bounds[0]))
