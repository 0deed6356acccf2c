"""Paired tests against a baseline, with sacreBLEU's draws and its strict comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError

from . import _resampling
from ._checks import logger, naming_system, warn
from ._resampling import Rows, bootstrap_sums, half_width, swapped_sums
from .metrics.base import Metric, Signature, Streams, UnknownChoice

_DRAWS = {"ar": 10_000, "bs": 1000}
_ALPHA = 0.05


class Result:
    """A system's score, its p-value against the baseline, and the mean and half-width of its resamples."""

    def __init__(
        self, score: float, p_value: float | None = None, mean: float | None = None, ci: float | None = None
    ) -> None:
        self.score, self.p_value, self.mean, self.ci = score, p_value, mean, ci

    def __repr__(self) -> str:
        return ",".join(f"{field}={value!s}" for field, value in vars(self).items())


def estimate_ci(scores: NDArray[Any]) -> tuple[float, float]:
    """Return the mean of resampled scores, and half the width of their 95% interval."""
    ordered = np.sort(scores)
    return ordered.mean(), half_width(ordered)


def _scores(metric: Metric[Any], sums: NDArray[Any]) -> NDArray[Any]:
    return np.array([metric._compute_score_from_stats(row).score for row in sums])


def _p_value(extreme: NDArray[np.bool_]) -> float:
    return (int(extreme.sum()) + 1) / (len(extreme) + 1)


class PairedTest:
    """A paired significance test of each system against the first. Call the object to run it.

    Args:
        named_systems: Each system's name and outputs, the baseline first.
        metrics: The metrics. Their keys are not used.
        references: As [reference][segment], or None for those that the metrics were made with.
        test_type: 'ar' for approximate randomization, or 'bs' for the paired bootstrap.
        n_samples: Trials or resamples. 0 means 10,000 for 'ar' and 1,000 for 'bs'.
        n_ar_confidence: Resamples for intervals beside 'ar'. 0 means 1,000, and -1 no intervals.
        n_jobs: Has no effect.
    """

    def __init__(
        self,
        named_systems: Sequence[tuple[str, Sequence[str]]],
        metrics: Mapping[str, Metric[Any]],
        references: Streams | None,
        test_type: str = "ar",
        n_samples: int = 0,
        n_ar_confidence: int = -1,
        n_jobs: int = 1,
    ) -> None:
        if test_type not in _DRAWS:
            raise UnknownChoice("test_type", test_type, _DRAWS)
        self.named_systems, self.references = named_systems, references
        self.test_type, self.n_jobs, self.n_systems = test_type, n_jobs, len(named_systems) - 1
        self.n_samples = n_samples if n_samples > 0 else _DRAWS[test_type]
        self.n_ar_confidence = n_ar_confidence or _DRAWS["bs"]
        self._seed = _resampling.seed()
        self.metrics: dict[str, Metric[Any]] = {}
        self._signatures: dict[str, Signature] = {}
        self._baseline: dict[str, tuple[Rows, Result]] = {}
        for metric in metrics.values():
            self._add(metric)
        if self._seed == 0:
            warn(
                "with SACREBLEU_SEED=0, paired tests are not seeded. Use another seed to repeat them.",
                "unseeded",
            )

    def _rows(self, metric: Metric[Any], system: str, outputs: Sequence[str]) -> Rows:
        with naming_system(system):
            return metric._extract_corpus_statistics(outputs, self.references)

    def _add(self, metric: Metric[Any]) -> None:
        rows = self._rows(metric, *self.named_systems[0])
        score = metric._aggregate_and_compute(rows)
        if score.name in self.metrics:
            warn(
                f"two metrics are called {score.name}, and only the last is tested. Test them one by one.",
                "duplicate-metric",
            )
        result = Result(score.score)
        if (draws := self.n_samples if self.test_type == "bs" else self.n_ar_confidence) > 0:
            (sums,) = bootstrap_sums([rows], draws, np.random.default_rng(self._seed))
            result.mean, result.ci = estimate_ci(_scores(metric, sums))
        signature = metric.get_signature()
        signature.info |= {"seed": str(self._seed).lower(), self.test_type: self.n_samples}
        if self.n_ar_confidence > 0:
            signature.update("bs", self.n_ar_confidence)
        self.metrics[score.name], self._signatures[score.name] = metric, signature
        self._baseline[score.name] = rows, result

    def __call__(self) -> tuple[dict[str, Signature], dict[str, list[Any]]]:
        """Return the signatures, and a table's columns: 'System', and each metric's Results."""
        columns: dict[str, list[Any]] = {"System": [system for system, _ in self.named_systems]}
        columns |= {name: [result] for name, (_, result) in self._baseline.items()}
        for system, outputs in self.named_systems[1:]:
            logger.info(f"Testing {system!r} with {self.n_samples:,} draws.")
            for name, result in zip(self.metrics, self._test(system, outputs), strict=True):
                columns[name].append(result)
        return self._signatures, columns

    def _test(self, system: str, outputs: Sequence[str]) -> list[Result]:
        pairs, results = [], []
        for name, metric in self.metrics.items():
            baseline, rows = self._baseline[name][0], self._rows(metric, system, outputs)
            if not len(baseline) == len(rows) == len(outputs):
                raise InputError(
                    f"{system!r} has {len(outputs):,} outputs, and the baseline was scored on "
                    f"{len(baseline):,}. A paired test needs the same segments in both and in the references."
                )
            pairs.append((baseline, rows))
            results.append(Result(metric._aggregate_and_compute(rows).score))
        rng = np.random.default_rng(self._seed or None)
        differences = (self._bootstrap if self.test_type == "bs" else self._randomize)(pairs, results, rng)
        for name, result, null_differences in zip(self.metrics, results, differences, strict=True):
            observed = abs(self._baseline[name][1].score - result.score)
            result.p_value, with_ties = (
                _p_value(null_differences > observed),
                _p_value(null_differences >= observed),
            )
            if result.p_value <= _ALPHA and (with_ties > _ALPHA or observed == 0):
                warn(
                    f"{system!r}, {name}: p = {result.p_value:.4f} is significant only because sacreBLEU's "
                    f"test leaves out ties. With them, p = {with_ties if observed else 1:.4f}. "
                    "`textgauge compare` counts them.",
                    "tied-draws",
                )
        return results

    def _bootstrap(
        self, pairs: Sequence[tuple[Rows, Rows]], results: Sequence[Result], rng: np.random.Generator
    ) -> list[NDArray[Any]]:
        """Return each metric's differences under the null hypothesis, and fill in the intervals."""
        sums = bootstrap_sums([rows for pair in pairs for rows in pair], self.n_samples, rng)
        differences = []
        for index, metric in enumerate(self.metrics.values()):
            baseline, system = _scores(metric, sums[2 * index]), _scores(metric, sums[2 * index + 1])
            results[index].mean, results[index].ci = estimate_ci(system)
            gaps = np.abs(system - baseline)
            differences.append(gaps - gaps.mean())
        return differences

    def _randomize(
        self, pairs: Sequence[tuple[Rows, Rows]], results: Sequence[Result], rng: np.random.Generator
    ) -> list[NDArray[Any]]:
        metrics = self.metrics.values()
        swapped = swapped_sums(pairs, self.n_samples, rng)
        if self.n_ar_confidence > 0:
            resampled = bootstrap_sums([rows for _, rows in pairs], self.n_ar_confidence, rng)
            for metric, result, sums in zip(metrics, results, resampled, strict=True):
                result.mean, result.ci = estimate_ci(_scores(metric, sums))
        return [
            np.abs(_scores(metric, one) - _scores(metric, other))
            for metric, (one, other) in zip(metrics, swapped, strict=True)
        ]
