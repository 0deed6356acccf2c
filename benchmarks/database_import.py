"""The whole of `textgauge db import` into a new database, at two sizes.

TEXTGAUGE_TARGETS sets the larger one, and 0 leaves it out.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BIN, Figure, agree, duration, seconds_and_megabytes
from benchmarks.judged_data import entries
from textgauge.formats import aachen, etdb_xml
from textgauge.store.database import Database

SMALL = 100_000


def measure(write, targets: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        file, path = Path(folder, "judged"), Path(folder, "judged.db")
        with file.open("w", encoding="utf-8") as out:
            out.writelines(write(entries(targets)))
        measured = seconds_and_megabytes([BIN / "textgauge", "db", "import", path, file])
        with Database(path) as database:
            judged = sum(each.score is not None for entry in database.entries() for each in entry.targets)
    agree("judged targets", judged, targets, 0)
    return measured


def database_import() -> Iterator[Figure]:
    large = int(os.environ.get("TEXTGAUGE_TARGETS") or 1_000_000)
    for name, write in (("Aachen", aachen.write), ("XML", etdb_xml.write)):
        work = f"db import, {name}, {SMALL:,} targets"
        seconds, megabytes = sorted(measure(write, SMALL) for _ in range(3))[1]
        yield Figure(f"{work}: time", "", "", seconds, " s", 10, None, True)
        yield Figure(f"{work}: memory", "", "", megabytes, " MB", 500, None, True)
        if large:
            work = f"db import, {name}, {large:,} targets"
            longer, megabytes = measure(write, large)
            # Linear growth is 1x. A B-tree's depth adds log(1e6) / log(1e5), which is 1.2.
            growth = longer / large / (seconds / SMALL)
            yield Figure(
                f"{work}: growth of time per target", duration(longer), "", growth, "x", 1.2, 1, True
            )
            yield Figure(f"{work}: memory", "", "", megabytes, " MB", 500, None, True)


BENCHMARKS = {"database-import": database_import}
