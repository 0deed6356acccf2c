"""The whole of `textgauge db import` into a new database: EvalTrans's files, and keyed judgments.

TEXTGAUGE_TARGETS sets the large size, and 0 leaves it out.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.harness import BIN, Figure, agree, duration, seconds_and_megabytes
from benchmarks.judged_data import entries, mqm_lines, table_lines
from textgauge.formats.evaltrans import write_aachen, write_etdb
from textgauge.store.database import Database

SMALL = 100_000
LARGE = int(os.environ.get("TEXTGAUGE_TARGETS") or 1_000_000)


def measure(lines: Iterable[str], judgments: int) -> tuple[float, float]:
    """Return the seconds and the peak memory of importing a file that has so many judgments."""
    with tempfile.TemporaryDirectory() as folder:
        file, path = Path(folder, "judged"), Path(folder, "judged.db")
        with file.open("w", encoding="utf-8") as out:
            out.writelines(lines)
        measured = seconds_and_megabytes([BIN / "textgauge", "db", "import", path, file])
        with Database(path) as database:
            counts = database.counts()
    agree("judgments", counts.judgments, judgments, 0)
    agree("judged targets", counts.judged_targets, judgments, 0)
    return measured


def database_import() -> Iterator[Figure]:
    formats = {
        "Aachen": lambda size: write_aachen(entries(size)),
        "XML": lambda size: write_etdb((None, entry) for entry in entries(size)),
    }
    for name, lines in formats.items():
        work = f"db import, {name}, {SMALL:,} targets"
        seconds, megabytes = sorted(measure(lines(SMALL), SMALL) for _ in range(3))[1]
        yield Figure(f"{work}: time", "", "", seconds, " s", 10, None, True)
        yield Figure(f"{work}: memory", "", "", megabytes, " MB", 500, None, True)
        if LARGE:
            work = f"db import, {name}, {LARGE:,} targets"
            longer, megabytes = measure(lines(LARGE), LARGE)
            # Linear growth is 1x. A B-tree's depth adds log(1e6) / log(1e5), which is 1.2.
            growth = longer / LARGE / (seconds / SMALL)
            yield Figure(
                f"{work}: growth of time per target", duration(longer), "", growth, "x", 1.2, 1, True
            )
            yield Figure(f"{work}: memory", "", "", megabytes, " MB", 500, None, True)


def keyed_import() -> Iterator[Figure]:
    size = LARGE or SMALL
    for name, lines in (("plain table with texts", table_lines), ("MQM with texts and spans", mqm_lines)):
        seconds, megabytes = measure(lines(size), size)
        work = f"db import, {name}, {size:,} keyed judgments"
        yield Figure(f"{work}: memory", duration(seconds), "", megabytes, " MB", 500, 300, True)


BENCHMARKS = {"database-import": database_import, "keyed-import": keyed_import}
