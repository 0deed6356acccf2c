"""One data set's share of a run: it is loaded, scored, correlated and written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from textgauge.bench.agreement import Grouping, Level
from textgauge.bench.cards import write_cards
from textgauge.bench.catalogue import Found
from textgauge.bench.correlations import Correlator
from textgauge.bench.lineup import lineup
from textgauge.bench.processed import write_processed
from textgauge.bench.results import BenchResult
from textgauge.bench.scores import SetScorer
from textgauge.core.errors import InputError
from textgauge.io.cache import RowCache
from textgauge.io.download import cache_folder
from textgauge.metrics.neural.remembering import kept_on_disk
from textgauge.scoring.requests import MetricLike


@dataclass
class Outcome:
    results: list[BenchResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # that name their own place
    notes: list[str] = field(default_factory=list)  # that may hold for other sets too


@dataclass(frozen=True, kw_only=True)
class Job:
    metrics: MetricLike | list[MetricLike] | None
    folder: Path | None  # which may hold earlier results
    draft: Path | None  # where the new ones wait until all are done
    statistics: list[str]
    level: Level
    group: Grouping
    original: bool
    resamples: int
    seed: int
    cache: bool
    threads: int

    def run(self, found: Found, advance: Callable[[int], None]) -> Outcome:
        dataset, original, outcome = found.dataset, self.original, Outcome()
        warn = outcome.warnings.append
        examples = found.load(original=original, warn=warn)
        scorer = SetScorer(
            dataset=dataset,
            examples=examples,
            original=original,
            cache=RowCache(cache_folder() / "statistics", warn) if self.cache else None,
            threads=self.threads,
            note=outcome.notes.append,
            progress=advance,
        )
        try:
            with kept_on_disk(self.cache):
                scores = scorer.score(lineup(self.metrics, dataset.metrics, original=original))
        except InputError as error:
            raise type(error)(f"{dataset.name}: {error}") from error.__cause__
        if not scores:
            return outcome
        correlator = Correlator(dataset, examples, original=original, threads=self.threads)
        outcome.results = correlator.results(
            scores,
            statistics=self.statistics,
            level=self.level,
            group=self.group,
            resamples=self.resamples,
            seed=self.seed,
        )
        if self.folder and (draft := self.draft):
            held = write_processed(
                self.folder / "processed",
                dataset,
                examples,
                scores,
                into=draft / "processed",
                original=original,
                warn=warn,
            )
            correlator.write(draft / "correlation", held)
            write_cards({found.dataset.name: found.card()}, draft / "datacards")
        return outcome
