"""Puts the scores of earlier judges on the scale of a campaign's own.

The campaign's judges also score a random share of the outputs that were judged before: the overlap. A
system's reused scores are shifted by the regression estimate of the mean difference between the judges.
One shift for all systems would be more precise, but wrong where mild judges gave nearly all the top score, or
where the systems had different judges.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array, ratio
from textgauge.judging.campaigns.results import Results
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure
from textgauge.stats.survey import draw
from textgauge.store.campaigns.records import Question

OVERLAP = 0.25  # the share of the sources with earlier judgments that is judged again, by default
SMALLEST_OVERLAP = 20  # sources
FEWEST_ANSWERS = 10  # sources of the overlap, from which on scores are corrected

_OWN_JUDGES = 0  # the number of the campaign's own among the groups of judges


def draw_overlap(questions: Sequence[Question], share: float, random: Random) -> set[int]:
    """Return the sources whose outputs are all judged again. They are spread along the test set."""
    sources = list(dict.fromkeys(question.source for question in questions if question.reused))
    size = max(SMALLEST_OVERLAP, round(share * len(sources)))
    if size >= len(sources):
        return set(sources)
    drawn = draw(np.full(len(sources), size / len(sources)), np.random.default_rng(random.getrandbits(64)))
    return {sources[position] for position in drawn}


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    """A campaign's scores as systems x lines, with NaN where there is none.

    A last axis of two has the score by which systems are ranked, and the score on the protocol's own scale.
    """

    sources: Indices  # of each line
    given: Array  # x 2: this campaign's score, or else the reused one as it was given
    is_reused: NDArray[np.bool_]
    differences: Array  # x 2: on the overlap, this campaign's score less the earlier one
    # Whether a score can be set beside the others. Without enough overlap, only one group of judges' can.
    is_comparable: NDArray[np.bool_]
    ranked: list[int]  # the systems that those judges judged most of
    overlap: int  # sources that both the campaign's judges and earlier ones have judged
    is_corrected: bool

    @cached_property
    def lines(self) -> Indices:
        """Those that all ranked systems have, or a system with easier ones would seem better."""
        return np.flatnonzero(self.is_comparable[self.ranked].all(axis=0))

    @cached_property
    def shifts(self) -> Array:
        """Systems x 2: what is added to each system's reused scores."""
        if not self.is_corrected:
            return np.zeros((len(self.given), 2))
        return np.transpose([_shift(self._rows(layer).sum(axis=0)) for layer in (0, 1)])

    @property
    def scores(self) -> Array:
        """Systems x lines x 2: the comparable scores, with their corrections."""
        corrected = self.given + self.is_reused[..., None] * self.shifts[:, None]
        return np.where(self.is_comparable[..., None], corrected, np.nan)

    def measure(self) -> Measure:
        """The ranked systems' means, with a row for each of `lines`. A resample measures the shifts anew."""
        return Measure(self._rows(0), _corrected_mean)

    def _rows(self, layer: int) -> Array:
        """Lines x ranked systems x the columns that `_corrected_mean` and `_shift` name."""
        cells = np.ix_(self.ranked, self.lines.tolist())
        given, differences = self.given[cells][..., layer], self.differences[cells][..., layer]
        in_overlap, is_shifted = ~np.isnan(differences), self.is_reused[cells] & self.is_corrected
        differences = np.nan_to_num(differences)
        trend = _trend(given - differences, differences, in_overlap)
        overlap = [(differences - trend) * in_overlap, in_overlap]
        pooled = [np.broadcast_to(column.sum(axis=0), given.shape) for column in overlap]
        columns = [given, np.ones_like(given), is_shifted, trend * is_shifted, *overlap, *pooled]
        return np.stack(columns).transpose(2, 1, 0)


def _trend(earlier: Array, differences: Array, in_overlap: NDArray[np.bool_]) -> Array:
    """The part of each output's difference that its earlier score predicts, by one slope for all systems.

    An output that earlier judges happened to score high loses when it is judged again. Without this, judges
    who seldom agree would make reuse less precise than the overlap alone.
    """
    counts = np.maximum(in_overlap.sum(axis=1, keepdims=True), 1)
    centred = (earlier - (earlier * in_overlap).sum(axis=1, keepdims=True) / counts) * in_overlap
    spread = (centred**2).sum()
    slope = np.clip((centred * differences).sum() / spread, -1, 0) if spread > 1e-9 else 0
    trend: Array = slope * (earlier - earlier.mean(axis=1, keepdims=True))
    return trend


def _shift(sums: Array) -> Array:
    """The residual of all systems counts as one more, so that a system with no overlap has a shift too."""
    reused, trend, residual, count, pooled_residual, pooled_count = sums[:, 2:].T
    mean_residual = (residual + ratio(pooled_residual, pooled_count, np.nan)) / (count + 1)
    shift: Array = ratio(trend, reused) + mean_residual
    return shift


def _corrected_mean(sums: Array) -> Array:
    total, count, reused = sums[:, :3].T
    mean: Array = (total + np.where(reused > 0, reused * _shift(sums), 0)) / count
    return mean


def score_table(results: Results) -> ScoreTable:
    campaign = results.campaign
    # The score twice, the difference twice, and the group of judges, by the campaigns that they worked in.
    cells = np.full((len(campaign.systems), campaign.total_segments, 5), np.nan)
    sources = np.zeros(campaign.total_segments, np.int64)
    groups = {frozenset([campaign.name]): _OWN_JUDGES}
    for question, opinions, earlier in results.answered:
        if (values := results.values(opinions)) is None:
            continue
        before = results.values(earlier) or (np.nan, np.nan)
        group = groups.setdefault(frozenset(opinion.campaign for opinion in opinions), len(groups))
        for place in question.outputs[0].places:
            cells[place.system, place.line] = *values, values[0] - before[0], values[1] - before[1], group
            sources[place.line] = question.source
    judges, is_judged = cells[..., 4], ~np.isnan(cells[..., 4])
    is_reused = is_judged & (judges != _OWN_JUDGES)
    in_overlap = is_judged.all(axis=0) & ~np.isnan(cells[..., 2]).all(axis=0)
    overlap = len(np.unique(sources[in_overlap]))
    is_corrected = bool(is_reused.any()) and overlap >= FEWEST_ANSWERS
    is_comparable, ranked = is_judged, list(range(len(cells)))
    if is_reused.any() and not is_corrected and len(cells) > 1:
        group, ranked = _one_group_of_judges(judges)
        is_comparable = judges == group
    return ScoreTable(
        sources=sources,
        given=cells[..., :2],
        is_reused=is_reused,
        differences=cells[..., 2:4],
        is_comparable=is_comparable,
        ranked=ranked,
        overlap=overlap,
        is_corrected=is_corrected,
    )


def _one_group_of_judges(judges: Array) -> tuple[int, list[int]]:
    """The campaign's own if they judged most of any system, or else those with the most systems."""
    counts = (np.bincount(row[~np.isnan(row)].astype(np.int64), minlength=1) for row in judges)
    usual = [int(count.argmax()) for count in counts]
    group = _OWN_JUDGES if _OWN_JUDGES in usual else Counter(usual).most_common(1)[0][0]
    return group, [system for system, each in enumerate(usual) if each == group]
