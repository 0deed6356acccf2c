"""What other systems' judgments say about a new system's segments, before any is judged."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from textgauge.core.metric import Array, ratio
from textgauge.scoring.inputs import corpus_chunks
from textgauge.scoring.scorer import ScoringOptions, score_corpus
from textgauge.scoring.spec import metric_specs

_MOST_NEIGHBOURS = 16  # of one source; all their pairs are compared
_LEAST_EXAMPLES = 100  # to fit on
_LEAST_SPREAD = 0.4  # of the mean spread, so that no segment that is wrongly thought easy weighs too much
_SHARPNESS = 8  # A neighbour weighs e times as much for each eighth of chrF's range that it is closer.


class JudgedOutput(NamedTuple):
    """Another system's output for a segment's source."""

    system: str
    text: str
    value: float


class Prediction(NamedTuple):
    """Each segment's expected value, and its uncertainty."""

    values: Array  # but for a constant
    spreads: Array  # how far off each may be, but for a factor


def predict(
    sources: Sequence[str], outputs: Sequence[str], judged: Sequence[Sequence[JudgedOutput]]
) -> Prediction:
    """Predict each output's value and error by linear models, fitted on each judged output from the rest."""
    nothing = Prediction(np.zeros(len(outputs)), np.ones(len(outputs)))
    neighbours = [of_source[:_MOST_NEIGHBOURS] for of_source in judged]
    if sum(map(len, neighbours)) < _LEAST_EXAMPLES:
        return nothing
    width = max(map(len, neighbours))
    levels = _system_levels(neighbours)
    values = np.full((width + 1, len(outputs)), np.nan)  # The last row is the new system's.
    texts = [*([""] * len(outputs) for _ in range(width)), list(outputs)]
    for segment, of_source in enumerate(neighbours):
        for row, (system, text, value) in enumerate(of_source):
            values[row, segment], texts[row][segment] = value - levels[system], text
    similarity = np.stack([_chrf(texts, references) for references in texts[:width]], axis=1)
    lengths = np.log1p([len(source) for source in sources])
    features = np.stack(
        [_features(row, values[:width], similarity[row], lengths) for row in range(width + 1)]
    )

    known = ~np.isnan(values)
    examples, truth = features[known], values[known]
    weights = _fit(examples, truth)
    errors = np.abs(truth - examples @ weights)
    if errors.mean() <= 1e-9 * np.abs(truth).mean():
        return nothing._replace(values=features[-1] @ weights)
    spreads = np.maximum(features[-1] @ _fit(examples, errors), _LEAST_SPREAD * errors.mean())
    return Prediction(features[-1] @ weights, spreads)


def _system_levels(judged: Sequence[Sequence[JudgedOutput]]) -> dict[str, float]:
    """Return each system's mean, drawn towards the mean of all as if by ten more judgments."""
    by_system = defaultdict(list)
    for of_source in judged:
        for system, _, value in of_source:
            by_system[system].append(value)
    overall = fmean(value for values in by_system.values() for value in values)
    return {system: (sum(values) + 10 * overall) / (len(values) + 10) for system, values in by_system.items()}


def _chrf(texts: Sequence[Sequence[str]], references: Sequence[str]) -> Array:
    """Return the chrF, from 0 to 1, of each row's texts against the references."""
    chunks = corpus_chunks({str(row): outputs for row, outputs in enumerate(texts)}, references=references)
    by_row = score_corpus(chunks, metric_specs("chrf"), ScoringOptions(language="en", segments=True))
    return np.stack([results["chrf"].statistics.segment_scores for results in by_row.values()]) / 100


def _features(row: int, values: Array, similarity: Array, lengths: Array) -> Array:
    """Return for each segment what the other rows say of this row's output."""
    others = ~np.isnan(values) & (np.arange(len(values)) != row)[:, np.newaxis]
    values, similarity = np.where(others, values, 0), np.where(others, similarity, 0)

    def mean(of: Array, weights: Array) -> Array:
        return ratio((weights * of).sum(axis=0), weights.sum(axis=0))

    evenly = others.astype(np.float64)
    difficulty = mean(values, evenly)
    extrapolated = mean(values, evenly * np.exp(_SHARPNESS * similarity))  # a soft form of EvalTrans's
    return np.column_stack(
        [
            np.ones(len(lengths)),
            others.any(axis=0),
            lengths,
            difficulty,
            np.sqrt(mean((values - difficulty) ** 2, evenly)),
            extrapolated,
            mean(similarity, evenly),
            similarity.max(axis=0),
        ]
    )


def _fit(features: Array, targets: Array) -> Array:
    """Fit least squares with a slight ridge, so that a feature which hardly varies gets no weight."""
    ridge = np.diag([0.0] + [1.0] * (features.shape[1] - 1))
    weights: Array = np.linalg.solve(features.T @ features + ridge, features.T @ targets).astype(np.float64)
    return weights


def reuse_variance(judged: Sequence[Sequence[JudgedOutput]], count: int) -> float:
    """Return the variance of the error of a sum of `count` values taken from other systems' same texts.

    Judges disagree, and one judge often has a long run of one system's outputs, so the errors are
    correlated within a system. Both parts are measured on the systems that share texts.
    """
    errors = defaultdict(list)
    for of_source in judged:
        by_text = defaultdict(list)
        for output in of_source:
            by_text[output.text].append(output)
        for group in (group for group in by_text.values() if len(group) > 1):
            total = sum(output.value for output in group)
            for system, _, value in group:
                errors[system].append(value - (total - value) / (len(group) - 1))
    by_system = [np.array(of_system) for of_system in errors.values()]
    if (size := sum(map(len, by_system))) < 20:
        # Too few to tell, so take two judgments of one text to be no closer than any two.
        values = [output.value for of_source in judged for output in of_source]
        return 2 * count * float(np.var(values)) if values else 0.0
    squares = sum(float(series @ series) for series in by_system)
    squared_sums = sum(float(series.sum()) ** 2 for series in by_system)
    pairs = sum(len(series) * (len(series) - 1) for series in by_system)
    covariance = (squared_sums - squares) / pairs if pairs else 0.0
    return count * squares / size + count * (count - 1) * max(covariance, 0.0)
