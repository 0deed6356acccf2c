"""One run of the benchmark: loads each data set, scores it, correlates, and writes the folders."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import get_args

from textgauge.bench import workers
from textgauge.bench.agreement import Grouping, Level, check_statistics
from textgauge.bench.catalogue import Found, search_datasets
from textgauge.bench.job import Job, Outcome
from textgauge.bench.lineup import lineup
from textgauge.bench.processed import processed_paths
from textgauge.bench.results import BenchRun
from textgauge.core.arguments import File, names_of, paths_of
from textgauge.core.errors import InputError, choices, emit, listing
from textgauge.io.output import refuse_overwriting, whole_folder
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import MetricLike
from textgauge.stats.draws import check_resampling


def run_benchmark(
    datasets: File | Iterable[File] = (),
    *,
    data: File | Iterable[File] = (),
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    output: File | None = None,
    statistics: str | Iterable[str] = (),
    level: Level = "segment",
    group: Grouping = "none",
    original: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    cache: bool = True,
    encoding: str | None = None,
    threads: int | None = None,
    processes: bool = False,
    progress: Callable[[int], None] | None = None,
) -> BenchRun:
    """How well metrics agree with people on the named data sets or files; by default on all that are present.

    `output` gets the folders processed, correlation and datacards. `original` repeats the faults of
    BEAMetrics. With `resamples=0` there are no intervals. `progress` is told how many scores are done.
    `processes` lets a large run use two, which import the main script: guard it with `if __name__`.
    """
    wanted = [name.lower() for name in names_of(statistics)]
    check_statistics(wanted)
    _check_scope(level, group)
    check_resampling(resamples or 1, seed)
    threads = thread_count(threads)
    if isinstance(metrics, Iterable) and not isinstance(metrics, str):
        metrics = list(metrics)
    lineup(metrics, (), original=original)  # A misspelt name must not wait for the data to load.

    notes = _Notes()
    found = search_datasets(paths_of(datasets), data=paths_of(data), encoding=encoding, warn=notes.warn)
    folder = None if output is None else Path(output)
    if folder is not None:
        _check_folder(folder, found)
    job = Job(
        metrics=metrics,
        folder=folder,
        draft=None,
        statistics=list(dict.fromkeys(wanted)),
        level=level,
        group=group,
        original=original,
        resamples=resamples,
        seed=seed,
        cache=cache,
        threads=threads,
    )
    done = 0

    def advance(scores: int) -> None:
        nonlocal done
        done += scores
        if progress:
            progress(done)

    with nullcontext() if folder is None else whole_folder(folder) as draft:
        job = replace(job, draft=draft)
        if processes and workers.are_worthwhile(job, found):
            outcomes = workers.run_in_workers(job, found, advance)
        else:
            outcomes = [job.run(each, advance) for each in found]
        for each, outcome in zip(found, outcomes, strict=True):
            notes.add(each.dataset.name, outcome)
        results = [row for outcome in outcomes for row in outcome.results]
        messages = notes.messages()
        if not results:
            raise InputError("\n".join(["no metric can run on this data. Name others with -m.", *messages]))
    emit(messages)
    return BenchRun(results, messages)


def _check_scope(level: str, group: str) -> None:
    for option, value, valid in (("level", level, get_args(Level)), ("group", group, get_args(Grouping))):
        if value not in valid:
            raise InputError(f"the {option} cannot be '{value}'. {choices(value, valid)}")
    if level == "system" and group != "none":
        raise InputError(
            "at system level there is one score for each system, and nothing to group. Omit --group."
        )


def _check_folder(folder: Path, found: Sequence[Found]) -> None:
    """Fails before the work, and not after it."""
    for each in found:
        for path in processed_paths(folder / "processed", each.dataset.name):
            refuse_overwriting(path, *(own.file for own in found))


class _Notes:
    """Says once what holds for several sets."""

    def __init__(self) -> None:
        self._sets: dict[str, dict[str, None]] = {}

    def warn(self, message: str) -> None:
        self._sets.setdefault(message, {})

    def add(self, name: str, outcome: Outcome) -> None:
        for message in outcome.warnings:
            self.warn(message)
        for message in outcome.notes:
            self._sets.setdefault(message, {})[name] = None

    def messages(self) -> tuple[str, ...]:
        return tuple(
            f"{listing(list(names), most=8)}: {message}" if names else message
            for message, names in self._sets.items()
        )
