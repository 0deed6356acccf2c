"""How well a metric agrees with people."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textgauge.stats.method import TAUS, Array, Gold, Method, Preferences


class PairCounts(NamedTuple):
    concordant: int
    discordant: int
    metric_ties: int
    human_ties: int
    both_ties: int


@dataclass(frozen=True)
class Correlation:
    value: float | None
    n: int
    reason: str | None = None
    pairs: int | None = None
    groups: int = 0
    dropped_groups: int = 0
    tie_threshold: float | None = None
    counts: PairCounts | None = None


def correlate(gold: Gold, metric: Array, method: Method, *, seed: int = 0, threads: int = 1) -> Correlation:
    import scipy.stats

    name, pairs = method.statistic, []
    if isinstance(gold, Preferences):
        if name not in (*TAUS, "accuracy", "acc-eq") or method.group == "system":
            return Correlation(None, 0, "rankings give only pairs of outputs for one segment")
        gaps = metric.ravel()[gold.first] - metric.ravel()[gold.second]
        items = gold.first % metric.shape[1] * (method.group == "item")
        masks = [(items == item) & ~np.isnan(gaps) for item in np.unique(items)]
        pairs, n = [(gold.sign[mask], gaps[mask]) for mask in masks], int((~np.isnan(gaps)).sum())
    else:
        both = np.stack([gold, metric])
        kept = ~np.isnan(both).any(axis=0)
        n = int(kept.sum())
        if n < 2 or not np.ptp(both[:, kept], axis=1).all():
            return Correlation(None, n, "the scores are constant, or too few")
        if name == "spa":
            flips = np.random.default_rng(seed).integers(2, size=(metric.shape[1], 1000))
            i, j = np.triu_indices(len(metric), 1)
            p = (np.where(kept[i] & kept[j], both[:, i] - both[:, j], 0) @ flips <= 0).mean(axis=2)
            return Correlation(float(1 - abs(p[0] - p[1]).mean()), len(metric), None, len(i), 1)
        shaped = {"none": both.reshape(2, 1, -1), "system": both, "item": both.swapaxes(1, 2)}[method.group]
        groups = [g[:, ~np.isnan(g).any(axis=0)] for g in shaped.swapaxes(0, 1) if (g == g).all(0).any()]
        if name in ("pearson", "spearman", "kendall", "kendall-c"):
            function = getattr(scipy.stats, "kendalltau" if name[0] == "k" else name + "r")
            options = {"variant": "c"} if name == "kendall-c" else {}
            values = [function(*g, **options)[0] for g in groups if np.ptp(g, axis=1).all()]
            if not values:
                return Correlation(None, n, "the scores are constant in every group", None, 0, len(groups))
            return Correlation(float(np.mean(values)), n, None, None, len(values), len(groups) - len(values))
        for h, x in groups:
            i, j = np.triu_indices(len(h), 1)
            far = abs(h[i] - h[j]) >= method.threshold * (name in TAUS) * (1 - 1e-12)
            pairs.append((np.sign(h[i] - h[j])[far], (x[i] - x[j])[far]))
    used = [pair for pair in pairs if len(pair[0])]
    if not used:
        return Correlation(None, 0, "no pair passes the threshold", 0, 0, len(pairs))
    signs, gaps = map(np.concatenate, zip(*used, strict=True))
    weights = np.concatenate([np.full(len(s), 1 / len(s) / len(used)) for s, _ in used])
    tie = None
    if name == "acc-eq":
        sizes, index = np.unique(np.append(abs(gaps), 0), return_inverse=True)
        gains = np.bincount(index[:-1], weights * ((signs == 0) * 1 - (signs * gaps > 0)))
        tie = float(sizes[gains.cumsum().argmax()])
        gaps = np.where(abs(gaps) <= tie, 0, gaps)
    kinds = np.select([signs * gaps > 0, signs * gaps < 0, signs != 0, gaps != 0], range(4), 4)
    c, d, m, _, b = counts = PairCounts(*np.bincount(kinds, minlength=5).tolist())
    value = float(weights @ (signs == np.sign(gaps)))
    if name in TAUS:
        fractions = [(c - d - m, c + d + m), (c - d, c + d), (c - d, c + d + m), (c - d + b, sum(counts))]
        top, n = fractions[TAUS.index(name)]
        if not n:
            return Correlation(None, 0, "every pair is tied", 0, 0, len(pairs))
        value = top / n
    return Correlation(value, n, None, sum(counts), len(used), len(pairs) - len(used), tie, counts)
