"""How the systems stand, with intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from textgauge.core.judgments import Scale
from textgauge.core.metric import Array
from textgauge.core.resampling import Unit
from textgauge.judging.campaigns.results import Results
from textgauge.judging.campaigns.reuse import FEWEST_ANSWERS, ScoreTable, score_table
from textgauge.stats import paired
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure
from textgauge.stats.ranking import clusters, mean_share_of_wins, rank_ranges, system_ranking
from textgauge.stats.units import Units, resampling_units

FEWEST = 10  # segments, for an interval
RESAMPLES = 1000
_NO_Z_SCORES = ", as scores that never vary have no z-score"


@dataclass(frozen=True, kw_only=True)
class Standing:
    """What `score` is, the status's `statistic` says. Higher is better."""

    system: str
    score: float | None = None
    low: float | None = None  # of the 95% interval
    high: float | None = None
    mean: float | None = None  # on the protocol's own scale
    best_rank: int | None = None  # The two enclose the system's rank in 95% of the resamples.
    worst_rank: int | None = None
    cluster: int | None = None  # 1 is best
    n: int = 0  # segments with distinct sources
    reused: int = 0  # of those, the ones with a reused judgment
    correction: float | None = None  # what was added to the reused scores, on the protocol's own scale
    resample: Unit | None = None  # what was drawn as one, for the interval and the ranks
    reason: str | None = None  # why the score or the interval is undefined


class Standings(NamedTuple):
    statistic: str
    systems: list[Standing]  # best first
    units: Units | None = None  # that were resampled


def standings(results: Results, resample: Unit | None = None) -> Standings:
    if (scale := results.campaign.protocol.scale) is None:
        ranked = _from_rankings(results, resample)
    elif results.plans:
        ranked = Standings("estimate", _from_samples(results, score_table(results), scale))
    else:
        ranked = _from_scores(results, score_table(results), scale, resample)
    ranked.systems.sort(key=lambda system: (system.score is None, -(system.score or 0)))
    return ranked


def _from_scores(results: Results, table: ScoreTable, scale: Scale, resample: Unit | None) -> Standings:
    statistic = "z" if results.is_standardised else "mean"
    names, lines, scores = results.campaign.systems, table.lines, table.scores
    unranked = [
        _unranked(results, table, system) for system in range(len(names)) if system not in table.ranked
    ]
    if not len(lines):
        reason = "no segment has a score for every system yet"
        if results.campaign.tasks and results.campaign.done == results.campaign.tasks:
            reason = "no segment has a score for every system" + _NO_Z_SCORES * results.is_standardised
        waiting = [Standing(system=names[system], reason=reason) for system in table.ranked]
        return Standings(statistic, waiting + unranked)
    bounds = (-inf, inf) if results.is_standardised else (scale.low, scale.high)
    sources = table.sources[lines]
    systems = [
        Standing(
            system=names[system],
            score=float(np.clip(scores[system, lines, 0].mean(), *bounds)),
            mean=float(np.clip(scores[system, lines, 1].mean(), scale.low, scale.high)),
            n=len(np.unique(sources)),
            reused=len(np.unique(sources[table.is_reused[system, lines]])),
            correction=float(table.shifts[system, 1])
            if table.is_corrected and table.is_reused[system].any()
            else None,
        )
        for system in table.ranked
    ]
    units, labels = _units(results, sources.tolist(), resample)
    if table.is_corrected:
        # Ratings have long tails, which about halves what a sample says of their variance.
        units = replace(units, most_freedom=table.overlap / 2)
    tested = _with_intervals(statistic, systems, table.measure().by_unit(labels), units, bounds)
    if unranked and len(systems) == 1:  # It would seem to lead the others.
        tested.systems[0] = replace(tested.systems[0], best_rank=None, worst_rank=None, cluster=None)
    return tested._replace(systems=tested.systems + unranked)


def _unranked(results: Results, table: ScoreTable, system: int) -> Standing:
    """A system that other judges judged, where nothing says how those differ."""
    campaign, is_judged = results.campaign, ~np.isnan(table.given[system, :, 0])
    if campaign.rejudged and campaign.done < campaign.tasks:
        reason = f"not ranked until these judges have scored {FEWEST_ANSWERS} of the segments judged before"
    else:
        reason = (
            "not ranked, as other judges gave its scores, and too little was judged by both to tell whether "
            "they were milder or stricter. A new campaign can measure that"
        )
    return Standing(
        system=campaign.systems[system],
        n=len(np.unique(table.sources[is_judged])),
        reused=len(np.unique(table.sources[table.is_reused[system]])),
        reason=reason,
    )


def _from_rankings(results: Results, resample: Unit | None) -> Standings:
    """The scores are those of `wmt rank --method expected-wins`."""
    names, questions = results.campaign.systems, [answered.question for answered in results.answered]
    rankings = [ranking for answered in results.answered for ranking in results.rankings(answered)]
    ranked = {row.system: row for row in system_ranking(rankings, method="expected-wins", runs=1)}
    units, labels = _units(results, [question.source for question in questions], resample)
    wins = np.zeros((units.count, len(names), len(names)))  # unit x winner x loser
    is_reused = {}
    for (question, opinions, _), unit in zip(results.answered, labels.tolist(), strict=True):
        groups = [[place.system for place in output.places] for output in question.outputs]
        for system in (system for group in groups for system in group):
            is_reused[system, question.source] = bool(question.reused)
        for opinion in opinions:
            for (rank, winners), (other, losers) in permutations(zip(opinion.values, groups, strict=True), 2):
                for winner, loser in product(winners, losers):
                    wins[unit, winner, loser] += rank < other
    counts = Counter(system for system, _ in is_reused)
    reused = Counter(system for (system, _), was_reused in is_reused.items() if was_reused)
    systems = [
        Standing(
            system=name,
            score=ranked[name].score if name in ranked else None,
            n=counts[system],
            reused=reused[system],
            reason=ranked[name].reason if name in ranked else "none of its outputs has been ranked",
        )
        for system, name in enumerate(names)
    ]
    if not wins.any():
        return Standings("expected-wins", systems)
    scored = [system for system, row in enumerate(systems) if row.score is not None]
    wins = wins[:, scored][:, :, scored]
    measure = Measure(np.concatenate([wins, wins.swapaxes(1, 2)], axis=2), _expected_wins)
    tested = _with_intervals("expected-wins", [systems[system] for system in scored], measure, units, (0, 1))
    tested.systems.extend(row for row in systems if row.score is None)
    return tested


def _expected_wins(sums: Array) -> Array:
    """From rows of a system's wins against each opponent, and then its losses."""
    wins, losses = np.hsplit(sums, 2)
    return mean_share_of_wins(wins, losses)


def _units(results: Results, sources: Sequence[int], resample: Unit | None) -> tuple[Units, Indices]:
    """Divide these sources into units. Also gives each one's unit."""
    wanted = set(sources)
    first_lines = {source: line for source, line in results.first_lines.items() if source in wanted}
    documents = results.documents and [results.documents[line] for line in first_lines.values()]
    units = resampling_units(len(first_lines), documents, resample)
    unit_of = dict(zip(first_lines, units.labels.tolist(), strict=True))
    return units, np.array([unit_of[source] for source in sources], np.int64)


def _with_intervals(
    statistic: str, systems: Sequence[Standing], measure: Measure, units: Units, bounds: tuple[float, float]
) -> Standings:
    """The measure has a row for each unit and system."""
    if min(row.n for row in systems) < FEWEST or units.count < 2:
        needed = f"{FEWEST} segments" if units.count > 1 or units.kind != "document" else "two documents"
        lack = f"intervals need {needed} of every system"
        return Standings(statistic, [replace(row, reason=lack) for row in systems])
    (moves,) = paired.bootstrap([measure], units, RESAMPLES, np.random.default_rng(0), lambda _: None)
    order = sorted(range(len(systems)), key=lambda system: -(systems[system].score or 0))
    best, worst = rank_ranges((measure.scores + moves)[:, order])
    rows = []
    for system, best_rank, worst_rank, cluster in zip(
        order, best.tolist(), worst.tolist(), clusters(best, worst), strict=True
    ):
        low, high = paired.interval(float(measure.scores[system]), moves[:, system], bounds)
        reason = "its score is the same in every resample, so there is no interval" if low is None else None
        row = replace(systems[system], best_rank=best_rank, worst_rank=worst_rank, cluster=cluster)
        rows.append(replace(row, low=low, high=high, resample=units.kind, reason=reason))
    return Standings(statistic, rows, units)


def _from_samples(results: Results, table: ScoreTable, scale: Scale) -> list[Standing]:
    """Such a sample favours hard segments, so only its own estimator is right, and only once it is done."""
    standings = []
    for system, (name, plan) in enumerate(zip(results.campaign.systems, results.plans, strict=True)):
        chosen = np.array(plan.chosen, np.int64)
        judged = chosen[~np.isnan(table.given[system, chosen, 0])]
        reused = int(table.is_reused[system, judged].sum())
        standing = Standing(system=name, n=len(np.unique(table.sources[judged])), reused=reused)
        if missing := len(chosen) - len(judged):
            reason = f"{missing:,} of its {len(chosen):,} sampled segments are open"
            standings.append(replace(standing, reason=reason))
            continue
        interval = plan.estimate(table.given[system, chosen, 0].tolist(), scale)
        score, low, high = (min(max(value, scale.low), scale.high) for value in interval)
        if len(results.plans) > 1 and reused + plan.known + plan.reused:
            reason = "not ranked, as its estimate (the mean) counts earlier judges' scores as they stand"
            standings.append(replace(standing, mean=score, reason=reason))
        elif isfinite(interval.high - interval.low):
            standings.append(replace(standing, score=score, mean=score, low=low, high=high))
        else:
            reason = "its sample is too small for an interval"
            standings.append(replace(standing, score=score, mean=score, reason=reason))
    return standings
