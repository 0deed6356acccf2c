"""Each statistic as a formula over counts of pairs, and how groups combine. Undefined is NaN here."""

import numpy as np

from textgauge._native_stats import pearson
from textgauge.core.metric import Array
from textgauge.stats.method import TAUS, Indices
from textgauge.stats.sample import Sample, ScoredSample, Weights

MOMENTS = ("pearson", "spearman")


def fraction(statistic: str, counts: Array) -> tuple[Array, Array]:
    """Return the numerator and the denominator, from counts whose first axis is the kind of pair."""
    concordant, discordant, metric_ties, human_ties, both_ties = counts[:5]
    lead, untied = concordant - discordant, concordant + discordant
    match statistic:
        case "kendall":
            return lead, np.sqrt((untied + metric_ties) * (untied + human_ties))
        case "kendall-c":
            points, classes = counts[5:]
            return 2 * lead * classes, points**2 * np.maximum(classes - 1, 0)
        case "tau-wmt12":
            return lead - metric_ties, untied + metric_ties
        case "tau-wmt13":
            return lead, untied
        case "tau-wmt14":
            return lead, untied + metric_ties
        case "tau-hties":
            return lead + both_ties, counts[:5].sum(axis=0)
        case _:
            return concordant + both_ties, counts[:5].sum(axis=0)


def ratio(top: Array, bottom: Array) -> Array:
    """Divide, with NaN where the denominator is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def shares(statistic: str, counts: Array) -> tuple[Array, Array]:
    """Return what each group adds to the numerator and the denominator. Taus pool their pairs."""
    top, bottom = fraction(statistic, counts)
    return (top, bottom) if statistic in TAUS else mean_shares(ratio(top, bottom))


def mean_shares(values: Array) -> tuple[Array, Array]:
    """Return the shares of a mean over the groups that have a value."""
    defined = ~np.isnan(values)
    return np.where(defined, values, 0.0), defined.astype(np.float64)


def measure(
    sample: Sample, statistic: str, weights: Weights, *, tie: float = 0.0, threads: int = 1
) -> tuple[Array, Array]:
    """Return the statistic's shares for weighted points, as groups x draws."""
    if statistic in MOMENTS:
        assert isinstance(sample, ScoredSample)
        if statistic == "pearson":
            return mean_shares(pearson(sample.human, sample.metric, sample.starts, *weights, threads))
        return mean_shares(sample.points.spearman(*weights, threads))
    return shares(statistic, sample.counts(weights, tie=tie, threads=threads))


def sums_by(labels: Indices, rows: Array, size: int) -> Array:
    """Return, for each label below `size`, the sum of its rows."""
    return np.stack([np.bincount(labels, column, size) for column in rows.T], axis=1, dtype=np.float64)


def combine(top: Array, bottom: Array) -> Array:
    """Return the value of each draw, from the groups' shares."""
    return ratio(top.sum(axis=0), bottom.sum(axis=0))
