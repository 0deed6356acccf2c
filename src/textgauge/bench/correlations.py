"""Correlates all of a set's scores with its judgments, and writes BEAMetrics' correlation files."""

import json
from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from textgauge.bench.agreement import DEFAULT_STATISTICS, Agreement, Grouping, Level, agreements
from textgauge.bench.dataset import Dataset, Example
from textgauge.bench.processed import MetricScores, dimensions_of
from textgauge.bench.results import BenchResult
from textgauge.io.output import whole_file
from textgauge.stats.cluster_bootstrap import ClusterBootstrap
from textgauge.stats.method import Indices

_SUFFIXES = {"pearson": "pearsonr", "kendall": "kendalltau"}


class Correlator:
    def __init__(
        self, dataset: Dataset, examples: Sequence[Example], *, original: bool, threads: int
    ) -> None:
        self._dataset, self._original, self._threads = dataset, original, threads
        self._human = {
            name: np.array([example.scores.get(name, np.nan) for example in examples], np.float64)
            for name in dimensions_of(dataset, examples)
        }
        self._inputs = _numbered(map(_input, examples))
        if dataset.design != "ratings":
            self._inputs = self._inputs[::2].repeat(2)[: len(examples)]
        systems = [example.system for example in examples]
        self._systems = None if None in systems else _numbered(systems)
        # Pooled results, so that the files need not compute them again.
        self._pooled: dict[tuple[str, str, int, str], Agreement] = {}

    def results(
        self,
        scores: Sequence[MetricScores],
        *,
        statistics: Sequence[str],
        level: Level,
        group: Grouping,
        resamples: int,
        seed: int,
    ) -> list[BenchResult]:
        # If all the examples answer one input, they are what varies.
        clusters = self._inputs
        if not clusters.any():
            clusters = np.arange(len(clusters)) // (1 if self._dataset.design == "ratings" else 2)
        bootstrap = None
        if resamples:
            bootstrap = ClusterBootstrap(clusters, resamples=resamples, seed=seed, widen=not self._original)
        results = []
        for dimension, human in self._human.items():
            # Equal scores recur: without references, and where ROUGE-Lsum is ROUGE-L.
            known: dict[tuple[bytes, bool], list[Agreement]] = {}
            for own, count, values in ((each, *item) for each in scores for item in each.values.items()):
                content = (values.tobytes(), own.higher_is_better is False)
                known[content] = known.get(content) or agreements(
                    human,
                    values,
                    design=self._dataset.design,
                    statistics=statistics or DEFAULT_STATISTICS[self._dataset.design],
                    original=self._original,
                    higher_is_better=own.higher_is_better,
                    level=level,
                    group=group,
                    inputs=self._inputs,
                    systems=self._systems,
                    bootstrap=bootstrap,
                    threads=self._threads,
                )
                for found in known[content]:
                    if (level, group) == ("segment", "none"):
                        self._pooled[dimension, own.key, count, found.statistic] = found
                    results.append(
                        BenchResult(
                            dataset=self._dataset.name,
                            dimension=dimension,
                            metric=own.label,
                            references=count,
                            level=level,
                            group=group,
                            higher_is_better=own.higher_is_better,
                            original=self._original,
                            signature=own.signatures[count],
                            resample=None if found.low is None else "segment",
                            **vars(found),
                        )
                    )
        return results

    def write(self, folder: Path, scores: Sequence[MetricScores]) -> None:
        """These files always pool all examples, and keep the sign of the scores."""
        for statistic, suffix in _SUFFIXES.items():
            content: dict[str, dict[str, dict[str, dict[str, float | str | None]]]] = {}
            for dimension, own in product(self._human, scores):
                scale = -100 if own.higher_is_better is False else 100
                for count in own.values:
                    found = self._pooled_agreement(dimension, own, count, statistic)
                    cells = {
                        "d_scores": None if found.value is None else round(scale * found.value, 1) + 0.0,
                        "d_pvalue": None if found.p_value is None else f"{found.p_value:.3E}",
                    }
                    for kind, cell in cells.items():
                        by_dimension = content.setdefault(f"ref_{count}", {}).setdefault(kind, {})
                        by_dimension.setdefault(dimension, {})[own.key] = cell
            with whole_file(folder / f"{self._dataset.name}.json.{suffix}") as file:
                file.write(json.dumps(content, indent=1).encode() + b"\n")

    def _pooled_agreement(self, dimension: str, own: MetricScores, count: int, statistic: str) -> Agreement:
        if found := self._pooled.get((dimension, own.key, count, statistic)):
            return found
        (found,) = agreements(
            self._human[dimension],
            own.values[count],
            design=self._dataset.design,
            statistics=[statistic],
            original=self._original,
            higher_is_better=own.higher_is_better,
        )
        return found


def _input(example: Example) -> Hashable:
    """Unless the set names the input, it is told by the source, or else by the references."""
    if example.input is not None:
        return "input", example.input
    if source := example.source:
        return "source", source if isinstance(source, str) else tuple(source)
    return ("references", *example.references) if example.references else ("key", example.key)


def _numbered(labels: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
