"""Runs built-in sets in two processes, since much of a set's work holds Python's lock."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from textgauge.bench.catalogue import Found, built_in_datasets
from textgauge.bench.job import Job, Outcome
from textgauge.bench.lineup import lineup
from textgauge.io.signals import starting_workers, stop_with_parent
from textgauge.metrics.tuned import Fitted

_WORKERS = 2  # The largest sets take 700 MB each.
_FEWEST_EXAMPLES = 20_000  # that repay the start


def are_worthwhile(job: Job, found: Sequence[Found]) -> bool:
    """Users' code may not expect another process, and a model would be loaded in each."""
    built_in = {dataset.name: dataset.card for dataset in built_in_datasets()}
    metrics = [entrant.request.metric for entrant in lineup(job.metrics, (), original=job.original)]
    return (
        min(job.threads, len(found)) > 1
        and sum(map(_size, found)) >= _FEWEST_EXAMPLES
        and all(built_in.get(each.dataset.name) == each.dataset.card for each in found)
        and all(
            type(metric).__module__.rpartition(".")[0] in ("textgauge.metrics", "textgauge.metrics.xml")
            for metric in metrics
        )
        and not any(isinstance(metric, Fitted) for metric in metrics)  # Its inputs may be either.
    )


def run_in_workers(job: Job, found: Sequence[Found], advance: Callable[[int], None]) -> list[Outcome]:
    job = replace(job, threads=job.threads // _WORKERS)
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(_WORKERS, context, stop_with_parent) as pool:
        try:
            with starting_workers():
                started = {
                    each.dataset.name: pool.submit(_run, job, each.dataset.name, each.folder, each.file)
                    for each in sorted(found, key=_size, reverse=True)
                }
            for future in as_completed(started.values()):
                advance(future.result()[1])
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            if isinstance(error, BrokenExecutor):
                raise OSError("a worker was ended, perhaps for lack of memory. Use --threads 1") from None
            raise
    return [started[each.dataset.name].result()[0] for each in found]


def _size(found: Found) -> int:
    return found.dataset.card.examples or 0


def _run(job: Job, name: str, folder: Path, file: Path) -> tuple[Outcome, int]:
    (dataset,) = (dataset for dataset in built_in_datasets() if dataset.name == name)
    scored: list[int] = []
    return job.run(Found(dataset, folder, file), scored.append), sum(scored)
