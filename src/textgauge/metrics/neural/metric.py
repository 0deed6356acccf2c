"""What the metrics that run one model share: how it is named and signed, and their warnings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textgauge.metrics.counting import Flag, FlaggingMetric
from textgauge.metrics.neural.checkpoints import Checkpoint, locate
from textgauge.model.metric import Array, Batch, Preparation, may_be_english

LOG_ODDS_BOUNDS = (-12.0, 12.0)
TRUNCATED = "the text is longer than the model reads, so its end was left out. Score shorter segments."


class NeuralMetric(FlaggingMetric):
    """A row is the score, 1, and whether the text was cut to fit the model. More columns may follow."""

    marker: ClassVar[str] = "config.json"
    _decimals = 4

    model: str
    revision: str | None = None  # on the hub; by default the newest
    _checkpoint: Checkpoint | None = None

    @property
    def checkpoint(self) -> Checkpoint:
        assert self._checkpoint is not None
        return self._checkpoint

    def prepare(self, preparation: Preparation) -> Self:
        checkpoint = locate(self.model, self.revision, marker=self.marker)
        return replace(self, revision=checkpoint.commit, _checkpoint=checkpoint)

    def facts(self) -> Mapping[str, str]:
        return {} if self.checkpoint.commit else {"model_version": self.checkpoint.identity[:12]}

    def flags(self, rows: Array) -> Sequence[Flag]:
        return [Flag(TRUNCATED, rows[:, 2] > 0)]


def log_odds(chances: Array) -> Array:
    """Chances crowd near 0 and 1, so these suit a weighted sum better."""
    from scipy.special import logit

    return np.clip(logit(chances), *LOG_ODDS_BOUNDS)


def warn_unless_english(preparation: Preparation, model: str) -> None:
    if not may_be_english(preparation):
        preparation.warn(f"the model {model} knows English, but the text is not. Choose another with model=.")


class Pairing(NamedTuple):
    """Each output beside each of its references, without the pairs in which a text is blank."""

    pairs: list[tuple[str, str]]  # reference, output
    segments: NDArray[np.intp]  # of each pair
    size: int

    @classmethod
    def of(cls, batch: Batch) -> Self:
        found = [
            (at, (reference.strip(), output.strip()))
            for at, (output, references) in enumerate(zip(batch.outputs, batch.references, strict=True))
            for reference in references
            if output.strip() and reference.strip()
        ]
        return cls(
            [pair for _, pair in found], np.array([at for at, _ in found], np.intp), len(batch.outputs)
        )

    def best(self, values: Array | NDArray[np.bool_], otherwise: float) -> Array:
        """Each segment's greatest value, or `otherwise` if it has no pair."""
        best = np.full(self.size, -np.inf)
        np.maximum.at(best, self.segments, values)
        return np.where(np.isneginf(best), otherwise, best)

    def mean(self, values: Array, otherwise: float) -> Array:
        counts = np.bincount(self.segments, minlength=self.size)
        sums = np.bincount(self.segments, values, minlength=self.size)
        return np.where(counts > 0, sums / np.maximum(counts, 1), otherwise)
