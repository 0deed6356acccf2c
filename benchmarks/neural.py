"""BERTScore on the processor, against the bert-score package."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

import numpy as np

import textgauge
from benchmarks.harness import BIN, DATA, Figure, agree, duration, race, seconds_and_megabytes, speedup
from textgauge.formats.corpus import read_corpus

MODEL = "bert-base-multilingual-cased"
# The peer pads less when it has more texts to sort, so fewer segments would flatter us.
SEGMENTS = 384
SYSTEMS = 5
LAYER = 4  # The usual 9 would take twice as long on both sides.
_ON_THE_PROCESSOR = {"TEXTGAUGE_DEVICE": "cpu", "TEXTGAUGE_NEURAL_CACHE": "1"}


def load(systems: int) -> tuple[dict[str, list[str]], list[str]]:
    """The first systems of WMT16 de-en, and their reference."""
    news = DATA / "wmt/wmt16-news/sgm"
    files = sorted(map(str, (news / "system-outputs/de-en").iterdir()))[:systems]
    parts = list(read_corpus(files, [str(news / "references/newstest2016-deen-ref.en.sgm.xz")], warn=print))
    outputs = {name: [text for part in parts for text in part.outputs[name]] for name in parts[0].outputs}
    return outputs, [str(text) for part in parts for text in part.references or ()]


def _ours(metric: str, outputs: dict[str, list[str]], references: list[str]) -> list[float]:
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, _ON_THE_PROCESSOR, TEXTGAUGE_CACHE=empty),
    ):
        results = textgauge.score_systems(outputs, references=references, metrics=[metric], language="en")
    return [
        score for by_metric in results.values() for result in by_metric.values() for score in result.segments
    ]


def bertscore(
    model: str = MODEL, layer: int = LAYER, segments: int = SEGMENTS, systems: int = SYSTEMS
) -> Iterator[Figure]:
    from bert_score import BERTScorer

    outputs, references = load(systems)
    outputs, references = {name: texts[:segments] for name, texts in outputs.items()}, references[:segments]
    scorer = BERTScorer(model_type=model, num_layers=layer, device="cpu")
    exact = f"bertscore:model={model}:layer={layer}"
    fast = f"{exact}:precision=int8"
    for metric in (exact, fast):  # Loading the model is timed on neither side.
        _ours(metric, {"first": ["Warm."]}, ["Warm up."])
    scorer.score(["Warm."], ["Warm up."])
    together = [text for texts in outputs.values() for text in texts]
    calls: dict[str, Callable[[], list[float]]] = {
        "exact": partial(_ours, exact, outputs, references),
        "apart": lambda: [
            f
            for system_outputs in outputs.values()
            for f in scorer.score(system_outputs, references)[2].tolist()
        ],
        "int8": partial(_ours, fast, outputs, references),
        "together": lambda: scorer.score(together, references * systems)[2].tolist(),
    }
    scores: dict[str, np.ndarray] = {}

    def contender(name: str) -> Callable[[], object]:
        return lambda: scores.update({name: np.array(calls[name]())})

    times = dict(zip(calls, race([partial(contender, name) for name in calls], rounds=1), strict=True))
    deviation = {name: float(np.abs(values - scores["apart"]).max()) for name, values in scores.items()}
    work = f"BERTScore, {model} at layer {layer}, {systems} systems of {segments} segments"
    agree(work, deviation["exact"], 0, 1e-4)
    yield speedup(work, times["exact"], "bert-score", times["apart"], 1.5, None)
    label = "the same, with all systems in one call of the peer"
    yield speedup(label, times["exact"], "bert-score", times["together"], None, None)
    label = f"`precision=int8`, a call for each system; segments differ by up to {deviation['int8']:.4f}"
    yield speedup(label, times["int8"], "bert-score", times["apart"], 1.5, 4)


def bertscore_memory(segments: int = 100_000) -> Iterator[Figure]:
    """At layer 0, to save hours. Only one layer's embeddings are kept, so depth adds just its weights."""
    outputs, references = load(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in (("output", *outputs.values()), ("reference", references)):
            lines = (
                f"{index} {text}\n" for index, text in enumerate(islice(cycle(texts), segments))
            )  # all differ
            Path(folder, name).write_text("".join(lines), "utf-8")
        command = [BIN / "textgauge", "score", Path(folder, "output"), "-r", Path(folder, "reference")]
        with mock.patch.dict(os.environ, _ON_THE_PROCESSOR, TEXTGAUGE_CACHE=str(Path(folder, "cache"))):
            seconds, peak = seconds_and_megabytes([*command, "-m", f"bertscore:model={MODEL}:layer=0"])
    work = f"BERTScore, memory for {segments:,} distinct segments, {MODEL} at layer 0"
    yield Figure(work, duration(seconds), "", peak, " MB", 4000, lower_is_better=True)


BENCHMARKS = {"bertscore": bertscore, "bertscore-memory": bertscore_memory}
