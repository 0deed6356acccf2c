"""`textgauge f1` against Udapi's eval.F1, each as a whole command."""

import gzip
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import BIN, DATA, Figure, duration, output_of, race, seconds_and_megabytes, speedup


def treebank() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        predicted, gold = Path(folder, "pred.conllu"), Path(folder, "gold.conllu")
        for file in (predicted, gold):
            file.write_bytes(10 * gzip.decompress((DATA / f"conllu/en_ewt-test.{file.name}.gz").read_bytes()))
        ours = [BIN / "textgauge", "f1", predicted, "--gold", gold]
        theirs = [
            *(BIN / "udapy", "-q", "read.Conllu", f"files={gold}", "zone=gold"),
            *("read.Conllu", f"files={predicted}", "zone=pred", "eval.F1", "gold_zone=gold"),
        ]
        if output_of(ours) != output_of(theirs):
            raise SystemExit("f1: our report is not Udapi's")
        times = race([lambda: partial(output_of, ours), lambda: partial(output_of, theirs)])
        yield speedup("f1, ten copies of English EWT, whole command", times[0], "Udapi", times[1], 5, 20)

        # Independent draws, so that no common prefix shortens the work.
        draw = random.Random(0).randrange
        for file in (predicted, gold):
            words = (
                f"{position}\tw{draw(5000)}\t_\t_\t_\t_\t{position - 1}\t_\t_\t_\n"
                for position in range(1, 100_001)
            )
            file.write_text("".join(words))
        seconds, peak = seconds_and_megabytes(ours)
        yield Figure(
            "f1, a pair of 100,000 tokens, memory",
            duration(seconds),
            "",
            peak,
            " MB",
            500,
            lower_is_better=True,
        )


BENCHMARKS = {"treebank": treebank}
