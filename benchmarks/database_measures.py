"""Extrapolation and the leave-one-out test, as whole commands, on synthetic judgments.

TEXTGAUGE_TARGETS sets other sizes, such as 100000.
"""

import json
import os
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BIN, Figure, agree, duration, output_of, seconds_and_megabytes
from benchmarks.judged_data import entries
from textgauge.store.database import Database
from textgauge.store.merge import merge_entries

BASE = 100_000
SEGMENTS = 3_000


def build(folder: Path, targets: int) -> None:
    """A database, and a new system whose every line is two words away from a judged target."""
    draw = random.Random(1)
    with Database(folder / "judged.db", create=True) as database:
        merge_entries(database, entries(targets), resolve=lambda conflict: False)
        chosen = draw.sample(database.numbers(), min(SEGMENTS, len(database.numbers())))
        pairs = [
            (entry.source, draw.choice(entry.targets).text.split())
            for entry in database.entries(numbers=chosen)
        ]
    for _, words in pairs:
        words[draw.randrange(len(words))] = "changed"
        words.insert(draw.randrange(len(words)), "added")
    (folder / "source.txt").write_bytes("".join(f"{source}\n" for source, _ in pairs).encode())
    (folder / "output.txt").write_bytes("".join(f"{' '.join(words)}\n" for _, words in pairs).encode())


def count(command: list[object], name: str) -> float:
    rows = json.loads(output_of([*command, "--format", "json"]))["results"]
    return next(row["score"] for row in rows if row["metric"] == name)


def database_measures() -> Iterator[Figure]:
    for targets in map(int, os.environ.get("TEXTGAUGE_TARGETS", f"{BASE} {10 * BASE}").split()):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            build(folder, targets)
            corpus = ["-s", folder / "source.txt", folder / "output.txt"]
            extrapolate = [BIN / "textgauge", "db", "extrapolate", folder / "judged.db", *corpus]
            check = [BIN / "textgauge", "db", "check", folder / "judged.db"]
            segments = min(SEGMENTS, targets * 3 // 100)
            # These runs also warm the cache.
            agree("extrapolated segments", count(extrapolate, "extrapolated"), segments)
            agree("targets left out in turn", count(check, "targets"), targets)
            # Extrapolation's work depends on the corpus, and leave-one-out's on the database.
            for work, command, must in (
                (f"extrapolate {segments:,} segments", extrapolate, 1000),
                ("leave-one-out", check, 5000 * max(1, targets / BASE)),
            ):
                seconds, megabytes = zip(*(seconds_and_megabytes(command) for _ in range(7)), strict=True)
                label, median = f"{work}, {targets:,} judged targets", statistics.median(seconds)
                yield Figure(f"{label}: time", duration(median), "", 1000 * median, " ms", must, None, True)
                yield Figure(f"{label}: memory", "", "", max(megabytes), " MB", 500, None, True)


BENCHMARKS = {"database-measures": database_measures}
