"""Runs on the real data, against the figures that data/nlg/SOURCES.md computes or quotes."""

import json

import numpy as np
import pytest
import scipy.stats
from rouge_score.rouge_scorer import RougeScorer

import textgauge
from textgauge.bench.agreement import correlate_examples
from textgauge.bench.catalogue import find_datasets

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

COLUMNS = ("rouge1", "rouge2", "rougel", "bleu")
SETS = (
    "asset webnlg2017 flickr8k pascal50s multi_summeval realsumm efficientqa summeval-12 summeval-16 "
    "wmt19-gu-en wmt19-kk-en wmt19-lt-en"
)


@pytest.fixture
def bench(data, results):
    def bench(name, metrics, *options):
        common = ("--data", data / "nlg", "--no-cache", "--resamples", 0)
        rows = results("bench", "run", name, "-m", metrics, *common, *options)
        return {(r["metric"], r["references"], r["dimension"], r["statistic"]): r for r in rows}

    return bench


@pytest.fixture
def load(data):
    return lambda name, **options: find_datasets([name], data=[data / "nlg"])[0].load(**options)


@pytest.mark.parametrize("name", SETS.split())
def test_the_pooled_correlations_round_to_the_reference_table(data, bench, load, name):
    lines = (data / "nlg/SOURCES.md").read_text().splitlines()
    table = [line.strip("| ").split(" | ") for line in lines if line.startswith(f"| {name} | ")]
    assert table
    # The table divides ASSET's ratings by the variance, and gives Pascal's ties to the first caption.
    options = ["--original"] if name in ("asset", "pascal50s") else []
    bleu = "bleu:tokenize=13a:name=bleu" if name == "multi_summeval" else "bleu"
    rouges = (f"{rouge}:tokenize=ascii:name={rouge}" for rouge in COLUMNS[:3])
    rows = bench(name, ",".join([*rouges, bleu]), *options)
    for _, examples, references, dimension, *cells in table:
        for metric, cell in zip(COLUMNS, cells, strict=False):
            for statistic, expected in zip(("pearson", "kendall"), cell.split(" / "), strict=True):
                row = rows[metric, int(references), dimension, statistic]
                assert row["n"] == int(examples)
                value = row["value"]
                if not rounds_to(value, expected) and statistic == "kendall" and references == "1":
                    value = kendall_of_fractions(load(name, original=bool(options)), metric, dimension, value)
                assert rounds_to(value, expected), row


def rounds_to(value, printed):
    return abs(100 * value - float(printed)) <= 0.05 + 1e-9


def kendall_of_fractions(examples, metric, dimension, ours):
    """Equal F-scores can differ in their last bit, and as percentages some become ties again.

    Shows that this is the whole difference, and gives the value for rouge-score's scale.
    """
    name = metric.replace("rougel", "rougeL")
    scorer, human = RougeScorer([name]), [example.scores[dimension] for example in examples]
    scores = np.array(
        [scorer.score(example.references[0], example.hypothesis)[name].fmeasure for example in examples]
    )
    assert ours == pytest.approx(scipy.stats.kendalltau(human, 100 * scores).statistic, abs=1e-12)
    return correlate_examples(human, scores, statistics=["kendall"])[0].value


def test_wmt19_gives_the_published_pair_formula(bench):
    rows = bench("wmt19-kk-en", "chrf,bleu")
    taus = [rows[metric, 1, "DaRR", "tau-wmt12"]["value"] for metric in ("chrf", "bleu")]
    assert taus == pytest.approx([0.322985, 0.278577], abs=5e-7)


def test_summeval_by_article_and_by_system(bench):
    def figures(*options):
        rows = bench("summeval", "rouge2:stem=true:tokenize=ascii:name=r", "--statistic", "kendall", *options)
        dimensions = ("coherence", "consistency", "fluency", "relevance")
        return [rows["r", 11, dimension, "kendall"]["value"] for dimension in dimensions]

    assert figures("--group", "input") == pytest.approx([0.139, 0.155, 0.128, 0.219], abs=5e-4)
    assert figures("--level", "system") == pytest.approx([0.2333, 0.6, 0.4937, 0.4333], abs=5e-5)


def test_realsumm_by_article(bench, load):
    assert np.mean([example.scores["litepyramid_recall"] for example in load("realsumm")]) == pytest.approx(
        0.461623, abs=5e-7
    )
    metrics = ",".join(f"rouge{n}:measure=recall:stem=true:tokenize=ascii:name={n}" for n in (1, 2))
    rows = bench("realsumm", metrics, "--group", "input", "--statistic", "spearman,kendall")
    correlations = [row["value"] for row in rows.values()]
    assert correlations == pytest.approx([0.4990, 0.4093, 0.4248, 0.3555], abs=5e-5)  # with rouge-score
    assert correlations == pytest.approx([0.497526, 0.407974, 0.4233, 0.353119], abs=2.5e-3)  # as published


def test_french_summaries_give_the_published_correlations(bench, tmp_path):
    stemmed = (f"rouge{n}:stem=true:tokenize=ascii:name=rouge{n}" for n in (1, 2))
    bench("multi-summeval", ",".join(["bleu:lowercase=true:name=bleu", *stemmed]), "-o", tmp_path)
    examples = json.loads((tmp_path / "processed/multi-summeval.json").read_text()).values()
    french = [example for example in examples if example["language"] == "fr"]

    def pearsons(examples, metric):
        scores = [example["ref_1"][metric] for example in examples]
        return [
            correlate_examples([e[name] for e in examples], scores)[0].value for name in ("focus", "coverage")
        ]

    assert pearsons(french, "bleu") == pytest.approx([0.6442807615, 0.5858284162], abs=1e-9)
    generator = [example for example in french if example["system"] == "PG"]
    assert pearsons(generator, "bleu") == pytest.approx([0.6028866991, 0.6297076417], abs=1e-9)
    assert pearsons(french, "rouge1") == pytest.approx([0.687473, 0.661648], abs=5e-7)
    assert pearsons(french, "rouge2") == pytest.approx([0.679920, 0.672809], abs=5e-7)


def test_flickr8k_gives_the_published_kendalls_with_each_rating_as_a_point(load):
    points = [(example, rating) for example in load("flickr8k") for rating in example.extra["ratings"]]
    assert len(points) == 16_992
    scores = textgauge.score(
        [example.hypothesis for example, _ in points],
        references=[example.references for example, _ in points],
        metrics=["cider"],
    )["cider"].segments
    rows = correlate_examples([rating for _, rating in points], scores, statistics=["kendall", "kendall-c"])
    assert [100 * row.value for row in rows] == pytest.approx([43.602, 43.891], abs=5e-4)


def test_pascal_gives_ciders_accuracy(bench):
    assert 100 * bench("pascal50s", "cider")["cider", 5, "score", "accuracy"]["value"] == pytest.approx(
        79.88, abs=0.005
    )
