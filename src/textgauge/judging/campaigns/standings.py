"""How the systems stand, with intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from math import isfinite

import numpy as np

from textgauge.judging.campaigns.results import Results
from textgauge.model.judgments import Scale
from textgauge.model.metric import Array
from textgauge.stats.ranking import clusters, expected_wins, rank_ranges, system_ranking
from textgauge.stats.segment_bootstrap import percentile_interval, resampled_sums

FEWEST = 10  # segments, for an interval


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
    reason: str | None = None  # why the score or the interval is undefined


def standings(results: Results) -> tuple[str, list[Standing]]:
    """The name of the statistic, and the systems, best first."""
    if (scale := results.campaign.protocol.scale) is None:
        statistic, found = "expected-wins", _from_rankings(results)
    elif results.plans:
        statistic, found = "estimate", _from_samples(results, scale)
    else:
        statistic, found = "z" if results.is_standardised else "mean", _from_scores(results)
    return statistic, sorted(found, key=lambda own: (own.score is None, -(own.score or 0)))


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


def _from_scores(results: Results) -> list[Standing]:
    """On the segments that all systems have, or a system with easier ones would seem better."""
    names, cells = results.campaign.systems, _cells(results)
    cells = cells[:, ~np.isnan(cells[..., 0]).any(axis=0)]
    if not cells.size:
        return [Standing(system=name, reason="no segment has a score for every system yet") for name in names]
    scores, raw, sources, reused = cells.transpose(2, 0, 1)
    found = [
        Standing(
            system=name,
            score=float(scores[at].mean()),
            mean=float(raw[at].mean()),
            n=len(set(sources[at].tolist())),
            reused=len(set(sources[at][reused[at] > 0].tolist())),
        )
        for at, name in enumerate(names)
    ]
    counted = np.vstack([scores, np.ones(scores.shape[1])])
    columns = np.repeat(np.arange(len(counted)), scores.shape[1])
    sums = resampled_sums(np.tile(sources[0], len(counted)), columns, counted.ravel(), width=len(counted))
    return _with_intervals(found, sums[:, :-1] / sums[:, -1:])


def _from_rankings(results: Results) -> list[Standing]:
    """The scores are those of `wmt rank --method expected-wins`, which resamples single comparisons."""
    names = results.campaign.systems
    rankings = [ranking for answered in results.answered for ranking in results.rankings(answered)]
    ranked = {own.system: own for own in system_ranking(rankings, method="expected-wins", runs=1)}
    scored = [at for at, name in enumerate(names) if name in ranked and ranked[name].score is not None]
    column = {system: at for at, system in enumerate(scored)}
    wins, seen = [], {}
    for question, opinions in results.answered:
        systems = [[place.system for place in output.places] for output in question.outputs]
        for system in (system for group in systems for system in group):
            seen[system, question.source] = bool(question.reused)
        kept = [[column[system] for system in group if system in column] for group in systems]
        for opinion in opinions:
            for (rank, winners), (other, losers) in permutations(zip(opinion.values, kept, strict=True), 2):
                if rank < other:
                    wins += [(question.source, a * len(scored) + b) for a, b in product(winners, losers)]
    counts, reused = (
        Counter(system for (system, _), own in seen.items() if own >= least) for least in (0, 1)
    )
    found = [
        Standing(
            system=name,
            score=ranked[name].score if name in ranked else None,
            n=counts[at],
            reused=reused[at],
            reason=ranked[name].reason if name in ranked else "none of its outputs has been ranked",
        )
        for at, name in enumerate(names)
    ]
    if not wins:
        return found
    # Segments without a win are drawn too.
    blank = [(source, 0) for source in {source for _, source in seen}]
    sources, columns = np.array(wins + blank).T
    sums = resampled_sums(sources, columns, np.arange(len(sources)) < len(wins), width=len(scored) ** 2)
    runs = expected_wins(sums.round().astype(np.int64).reshape(-1, len(scored), len(scored)))
    return _with_intervals([found[at] for at in scored], runs) + [own for own in found if own.score is None]


def _with_intervals(systems: Sequence[Standing], runs: Array) -> list[Standing]:
    """`runs` has a column for each system."""
    if min(own.n for own in systems) < FEWEST:
        return [replace(own, reason=f"intervals need {FEWEST} segments of every system") for own in systems]
    order = sorted(range(len(systems)), key=lambda at: -(systems[at].score or 0))
    best, worst = rank_ranges(runs[:, order])
    found = []
    for at, first, last, cluster in zip(
        order, best.tolist(), worst.tolist(), clusters(best, worst), strict=True
    ):
        low, high = percentile_interval(runs[:, at], systems[at].n)
        reason = "its score is the same in every resample, so there is no interval" if low is None else None
        own = replace(systems[at], best_rank=first, worst_rank=last, cluster=cluster)
        found.append(replace(own, low=low, high=high, reason=reason))
    return found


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
