"""How the systems stand, with intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from textgauge.judging.campaigns.results import Results
from textgauge.model.judgments import Scale
from textgauge.model.metric import Array
from textgauge.model.resampling import Unit
from textgauge.stats import paired
from textgauge.stats.hybrids import mean_rows
from textgauge.stats.method import Indices
from textgauge.stats.paired import Measure
from textgauge.stats.ranking import clusters, rank_ranges, system_ranking
from textgauge.stats.units import Units, resampling_units

FEWEST = 10  # segments, for an interval
RESAMPLES = 1000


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
        ranked = Standings("estimate", _from_samples(results, scale))
    else:
        ranked = _from_scores(results, scale, resample)
    ranked.systems.sort(key=lambda system: (system.score is None, -(system.score or 0)))
    return ranked


def _cells(results: Results) -> Array:
    """Systems x lines x (score, raw score, source, whether it is reused), with NaN where none is judged."""
    cells = np.full((len(results.campaign.systems), results.campaign.total_segments, 4), np.nan)
    rows = [
        (place.system, place.line, *values, question.source, bool(question.reused))
        for question, own in results.answered
        if (values := results.values(own))
        for place in question.outputs[0].places
    ]
    if rows:
        table = np.array(rows, dtype=np.float64)
        cells[table[:, 0].astype(int), table[:, 1].astype(int)] = table[:, 2:]
    return cells


def _from_scores(results: Results, scale: Scale, resample: Unit | None) -> Standings:
    """On the segments that all systems have, or a system with easier ones would seem better."""
    statistic = "z" if results.is_standardised else "mean"
    names, cells = results.campaign.systems, _cells(results)
    lines = np.flatnonzero(~np.isnan(cells[..., 0]).any(axis=0))
    if not len(lines):
        reason = "no segment has a score for every system yet"
        return Standings(statistic, [Standing(system=name, reason=reason) for name in names])
    scores, raw, sources, reused = cells[:, lines].transpose(2, 0, 1)
    systems = [
        Standing(
            system=name,
            score=float(scores[system].mean()),
            mean=float(raw[system].mean()),
            n=len(set(sources[system].tolist())),
            reused=len(set(sources[system][reused[system] > 0].tolist())),
        )
        for system, name in enumerate(names)
    ]
    units, labels = _units(results, sources[0].astype(int).tolist(), resample)
    measure = Measure(np.stack(mean_rows(scores), axis=1), _mean).by_unit(labels)
    bounds = (-inf, inf) if results.is_standardised else (scale.low, scale.high)
    return _with_intervals(statistic, systems, measure, units, bounds)


def _mean(sums: Array) -> Array:
    return sums[:, 0] / sums[:, 1]


def _from_rankings(results: Results, resample: Unit | None) -> Standings:
    """The scores are those of `wmt rank --method expected-wins`."""
    names, questions = results.campaign.systems, [question for question, _ in results.answered]
    rankings = [ranking for answered in results.answered for ranking in results.rankings(answered)]
    ranked = {row.system: row for row in system_ranking(rankings, method="expected-wins", runs=1)}
    units, labels = _units(results, [question.source for question in questions], resample)
    wins = np.zeros((units.count, len(names), len(names)))  # unit x winner x loser
    is_reused = {}
    for (question, opinions), unit in zip(results.answered, labels.tolist(), strict=True):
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
    with np.errstate(invalid="ignore"):
        shares: Array = np.nansum(wins / (wins + losses), axis=1) / (wins + losses > 0).sum(axis=1)
    return shares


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


def _from_samples(results: Results, scale: Scale) -> list[Standing]:
    """Such a sample favours hard segments, so only its own estimator is right, and only once it is done."""
    found = []
    for name, plan, cells in zip(results.campaign.systems, results.plans, _cells(results), strict=True):
        own = cells[list(plan.chosen)]
        judged = own[~np.isnan(own[:, 0])]
        standing = Standing(system=name, n=len(set(judged[:, 2].tolist())), reused=int(judged[:, 3].sum()))
        if missing := len(own) - len(judged):
            found.append(
                replace(standing, reason=f"{missing:,} of its {len(own):,} sampled segments are open")
            )
            continue
        interval = plan.estimate(own[:, 0].tolist(), scale)
        score, low, high = (min(max(value, scale.low), scale.high) for value in interval)
        standing = replace(standing, score=score, mean=score)
        has_ends = isfinite(interval.high - interval.low)
        found.append(
            replace(standing, low=low, high=high)
            if has_ends
            else replace(standing, reason="its sample is too small for an interval")
        )
    return found
