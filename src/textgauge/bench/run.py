"""One run of the benchmark: loads each data set, scores it, correlates, and writes the folders."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import get_args

from textgauge.bench.agreement import Grouping, Level, check_statistics
from textgauge.bench.cards import write_cards
from textgauge.bench.catalogue import Found, find_datasets
from textgauge.bench.correlations import Correlator
from textgauge.bench.lineup import lineup
from textgauge.bench.processed import processed_paths, write_processed
from textgauge.bench.results import BenchResult, BenchRun
from textgauge.bench.scores import SetScorer
from textgauge.formats.downloads import cache_folder
from textgauge.model.errors import InputError, InputWarning, choices, listing
from textgauge.scoring.cache import StatisticsCache
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import MetricLike
from textgauge.stats.cluster_bootstrap import check_resampling

PathLike = str | os.PathLike[str]

_SETS_AHEAD = 2  # that are scored while an earlier one is correlated


def run_benchmark(
    datasets: PathLike | Iterable[PathLike] = (),
    *,
    data: PathLike | Iterable[PathLike] = (),
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    output: PathLike | None = None,
    statistics: str | Iterable[str] = (),
    level: Level = "segment",
    group: Grouping = "none",
    original: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    cache: bool = True,
    encoding: str | None = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> BenchRun:
    """How well metrics agree with people on the named data sets or files; by default on all that are present.

    `output` gets the folders processed, correlation and datacards. `original` repeats the faults of
    BEAMetrics. With `resamples=0` there are no intervals. `progress` is told how many scores are done.
    """
    wanted = [name.strip().lower() for text in _texts(statistics) for name in text.split(",") if name.strip()]
    check_statistics(wanted)
    _check_scope(level, group)
    check_resampling(resamples or 1, seed)
    threads = thread_count(threads)
    if isinstance(metrics, Iterable) and not isinstance(metrics, str):
        metrics = list(metrics)
    lineup(metrics, (), original=original)  # A misspelt name must not wait for the data to load.

    notes = _Notes()
    found = find_datasets(_texts(datasets), data=_texts(data), encoding=encoding, warn=notes.warn)
    folder = None if output is None else Path(output)
    if folder is not None:
        _prepare_folder(folder, [each.dataset.name for each in found])
    store = StatisticsCache(cache_folder() / "statistics", notes.warn) if cache else None
    done = 0

    def advance(scores: int) -> None:
        nonlocal done
        done += scores
        if progress:
            progress(done)

    def start(each: Found) -> Callable[[], list[BenchResult]]:
        """Scores a set, and leaves its correlations to the pool."""
        dataset = each.dataset
        examples = each.load(original=original, warn=notes.warn)
        scorer = SetScorer(
            dataset=dataset,
            examples=examples,
            original=original,
            cache=store,
            threads=threads,
            note=notes.about(dataset.name),
            progress=advance,
        )
        try:
            scores = scorer.score(lineup(metrics, dataset.metrics, original=original))
        except InputError as error:
            raise type(error)(f"{dataset.name}: {error}") from error.__cause__
        if not scores:
            return list
        correlator = Correlator(dataset, examples, original=original)
        wait = correlator.start(
            scores,
            pool=pool,
            statistics=list(dict.fromkeys(wanted)),
            level=level,
            group=group,
            resamples=resamples,
            seed=seed,
        )
        if folder is None:
            return wait
        held = write_processed(
            folder / "processed", dataset, examples, scores, original=original, warn=notes.warn
        )
        write_cards([each], folder / "datacards")

        def finish() -> list[BenchResult]:
            rows = wait()
            correlator.write(folder / "correlation", held)
            return rows

        return finish

    results: list[BenchResult] = []
    pool, started = ThreadPoolExecutor(threads), []
    try:
        for each in found:
            started.append(start(each))
            if len(started) > _SETS_AHEAD:
                results += started.pop(0)()
        results += [row for finish in started for row in finish()]
    finally:
        pool.shutdown(cancel_futures=True)
    messages = notes.messages()
    if not results:
        raise InputError("\n".join(["no metric can run on this data. Name others with -m.", *messages]))
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=2)
    return BenchRun(results, messages)


def _texts(given: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)]


def _check_scope(level: str, group: str) -> None:
    for option, value, valid in (("level", level, get_args(Level)), ("group", group, get_args(Grouping))):
        if value not in valid:
            raise InputError(f"the {option} cannot be '{value}'. {choices(value, valid)}")
    if level == "system" and group != "none":
        raise InputError(
            "at system level there is one score for each system, and nothing to group. Omit --group."
        )


def _prepare_folder(folder: Path, names: Sequence[str]) -> None:
    """Fails before the work, and not after it."""
    for name in names:
        processed_paths(folder / "processed", name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a folder that can be written.", file=str(folder)) from None


class _Notes:
    """Says once what holds for several sets."""

    def __init__(self) -> None:
        self._sets: dict[str, dict[str, None]] = {}

    def warn(self, message: str) -> None:
        self._sets.setdefault(message, {})

    def about(self, name: str) -> Callable[[str], None]:
        return lambda message: self._sets.setdefault(message, {}).update({name: None})

    def messages(self) -> tuple[str, ...]:
        return tuple(
            f"{listing(list(names), most=8)}: {message}" if names else message
            for message, names in self._sets.items()
        )
