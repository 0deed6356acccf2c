"""A re-implementation of NUBIA: Kane et al. (2020). Its design, with public models and a new aggregator."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textgauge.metrics.counting import Flag, FlaggingMetric
from textgauge.metrics.neural.checkpoints import Checkpoint, locate
from textgauge.metrics.neural.entailment import RELATIONS, relation_logits
from textgauge.metrics.neural.metric import TRUNCATED, Pairing, log_odds
from textgauge.metrics.neural.pair_models import pair_logits
from textgauge.metrics.neural.perplexity import Reading, text_losses
from textgauge.metrics.neural.similarity import similarities
from textgauge.model.combination import Combination, Term
from textgauge.model.metric import Array, Batch, Preparation, columns, may_be_english, redeclare

FEATURES = ("similarity", *RELATIONS, "reference loss", "output loss", "reference words", "output words")
_READING = Reading(window=1024, stride=512, start_token=True)


class Models(NamedTuple):
    similarity: Checkpoint
    inference: Checkpoint
    fluency: Checkpoint


def features(models: Models, pairs: list[tuple[str, str]]) -> tuple[Array, NDArray[np.bool_]]:
    """FEATURES for each pair of a reference and an output, and whether it was cut."""
    from scipy.special import log_softmax

    alike = pair_logits(models.similarity, pairs, labels=1)
    relations = relation_logits(models.inference, pairs)
    texts = [text for pair in pairs for text in pair]
    total, predicted, _ = text_losses(models.fluency, texts, _READING).T
    table = [
        log_odds(similarities(alike.values)),
        log_softmax(relations.values, axis=1),
        (total / np.maximum(predicted, 1)).reshape(-1, 2),
        np.reshape([len(text.split()) for text in texts], (-1, 2)),
    ]
    return np.hstack(table), alike.truncated | relations.truncated


class Nubia(FlaggingMetric):
    """A re-implementation of NUBIA, from similarity, entailment and fluency; not the original's numbers.

    A row is the score, 1, and whether the text was cut.
    """

    higher_is_better = True
    bounds = (0.0, 1.0)
    _decimals = 4
    aggregator_file: ClassVar[Path] = Path(__file__).with_name("nubia.json")

    # Irrelevancy is the chance, in percent, that the output neither follows from the reference nor denies it.
    measure: Literal["score", "irrelevancy"] = "score"
    _models: Models | None = None
    _aggregator: Combination | None = None

    def __post_init__(self) -> None:
        if self.measure == "irrelevancy":
            redeclare(self, higher_is_better=False, bounds=(0.0, 100.0))

    def prepare(self, preparation: Preparation) -> Self:
        preparation.warn("nubia is a re-implementation, with its own aggregator. Do not report it as NUBIA.")
        if not may_be_english(preparation):
            preparation.warn("nubia's models know English, but the text is not. Use bertscore or comet.")
        fit = json.loads(self.aggregator_file.read_bytes())
        terms = tuple(Term(**fit["terms"][name]) for name in FEATURES)
        return replace(
            self,
            _models=Models(*(locate(*fit["models"][role]) for role in Models._fields)),
            _aggregator=Combination(terms=terms, intercept=fit["intercept"], margin=fit["margin"]),
        )

    def files(self) -> Sequence[Path]:
        """It names the models and their revisions."""
        return [self.aggregator_file]

    def facts(self) -> Mapping[str, str]:
        return {"reimplementation_version": "1"}

    def statistics(self, batch: Batch) -> Array:
        from scipy.special import softmax

        assert self._models is not None
        assert self._aggregator is not None
        pairing = Pairing.of(batch)
        if not pairing.pairs:
            return columns(np.full(pairing.size, 0 if self.measure == "score" else 100), 1, 0)
        if self.measure == "irrelevancy":
            logits, cut = relation_logits(self._models.inference, pairing.pairs)
            scores = -100 * pairing.best(-softmax(logits, axis=1)[:, RELATIONS.index("neutral")], -1)
        else:
            table, cut = features(self._models, pairing.pairs)
            # Calibration: against what the reference itself would get.
            own, _ = features(self._models, [(reference, reference) for reference, _ in pairing.pairs])
            raw, ceiling = self._aggregator.apply(table), self._aggregator.apply(own)
            scores = pairing.best(np.clip(1 - (ceiling - raw) / (np.abs(ceiling) + 1), 0, 1), 0)
        return columns(scores, 1, pairing.best(cut, 0))

    def flags(self, rows: Array) -> Sequence[Flag]:
        return [Flag(TRUNCATED, rows[:, 2] > 0)]
