"""`textgauge.correlate` on two large tables, beside a bare Polars script that checks nothing.

Each runs in a fresh process, so imports count, and so does all of the process's memory.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, agree, duration, output_of, usage_of

SYSTEMS, SEGMENTS, ROUNDS = 20, 25_000, 5

OURS = """
import sys, textgauge
(row,) = textgauge.correlate(sys.argv[1], human=sys.argv[2], statistics="pearson")
print(row.value)
"""
BARE = """
import sys, polars as pl
metric, human = (pl.read_csv(path, separator="\\t") for path in sys.argv[1:])
print(metric.join(human, on=["system", "segment"]).select(pl.corr("score", "score_right")).item())
"""


def write_tables(folder: Path) -> list[Path]:
    """Write seeded scores in the test set's order, and judgments of the same outputs, shuffled."""
    random = np.random.default_rng(0)
    keys = [f"system-{system}\t{segment}" for system in range(SYSTEMS) for segment in range(1, SEGMENTS + 1)]
    human = random.normal(size=len(keys))
    metric = human + random.normal(size=len(keys))
    paths = [folder / "metric.tsv", folder / "human.tsv"]
    orders = [range(len(keys)), random.permutation(len(keys)).tolist()]
    for path, scores, order in zip(paths, (metric.tolist(), human.tolist()), orders, strict=True):
        rows = (f"{keys[row]}\t{scores[row]:.6f}\n" for row in order)
        path.write_text("system\tsegment\tscore\n" + "".join(rows), "utf-8")
    return paths


def large_tables() -> Iterator[Figure]:
    work = f"correlate, {SYSTEMS} systems x {SEGMENTS:,} segments, a TSV a side"
    with tempfile.TemporaryDirectory() as folder:
        paths = write_tables(Path(folder))
        commands = [[sys.executable, "-c", script, *paths] for script in (OURS, BARE)]
        agree(work, *(float(output_of(command)) for command in commands))
        # An installed package is compiled, so a source tree gets its bytecode too, in the first round.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        # They take turns, so that a busy moment of the machine slows both.
        rounds = [[usage_of(command, env=env) for command in commands] for _ in range(1 + ROUNDS)]
    runs = list(zip(*rounds[1:], strict=True))
    ours, bare = (statistics.median(run.processor_seconds for run in of_side) for of_side in runs)
    our_peak, bare_peak = (max(run.megabytes for run in of_side) for of_side in runs)
    times = duration(ours), f"bare Polars {duration(bare)}"
    yield Figure(f"{work}: processor time", *times, ours / bare, "x", 4, 2, lower_is_better=True)
    peaks = f"{our_peak:.0f} MB", f"bare Polars {bare_peak:.0f} MB"
    yield Figure(f"{work}: peak memory", *peaks, our_peak, " MB", 250, lower_is_better=True)


BENCHMARKS = {"large-tables": large_tables}
