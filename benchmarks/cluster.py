"""When a cluster pays, and the client's memory. The scheduler and the workers are on this machine."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import BIN, Figure, agree, output_of, seconds_and_megabytes, speedup
from benchmarks.scoring import _write

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_SLOW_METRIC = """
def distance(output, reference):
    row = range(len(reference) + 1)
    for count, letter in enumerate(output, 1):
        above, row = row, [count]
        for at, other in enumerate(reference):
            row.append(min(row[at] + 1, above[at + 1] + 1, above[at] + (letter != other)))
    return row[-1]
"""


@contextmanager
def _two_workers(folder: str) -> Iterator[str]:
    from distributed import Client

    file = Path(folder, "scheduler.json")
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    processes = [
        subprocess.Popen(
            [BIN / "dask", *arguments, "--scheduler-file", file, *_LOOPBACK], stderr=subprocess.DEVNULL
        )
        for arguments in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _seconds_and_score(command: list[object]) -> tuple[float, float]:
    started = time.perf_counter()
    results = json.loads(output_of([*command, "--format", "json"]))["results"]
    return time.perf_counter() - started, results[0]["score"]


def cluster() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, _two_workers(folder) as address:

        def command(segments: int) -> list[object]:
            output, reference = _write(folder, segments)
            return [BIN / "textgauge", "score", output, "-r", reference]

        for segments in (100_000, 1_000_000):
            here = command(segments)
            seconds, megabytes = seconds_and_megabytes([*here, "--cluster", address])
            work = f"{segments:,} segments on two workers"
            yield Figure(f"{work}: the client's memory", "", "", megabytes, " MB")
        alone, _ = seconds_and_megabytes(here)
        yield speedup(f"{work}: BLEU, chrF and TER", seconds, "no cluster", alone, None, None)

        Path(folder, "slow.py").write_text(_SLOW_METRIC)
        slow = [*command(2_999), "-m", f"custom:file={folder}/slow.py"]
        (alone, expected), (seconds, score) = map(_seconds_and_score, (slow, [*slow, "--cluster", address]))
        work = "2,999 segments on two workers: a metric in Python"
        agree(work, score, expected, 0)
        yield speedup(work, seconds, "no cluster", alone, None, None)


BENCHMARKS = {"cluster": cluster}
