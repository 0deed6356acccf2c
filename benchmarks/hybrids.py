"""A package of the WMT16 metrics task with its 10,000 hybrids, against the time it takes to read it.

The package takes 3.7 GB in the temporary folder. TEXTGAUGE_HYBRIDS sets another number of hybrids.
"""

import gzip
import os
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import textgauge
from benchmarks.harness import BIN, DATA, Figure, agree, duration, seconds_and_megabytes
from textgauge.wmt.package import open_package

FULL_SIZE = 10_000
REFERENCE = "newstest2016-deen-ref.en"


def build(folder: Path, count: int) -> list[Path]:
    """Each hybrid takes each line from one of two real systems, as the task's did."""
    with open_package(DATA / "wmt/wmt16-news", warn=print) as test_sets:
        corpus = next(test_set for test_set in test_sets if test_set.language_pair == "de-en").read()
    (folder / REFERENCE).write_bytes("".join(f"{text}\n" for (text,) in corpus.references or ()).encode())
    lines = np.array([[f"{text}\n".encode() for text in texts] for texts in corpus.outputs.values()], object)
    for name, system_lines in zip(corpus.outputs, lines, strict=True):
        (folder / f"newstest2016.{name}.de-en").write_bytes(b"".join(system_lines))
    random = np.random.default_rng(0)
    paths = [
        folder / f"H{10 * number // count}/newstest2016.hybrid.{number}.de-en" for number in range(count)
    ]
    for path in paths:
        first, second = lines[random.choice(len(lines), 2, replace=False)]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"".join(np.where(random.random(len(corpus)) < 0.5, first, second).tolist()))
    return paths


def verify(package: Path, output: Path, paths: list[Path]) -> None:
    """Every hybrid has a score, and some are scored again one by one."""
    for metric, sign in (("bleu", 1), ("chrf", 1), ("ter", -1)):
        with gzip.open(output / f"{metric}.sys.score.gz", "rt") as file:
            written = {row[3]: float(row[4]) for row in map(str.split, file)}
        agree("hybrids with a score", sum(name.startswith("hybrid.") for name in written), len(paths))
        for number in range(0, len(paths), max(1, len(paths) // 10)):
            (results,) = textgauge.score_files(
                paths[number], reference_files=package / REFERENCE, metrics=metric, normalize="none"
            ).values()
            agree(
                f"{metric} of hybrid {number}", written[f"hybrid.{number}"], sign * results[metric].score, 0
            )


def hybrids() -> Iterator[Figure]:
    count = int(os.environ.get("TEXTGAUGE_HYBRIDS") or FULL_SIZE)
    with tempfile.TemporaryDirectory() as name:
        package, output = Path(name, "package"), Path(name, "scores")
        package.mkdir()
        paths = build(package, count)
        os.sync()  # Neither contender should compete with the writing of these files.
        ours = [BIN / "textgauge", "wmt", "score", package, "-m", "bleu,chrf,ter", "-o", output]
        # The shell expands the pattern, since 10,000 whole paths may be too long for a command line.
        theirs = ["sh", "-c", 'cd "$0" && exec wc -l H*/*', package]
        # They take turns, and the first turn only warms the cache.
        _, *turns = [(*seconds_and_megabytes(ours), seconds_and_megabytes(theirs)[0]) for _ in range(6)]
        verify(package, output, paths)
    seconds, megabytes, counting = zip(*turns, strict=True)
    our_seconds, peer = statistics.median(seconds), statistics.median(counting)
    work = f"{count:,} hybrids, BLEU + chrF + TER"
    # With fewer files, start-up and the real systems dominate, and the targets say nothing.
    must, goal = (10, 3) if count >= FULL_SIZE else (None, None)
    yield Figure(
        f"{work}: time",
        duration(our_seconds),
        f"wc -l {duration(peer)}",
        our_seconds / peer,
        "x",
        must,
        goal,
        True,
    )
    yield Figure(f"{work}: memory", "", "", max(megabytes), " MB", 500, None, True)


BENCHMARKS = {"hybrids": hybrids}
