"""Which segments of a system to judge, and its mean score from their judgments."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.judgments import Scale
from textgauge.judging.sampling.predict import JudgedOutput, predict, reuse_variance
from textgauge.stats.survey import confidence_interval, draw, estimate_total, inclusion_probabilities

_ANY = Scale("any")


class Interval(NamedTuple):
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

    def estimate(self, values: Sequence[float], scale: Scale = _ANY) -> Interval:
        """The system's mean, from the values of the chosen segments."""
        surprises = np.array(values, dtype=np.float64) - np.array(self.predictions)
        rest = estimate_total(surprises, np.array(self.probabilities), self.total - self.known - self.reused)
        whole = rest._replace(
            value=rest.value + self.settled_sum, variance=rest.variance + self.reuse_variance
        )
        score, low, high = (value / self.total for value in (whole.value, *confidence_interval(whole)))
        if (unseen := self.total - self.known - self.reused - len(values)) and not np.ptp(surprises):
            # The rule of three: after n equal values, up to 3/n of the rest could be anything.
            share = min(1, 3 / len(values)) * unseen / self.total
            low, high = low - share * (score - scale.low), high + share * (scale.high - score)
        return Interval(score, low, high)


class SampleDesign:
    """Everything that does not depend on the seed."""

    def __init__(
        self,
        sources: Sequence[str],
        outputs: Sequence[str],
        *,
        own: Sequence[float | None],
        others: Sequence[Sequence[JudgedOutput]],
        reuse: bool,
    ) -> None:
        """For each segment, `own` has its value if it is judged, and `others` the other systems' outputs."""
        twins = [
            [entry.value for entry in entries if entry.text == output] if reuse and value is None else []
            for output, value, entries in zip(outputs, own, others, strict=True)
        ]
        self._known = [value for value in own if value is not None]
        self._reused = [fmean(values) for values in twins if values]
        self._open = np.flatnonzero(
            [value is None and not values for value, values in zip(own, twins, strict=True)]
        )
        self._reuse_variance = reuse_variance(others, len(self._reused)) if self._reused else 0.0
        self._predictions, self._spreads = (
            column[self._open] for column in predict(sources, outputs, others)
        )

    def draw(self, size: int, seed: int) -> SamplePlan:
        probabilities = inclusion_probabilities(self._spreads, size)
        return self._plan(draw(probabilities, np.random.default_rng(seed)), probabilities)

    def adopt(self, chosen: Sequence[int], probability: float) -> SamplePlan:
        """For segments that were drawn from all, judged or not, each with this probability."""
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
