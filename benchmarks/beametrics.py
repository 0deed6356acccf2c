"""`textgauge bench run` on every data set that is present, from a cold cache and with intervals."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.harness import BIN, DATA, Figure, duration, seconds_and_megabytes
from textgauge.bench.metrics import DEFAULTS
from textgauge.metrics.catalogue import BUILT_IN

# esser, mwer and tuned need a file, and xater and validation need XML.
OTHERS = [
    name
    for name, place in BUILT_IN.items()
    if name not in DEFAULTS and not place.startswith(("evaltrans.", "neural.", "tuned.", "xml."))
]


def beametrics() -> Iterator[Figure]:
    for which, metrics in (("default", ["default"]), ("all non-neural", ["default", *OTHERS])):
        with TemporaryDirectory() as folder, patch.dict(os.environ, TEXTGAUGE_CACHE=f"{folder}/cache"):
            command = [BIN / "textgauge", "bench", "run", "--data", DATA / "nlg", "--data", DATA / "wmt"]
            seconds, megabytes = seconds_and_megabytes([*command, "-m", ",".join(metrics), "-o", folder])
            # That is the largest process. At worst both workers reach it at once, beside their idle parent.
            megabytes = 2 * megabytes + seconds_and_megabytes([*command, "asset", "-m", "bleu"])[1]
            sets = len(list(Path(folder, "processed").glob("*.about.json")))
        work = f"bench run, {sets} sets, {which} metrics"
        yield Figure(f"{work}: time", duration(seconds), "", seconds, " s", 60, lower_is_better=True)
        yield Figure(
            f"{work}: memory", f"{megabytes:.0f} MB", "", megabytes, " MB", 2000, lower_is_better=True
        )


BENCHMARKS = {"beametrics": beametrics}
