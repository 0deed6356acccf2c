"""The statistics as their definitions read, pair by pair, with SciPy where it has them."""

from fractions import Fraction
from itertools import combinations
from statistics import fmean

import numpy as np
import scipy.stats

from textgauge.stats.method import TAUS, Preferences

ORACLES = {
    "pearson": scipy.stats.pearsonr,
    "spearman": scipy.stats.spearmanr,
    "kendall": scipy.stats.kendalltau,
    "kendall-c": lambda human, metric: scipy.stats.kendalltau(human, metric, variant="c"),
}


def tables(seed, systems=5, segments=6, metrics=1, missing=0.15):
    """Human scores and metrics with ties and holes. Odd seeds have metrics with few ties."""
    random = np.random.default_rng(seed)
    shape = systems, segments
    human = random.integers(4, size=shape).astype(float)
    scores = [(human + random.normal(0, 1.5, shape)).round(2 if seed % 2 else 0) for _ in range(metrics)]
    return [np.where(random.random(shape) < missing, np.nan, table) for table in (human, *scores)]


def preferences(seed, shape, count=40):
    random = np.random.default_rng(seed)
    systems = np.array([random.choice(shape[0], 2, replace=False) for _ in range(count)])
    first, second = systems.T * shape[1] + random.integers(shape[1], size=count)
    return Preferences(first, second, random.integers(-1, 2, count).astype(np.int8))


def kind(human_lead, metric_lead, tie=0.0):
    """Concordant, discordant, tied by the metric, by people, by both."""
    level = abs(metric_lead) <= tie
    if human_lead == 0:
        return 4 if level else 3
    return 2 if level else 0 if (human_lead > 0) == (metric_lead > 0) else 1


def count(pairs, tie=0.0):
    kinds = [kind(*pair, tie) for pair in pairs]
    return [kinds.count(wanted) for wanted in range(5)]


def best_tie(groups):
    """The highest mean accuracy and the lowest threshold that gives it, in exact arithmetic."""

    def accuracy(tie):
        counts = [count(pairs, tie) for pairs in groups]
        return sum(Fraction(c[0] + c[4], sum(c)) for c in counts) / len(groups)

    tie = max(sorted({0.0, *(abs(lead) for pairs in groups for _, lead in pairs)}), key=accuracy)
    return float(accuracy(tie)), tie


def group_of(cell, shape, group):
    return {"none": 0, "system": cell // shape[1], "item": cell % shape[1]}[group]


def cell_groups(gold, metric, group):
    groups = {}
    for cell in np.flatnonzero(~np.isnan(gold + metric)):
        groups.setdefault(group_of(cell, metric.shape, group), []).append(cell)
    return list(groups.values())


def judged_pairs(gold, metric, method):
    """For each group that has any: (cell, cell, the first's lead with people)."""
    if isinstance(gold, Preferences):
        groups = {}
        for i, j, sign in zip(*gold, strict=True):
            if not np.isnan(metric.flat[i] + metric.flat[j]):
                groups.setdefault(group_of(i, metric.shape, method.group), []).append((i, j, sign))
        return list(groups.values())
    least = method.threshold if method.statistic in TAUS else 0
    groups = [
        [(i, j, lead) for i, j in combinations(cells, 2) if abs(lead := gold.flat[i] - gold.flat[j]) >= least]
        for cells in cell_groups(gold, metric, method.group)
    ]
    return [pairs for pairs in groups if pairs]


def value(gold, metric, method):
    """NaN if undefined."""
    if method.statistic in ORACLES:
        groups = [(gold.flat[cells], metric.flat[cells]) for cells in cell_groups(gold, metric, method.group)]
        values = [ORACLES[method.statistic](h, x)[0] for h, x in groups if np.ptp(h) and np.ptp(x)]
        return fmean(values) if values else np.nan
    groups = [
        [(lead, metric.flat[i] - metric.flat[j]) for i, j, lead in pairs]
        for pairs in judged_pairs(gold, metric, method)
    ]
    if not groups:
        return np.nan
    if method.statistic == "acc-eq":
        return best_tie(groups)[0]
    if method.statistic == "accuracy":
        return fmean(fmean(np.sign(h) == np.sign(x) for h, x in pairs) for pairs in groups)
    c, d, m, h, b = count([pair for pairs in groups for pair in pairs])
    top, bottom = {
        "tau-wmt12": (c - d - m, c + d + m),
        "tau-wmt13": (c - d, c + d),
        "tau-wmt14": (c - d, c + d + m),
        "tau-hties": (c - d + b, c + d + m + h + b),
    }[method.statistic]
    return top / bottom if bottom else np.nan
