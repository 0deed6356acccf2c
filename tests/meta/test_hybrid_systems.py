import csv
import random
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from oracles import close
from scipy.stats import pearsonr

from textgauge.stats.hybrids import draw_hybrids

SYSTEMS, SIZE = ["a.11", "b.12", "c.13"], 25


def drawn(count, **options):
    return np.concatenate(list(draw_hybrids(count, **{"systems": 4, "segments": 700, "seed": 0} | options)))


def test_a_hybrid_takes_about_half_from_each_of_two_systems_drawn_evenly():
    choices = drawn(6000)
    parents = Counter(tuple(np.unique(hybrid)) for hybrid in choices)
    assert sorted(parents) == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    assert all(880 < count < 1120 for count in parents.values())  # 1,000, within four standard deviations
    assert all(0.4 < np.mean(hybrid == hybrid[0]) < 0.6 for hybrid in choices[:100])
    assert np.array_equal(drawn(10), choices[:10])
    assert not np.array_equal(drawn(10, seed=1), choices[:10])


@pytest.fixture
def package(write):
    """Every line names its system, so a hybrid shows where it came from."""
    rng = random.Random(0)

    def sentences(prefix):
        return [
            f"{prefix} " + " ".join(rng.choices("the ferry leaves at noon".split(), k=rng.randint(4, 9)))
            for _ in range(SIZE)
        ]

    write("package/newstest2016-deen-ref.en", *sentences("ref"))
    for system in SYSTEMS:
        write(f"package/newstest2016.{system}.de-en", *sentences(system))
    human = {
        (system, line): rng.randint(0, 100)
        for system in SYSTEMS
        for line in range(1, SIZE + 1)
        if rng.random() < 0.7
    }
    write(
        "human.csv",
        "system,segment,score",
        *(f"{system},{line},{value}" for (system, line), value in human.items()),
    )
    return human


def test_written_hybrids_and_those_drawn_from_statistics_give_the_same_correlation(package, run, results):
    run("wmt", "hybrids", "package", "-n", 30, "--human", "human.csv", "--seed", 3, "-o", "hybrids")
    written = {
        row["system"]: float(row["score"])
        for row in csv.DictReader(Path("hybrids/human.tsv").read_text().splitlines(), delimiter="\t")
    }
    references = [Path("package/newstest2016-deen-ref.en").read_text().splitlines()]
    human, bleu, ter = [], [], []
    for path in Path("hybrids").glob("H?/*"):
        texts = path.read_text().splitlines()
        sources = [(text.split()[0], line) for line, text in enumerate(texts, 1)]
        human.append(fmean(package[key] for key in sources if key in package))
        assert written[path.name.removeprefix("newstest2016.").removesuffix(".de-en")] == close(human[-1])
        bleu.append(sacrebleu.corpus_bleu(texts, references).score)
        ter.append(-sacrebleu.corpus_ter(texts, references).score)
    expected = close([pearsonr(human, scores).statistic for scores in (bleu, ter)])
    assert len(human) == 30

    run("wmt", "score", "hybrids", "-m", "bleu,ter", "-o", "out")
    rows = results(
        "meta",
        "out/bleu.sys.score.gz",
        "out/ter.sys.score.gz",
        "--human",
        "hybrids/human.tsv",
        "--preset",
        "wmt16",
    )
    assert [row["value"] for row in rows] == expected

    outputs = sorted(Path("package").glob("*.de-en"))
    run(
        "score",
        *outputs,
        "-r",
        "package/newstest2016-deen-ref.en",
        "-m",
        "bleu,ter",
        "--statistics",
        "one.npz",
    )
    run("wmt", "score", "package", "-m", "bleu,ter", "-o", "real", "--statistics", "two.npz")
    for file in ("one.npz", "two.npz"):
        rows = results(
            "meta", file, "--human", "human.csv", "--hybrids", 30, "--seed", 3, "--preset", "wmt16"
        )
        assert [row["value"] for row in rows] == expected
        assert rows[0]["n"] == 30


def test_hybrids_are_not_mixed_into_a_folder_or_left_half_written(package, write, run):
    assert (
        "not an empty folder" in run("wmt", "hybrids", "package", "-n", 3, "-o", "package", status=2).stderr
    )
    assert "from 1 to" in run("wmt", "hybrids", "package", "-n", 0, "-o", "new", status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["human.csv", "package"]


def test_a_statistics_file_runs_no_code_that_it_names(package, write, run, results):
    write("mean.py", "def size(output): return len(output)")
    write(
        "own.py",
        "import textgauge",
        "class M(textgauge.Metric):",
        "  needs_references = False",
        "  def statistics(self, b): return [[1]] * len(b.outputs)",
        "  def score_sums(self, sums): return sums[:, 0]",
    )
    for name in ("mean", "own"):
        run(
            "score",
            *Path("package").glob("*.de-en"),
            "-m",
            f"custom:file={name}.py",
            "--statistics",
            f"{name}.npz",
        )
        Path(f"{name}.py").unlink()
    assert results("meta", "mean.npz", "--human", "human.csv", "--hybrids", 20)[0]["n"] == 20
    assert "formula of its own" in run("meta", "own.npz", "--human", "human.csv", status=2).stderr
    Path("cut.npz").write_bytes(Path("mean.npz").read_bytes().replace(b"rows0", b"rowsX"))
    assert "damaged" in run("meta", "cut.npz", "--human", "human.csv", status=2).stderr
