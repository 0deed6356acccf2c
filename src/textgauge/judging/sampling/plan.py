"""A sample's plan: which segments of a system to judge, and how their judgments give its mean score.

A drawn plan waits in the database for those judgments.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.entries import sentence, sentence_key
from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgments, Scale
from textgauge.judging.sampling.outputs import SystemOutputs, judged_values
from textgauge.judging.sampling.predict import JudgedOutput, predict, reuse_variance
from textgauge.stats.survey import confidence_interval, draw, estimate_total, inclusion_probabilities
from textgauge.store.database import Database
from textgauge.store.queries import load_sample, save_sample

_UNBOUNDED = Scale("any")
_PLAN_VERSION = 1


class ScoreInterval(NamedTuple):
    """A score with its 95% confidence interval."""

    score: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class SamplePlan:
    """A drawn sample, with all that its estimate needs but the new judgments.

    It is stored in the database by these names. Nothing in it depends on what is judged later.
    """

    total: int  # segments
    known: int  # with a judgment of their own
    reused: int = 0  # with the same text as another system's judged output
    settled_sum: float  # their values, and the predictions for all others
    reuse_variance: float = 0.0
    chosen: Sequence[int] = ()  # positions, from 0
    probabilities: Sequence[float] = ()
    predictions: Sequence[float] = ()

    def estimate(self, values: Sequence[float], scale: Scale = _UNBOUNDED) -> ScoreInterval:
        """Return the system's mean, from the values of the chosen segments."""
        residuals = np.array(values, dtype=np.float64) - np.array(self.predictions)
        unsettled = self.total - self.known - self.reused
        rest = estimate_total(residuals, np.array(self.probabilities), unsettled)
        whole = rest._replace(
            value=rest.value + self.settled_sum, variance=rest.variance + self.reuse_variance
        )
        score, low, high = (value / self.total for value in (whole.value, *confidence_interval(whole)))
        if (unseen := unsettled - len(values)) and not np.ptp(residuals):
            # The rule of three: after n equal values, up to 3/n of the rest could be anything.
            share = min(1, 3 / len(values)) * unseen / self.total
            low, high = low - share * (score - scale.low), high + share * (scale.high - score)
        return ScoreInterval(score, low, high)


class SampleDesign:
    """What is known and predicted of a system's segments: all of a sample that needs no seed."""

    def __init__(
        self,
        sources: Sequence[str],
        outputs: Sequence[str],
        *,
        known: Sequence[float | None],
        others: Sequence[Sequence[JudgedOutput]],
        reuse: bool,
    ) -> None:
        """Take each segment's value if it is `known`, and the judged outputs of `others` for its source."""
        same_text = [
            [other.value for other in judged if other.text == output] if reuse and value is None else []
            for output, value, judged in zip(outputs, known, others, strict=True)
        ]
        self._known = [value for value in known if value is not None]
        self._reused = [fmean(values) for values in same_text if values]
        is_open = [value is None and not values for value, values in zip(known, same_text, strict=True)]
        self._open = np.flatnonzero(is_open)
        self._reuse_variance = reuse_variance(others, len(self._reused)) if self._reused else 0.0
        prediction = predict(sources, outputs, others)
        self._predictions, self._spreads = prediction.values[self._open], prediction.spreads[self._open]

    def draw(self, size: int, seed: int) -> SamplePlan:
        """Draw so many segments, each the likelier the less its prediction can be trusted."""
        probabilities = inclusion_probabilities(self._spreads, size)
        return self._plan(draw(probabilities, np.random.default_rng(seed)), probabilities)

    def adopt(self, chosen: Sequence[int], probability: float) -> SamplePlan:
        """Return the plan of segments that were drawn from all, judged or not, with equal probability."""
        return self._plan(np.flatnonzero(np.isin(self._open, chosen)), np.full(len(self._open), probability))

    def _plan(self, drawn: NDArray[np.intp], probabilities: NDArray[np.float64]) -> SamplePlan:
        return SamplePlan(
            total=len(self._known) + len(self._reused) + len(self._open),
            known=len(self._known),
            reused=len(self._reused),
            settled_sum=sum(self._known) + sum(self._reused) + float(self._predictions.sum()),
            reuse_variance=self._reuse_variance,
            chosen=self._open[drawn].tolist(),
            probabilities=probabilities[drawn].tolist(),
            predictions=self._predictions[drawn].tolist(),
        )


def design_for(judgments: Judgments, system: SystemOutputs, dimension: str, *, reuse: bool) -> SampleDesign:
    """Return the design of a system's samples. With `reuse`, another system's same text counts as judged."""
    known, others = judged_values(judgments, system, dimension)
    sources, outputs = list(map(sentence_key, system.sources)), list(map(sentence_key, system.outputs))
    return SampleDesign(sources, outputs, known=known, others=others, reuse=reuse)


class SavedPlan(NamedTuple):
    """A plan, with what it was drawn for."""

    system: str
    dimension: str
    language: str | None
    plan: SamplePlan


def save_plan(
    database: Database, system: SystemOutputs, dimension: str, language: str | None, plan: SamplePlan
) -> None:
    """Store a plan, in place of any earlier one for the same texts."""
    saved = {"version": _PLAN_VERSION, "system": system.system, "dimension": dimension}
    save_sample(database, sample_name(system), {**saved, "language": language, "plan": asdict(plan)})


def load_plan(database: Database, system: SystemOutputs) -> SavedPlan | None:
    """Return the latest plan for a system's texts, if there is one."""
    # Earlier releases named a sample by its texts as they were spelt.
    saved = load_sample(database, sample_name(system)) or load_sample(database, sample_name(system, sentence))
    if saved is None:
        return None
    if saved["version"] > _PLAN_VERSION:
        message = "this sample was drawn by a newer textgauge. Upgrade, or draw a new one."
        raise InputError(message, file=database.path)
    return SavedPlan(saved["system"], saved["dimension"], saved["language"], SamplePlan(**saved["plan"]))


def sample_name(system: SystemOutputs, form: Callable[[str], str] = sentence_key) -> str:
    """Return a hash of the texts, so that a sample survives renaming its files but not changing them."""
    texts = [list(map(form, column)) for column in (system.sources, system.outputs)]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:24]
