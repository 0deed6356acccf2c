"""A re-implementation of NUBIA: Kane et al. (2020). Its design, with public models and a new aggregator."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from textgauge.core.combination import Combination, Term
from textgauge.core.metric import Array, Batch, Preparation, redeclare
from textgauge.metrics.counting import FlaggingMetric, SegmentFlag
from textgauge.metrics.neural.entailment import RELATIONS, relation_logits
from textgauge.metrics.neural.legibility import require_english
from textgauge.metrics.neural.metric import Unreadable, log_odds
from textgauge.metrics.neural.pair_models import Truncation, pair_logits, pair_screen
from textgauge.metrics.neural.perplexity import SlidingWindow, text_losses
from textgauge.metrics.neural.screening import Screen, outcome_flags
from textgauge.metrics.neural.similarity import similarities
from textgauge.models.checkpoints import Checkpoint, locate
from textgauge.models.loading import token_limit, tokenizer_digest

FEATURES = ("similarity", *RELATIONS, "reference loss", "output loss", "reference words", "output words")
_WINDOW = SlidingWindow(size=1024, stride=512, start_token=True)


class NubiaModels(NamedTuple):
    similarity: Checkpoint
    inference: Checkpoint
    fluency: Checkpoint


def features(models: NubiaModels, pairs: list[tuple[str, str]], *, truncate: bool = False) -> Array:
    """Return the FEATURES of each pair of a reference and an output."""
    from scipy.special import log_softmax

    truncation = Truncation(token_limit(models.similarity)) if truncate else None
    alike = pair_logits(models.similarity, pairs, labels=1, truncation=truncation)
    relations = relation_logits(models.inference, pairs, truncate=truncate)
    texts = [text for pair in pairs for text in pair]
    total, predicted, _ = text_losses(models.fluency, texts, _WINDOW).T
    table = [
        log_odds(similarities(alike)),
        log_softmax(relations, axis=1),
        (total / np.maximum(predicted, 1)).reshape(-1, 2),
        np.reshape([len(text.split()) for text in texts], (-1, 2)),
    ]
    return np.hstack(table)


class Nubia(FlaggingMetric):
    """A re-implementation of NUBIA, from similarity, entailment and fluency; not the original's numbers.

    A row is the score, 1, and the segment's `Screening`.
    """

    higher_is_better = True
    bounds = (0.0, 1.0)
    _decimals = 4
    aggregator_file: ClassVar[Path] = Path(__file__).with_name("nubia.json")

    # Irrelevancy is the chance, in percent, that the output neither follows from the reference nor denies it.
    measure: Literal["score", "irrelevancy"] = "score"
    truncate: bool = False
    unreadable: Unreadable = "refuse"
    _lenient: bool = False
    _models: NubiaModels | None = None
    _aggregator: Combination | None = None

    def __post_init__(self) -> None:
        if self.measure == "irrelevancy":
            redeclare(self, higher_is_better=False, bounds=(0.0, 100.0))

    def prepare(self, preparation: Preparation) -> Self:
        fit = json.loads(self.aggregator_file.read_bytes())
        if self.unreadable == "refuse":
            require_english(preparation, self.name, fit["models"]["inference"][0], "Use bertscore or comet")
        terms = tuple(Term(**fit["terms"][name]) for name in FEATURES)
        return replace(
            self,
            _lenient=preparation.lenient,
            _models=NubiaModels(*(locate(*fit["models"][role]) for role in NubiaModels._fields)),
            _aggregator=Combination(terms=terms, intercept=fit["intercept"], margin=fit["margin"]),
        )

    def files(self) -> Sequence[Path]:
        """Return the aggregator's file, which also names the models and their revisions."""
        return [self.aggregator_file]

    def facts(self) -> Mapping[str, str]:
        assert self._models is not None
        tokenizers = hashlib.sha256("".join(map(tokenizer_digest, self._models)).encode())
        return {"reimplementation_version": "1", "tokenizer_version": tokenizers.hexdigest()[:12]}

    def _screen(self, inference: Checkpoint) -> Screen:
        """Screen for the inference model. The other two read whatever it can."""
        screen = Screen(
            metric=self.name,
            model=inference.name,
            checkpoint=inference,
            english=True,
            truncate=self.truncate,
            scores_unreadable=self.unreadable == "score",
            lenient=self._lenient,
        )
        plain = pair_screen(screen, token_limit(inference))
        if self.measure == "irrelevancy":
            return plain
        # The reference is also read beside itself.
        return plain._replace(
            input_length=lambda reference, output: plain.input_length(reference, max(reference, output))
        )

    def statistics(self, batch: Batch) -> Array:
        from scipy.special import softmax

        assert self._models is not None
        assert self._aggregator is not None
        pairing = self._screen(self._models.inference).pairing(batch)
        if not pairing.pairs:
            return pairing.rows(np.full(len(batch.outputs), 0.0 if self.measure == "score" else 100.0))
        if self.measure == "irrelevancy":
            logits = relation_logits(self._models.inference, pairing.pairs, truncate=self.truncate)
            neutral = softmax(logits, axis=1)[:, RELATIONS.index("neutral")]
            return pairing.rows(-100 * pairing.best(-neutral, -1))  # The lowest is the best.
        # Calibration: against what the reference itself would get.
        perfect = [(reference, reference) for reference, _ in pairing.pairs]
        raw, ceiling = (
            self._aggregator.apply(features(self._models, pairs, truncate=self.truncate))
            for pairs in (pairing.pairs, perfect)
        )
        calibrated = np.clip(1 - (ceiling - raw) / (np.abs(ceiling) + 1), 0, 1)
        return pairing.rows(pairing.best(calibrated, 0))

    def flags(self, rows: Array) -> Sequence[SegmentFlag]:
        return outcome_flags(rows)
