"""xater against pyter3, on the document pairs whose scores were recorded from Markup Metrics."""

import csv
import time
from collections.abc import Iterator
from functools import partial

import pyter

import textgauge
from benchmarks.harness import DATA, Figure, agree, race, speedup
from textgauge.tokenizers.xml import xml_tokens


def xater() -> Iterator[Figure]:
    folder = DATA / "markup"
    rows = list(csv.DictReader((folder / "expected/xater.tsv").read_text().splitlines(), delimiter="\t"))
    outputs, references = (
        [(folder / row[side]).read_text("utf-8") for row in rows] for side in ("hypothesis", "reference")
    )
    score = partial(textgauge.score, outputs, references=references, metrics=["xater"], threads=1)
    (ours,) = race([lambda: score])
    # We start from the text. pyter3 is given the tokens, and is slow enough for one run to tell.
    pairs = [(xml_tokens(a).tokens, xml_tokens(b).tokens) for a, b in zip(outputs, references, strict=True)]
    started = time.perf_counter()
    rates = [100 * pyter.ter(*pair) for pair in pairs]
    theirs = time.perf_counter() - started
    for our_rate, rate in zip(score()["xater"].segments, rates, strict=True):
        agree("xater", our_rate, rate)
    yield speedup(f"xater, {len(rows)} pairs of documents", ours, "pyter3", theirs, 1000, None)


BENCHMARKS = {"xater": xater}
