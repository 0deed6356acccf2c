"""Measures `gauge` on judgments that it was not fitted on: python recipes/gauge_agreement.py DATA SET...

A set is wmt16, wmt16-en-ru, wmt19, webnlg or ted. The last three are sampled by input, with a fixed seed, as
large models are slow on a processor.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import textgauge
from textgauge.core.metric import Array
from textgauge.formats.ratings import read_judgments

METRICS = "gauge,bertscore,chrf++"


class Row(NamedTuple):
    input: str  # rows of one input are sampled and resampled together
    reference: str
    output: str
    human: float


def pearson(scores: Array, human: Array) -> float:
    return float(np.corrcoef(scores, human)[0, 1])


def pair_tau(scores: Array, _: Array) -> float:
    """WMT19's formula, for rows that are better and worse in turn. A tie counts against."""
    return float(2 * np.mean(scores[::2] > scores[1::2]) - 1)


class Study(NamedTuple):
    name: str
    parts: Sequence[Sequence[Row]]  # the figure is the mean over these
    language: str = "en"
    statistic: Callable[[Array, Array], float] = pearson


def sampled(rows: Sequence[Row], inputs: int) -> list[Row]:
    kept = set(np.random.default_rng(0).permutation(sorted({row.input for row in rows}))[:inputs])
    return [row for row in rows if row.input in kept]


def bench_rows(data: Path, name: str, dimension: str | None = None) -> list[Row]:
    """Against the first reference."""
    (dataset,) = textgauge.find_datasets([name], data=[data / "nlg", data / "wmt"])
    return [
        Row(
            str(example.source),
            example.references[0],
            example.hypothesis,
            example.scores[dimension or next(iter(example.scores))],
        )
        for example in dataset.load()
    ]


def ted_rows(data: Path) -> list[Row]:
    judged = read_judgments([str(data / "wmt/wmt21-mqm/mqm_ted_ende.tsv.xz")], warn=print)
    references = {key.segment: text.output for key, text in judged.texts.items() if key.system == "ref"}
    (dimension,) = judged.main_dimensions or judged.scales
    sign = 1 if judged.scales[dimension].higher_is_better else -1
    return [
        Row(
            str(judgment.key.segment),
            references[judgment.key.segment],
            judged.texts[judgment.key].output,
            sign * judgment.value,
        )
        for judgment in judged.values
        if judgment.dimension == dimension and judgment.key.system != "ref"
    ]


def studies(data: Path, name: str) -> Iterator[Study]:
    if name == "wmt16":
        pairs = {f"{code}-en": bench_rows(data, f"wmt16-{code}-en") for code in "cs de fi ro ru tr".split()}
        yield from (Study(f"WMT16 {pair}", [rows]) for pair, rows in pairs.items())
        yield Study("WMT16, mean", list(pairs.values()))
    elif name == "wmt16-en-ru":
        yield Study("WMT16 en-ru", [bench_rows(data, name)], "ru")
    elif name == "wmt19":
        parts = [sampled(bench_rows(data, f"wmt19-{code}-en"), 25) for code in ("gu", "kk", "lt")]
        yield Study("WMT19, mean", parts, statistic=pair_tau)
    elif name == "webnlg":
        for dimension in ("semantics", "fluency"):
            yield Study(f"WebNLG {dimension}", [sampled(bench_rows(data, name, dimension), 40)])
    elif name == "ted":
        yield Study("TED MQM en-de", [sampled(ted_rows(data), 200)], "de")
    else:
        sys.exit(__doc__)


def agreement(study: Study, rows: Sequence[Row], seed: int) -> Array:
    """A column for each metric. The first row is on the data, and the others on resamples of its inputs."""
    results = textgauge.score(
        [row.output for row in rows],
        references=[row.reference for row in rows],
        metrics=METRICS,
        language=study.language,
    )
    scores = np.array([result.segments for result in results.values()])
    human = np.array([row.human for row in rows])
    inputs = np.unique([row.input for row in rows], return_inverse=True)[1]
    groups = [np.flatnonzero(inputs == number) for number in range(inputs.max() + 1)]
    draws = np.random.default_rng(seed).integers(len(groups), size=(1000, len(groups)))
    samples = [np.arange(len(rows)), *(np.concatenate([groups[index] for index in draw]) for draw in draws)]
    return np.array(
        [[study.statistic(by_metric[sample], human[sample]) for by_metric in scores] for sample in samples]
    )


def main(data: Path, names: Sequence[str]) -> None:
    print("set", "rows", *METRICS.split(","), "gauge - bertscore, 95%", sep=" | ")
    for study in (study for name in names for study in studies(data, name)):
        table = np.mean([agreement(study, rows, seed) for seed, rows in enumerate(study.parts)], axis=0)
        low, high = np.quantile(table[1:, 0] - table[1:, 1], [0.025, 0.975])
        figures = (f"{value:.3f}" for value in table[0])
        print(
            study.name,
            sum(map(len, study.parts)),
            *figures,
            f"{low:.3f} to {high:.3f}",
            sep=" | ",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
