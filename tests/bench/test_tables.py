"""The processed files here are made up, in the layout and under the names that BEAMetrics writes."""

import json
from pathlib import Path

import pytest
from lxml import html
from scipy.stats import kendalltau, pearsonr

HUMAN = [1.0, 2.0, 3.0, 5.0]
FIRST, ALL, FALLING = [0.1, 0.3, 0.2, 0.4], [0.1, 0.2, 0.4, 0.3], [9, 7, 8, 1]
STRICT, LENIENT = [0, 0, 0, 1], [0, 1, 1, 1]


def processed(human, blocks, keys=None):
    size = len(next(iter(human.values())))
    return json.dumps(
        {
            str(key): {
                "source": None,
                "hypothesis": "text",
                "references": ["text"],
                "doc_id": index,
                **{name: values[index] for name, values in human.items()},
                **{
                    block: {name: values[index] for name, values in by_metric.items()}
                    for block, by_metric in blocks.items()
                },
            }
            for index, key in enumerate(keys or range(size))
        }
    )


@pytest.fixture
def theirs(write):
    free = {"length": FALLING, "perplexity": FALLING, "nubia_score": FIRST}
    write(
        "data/processed/processed.data2text.webnlg",
        processed(
            {"semantics": HUMAN, "fluency": HUMAN[::-1], "grammar": HUMAN},
            {"ref_1": {"rouge1": FIRST, **free}, "ref_3": {"rouge1": ALL, **free}},
        ),
    )
    write(
        "data/processed/processed.open_qa.neurips2020",
        processed(
            {"consistency": LENIENT, "plausibility": STRICT}, {"ref_1": {"rouge1": FIRST, "length": HUMAN}}
        ),
    )
    # The metric is right, wrong, right and tied.
    scores = {"ref_1": {"rouge1": [2, 1, 1, 2, 5, 3, 4, 4]}}
    write("data/processed/processed.captioning.pascal50s", processed({"score": [1, 0] * 4}, scores))
    keys = [f"{pair}.{side}" for pair in range(4) for side in ("better", "worse")]
    write("data/processed/processed.wmt2019.kk-en", processed({"DaRR": [1, 0] * 4}, scores, keys))
    write(
        "data/processed/processed.wmt2019.de-en",
        processed({"DaRR": [1, 0] * 4}, {"ref_1": {"rouge1": [2, 1] * 4}}, keys),
    )
    write("data/processed/.gitkeep")
    return "data"


def cells(rows, table="correctness", coefficient="pearson"):
    return {
        (row["block"], row["metric"], row["dataset"]): row["value"]
        for row in rows
        if (row["table"], row["coefficient"]) == (table, coefficient)
    }


def r(first, second):
    return pytest.approx(pearsonr(first, second)[0])


def test_the_originals_files_give_the_tables_without_its_faults(theirs, results):
    rows = results("bench", "tables", theirs)
    table = cells(rows)
    assert table["all", "ROUGE-1", "webnlg"] == r(HUMAN, ALL)
    assert table["first", "ROUGE-1", "webnlg"] == r(HUMAN, FIRST)
    assert table["first", "ROUGE-1", "efficientqa"] == r(STRICT, FIRST)
    assert table["first", "ROUGE-1", "pascal50s"] == 2 * 2.5 / 4 - 1
    assert table["first", "ROUGE-1", "wmt19"] == ((2 - 2) / 4 + 1) / 2
    assert table["none", "Perplexity", "webnlg"] == r(HUMAN, [-value for value in FALLING])
    assert table["none", "Length", "pascal50s"] is None
    lengths = pearsonr(HUMAN, FALLING)[0], pearsonr(STRICT, HUMAN)[0]
    assert table["none", "Length", "average"] == pytest.approx((-lengths[0] + lengths[1]) / 2)
    assert ("first", "Nubia", "webnlg") in table
    assert ("all", "Nubia", "webnlg") not in table
    assert cells(rows, "other", "kendall")["all", "ROUGE-1", "webnlg"] == pytest.approx(
        kendalltau(HUMAN[::-1], ALL)[0]
    )
    assert {row["dimension"] for row in rows if row["table"] == "further"} == {"grammar"}


def test_original_repeats_the_faults_of_the_papers_tables(theirs, results):
    table = cells(results("bench", "tables", theirs, "--original"))
    assert table["first", "ROUGE-1", "efficientqa"] == r(LENIENT, FIRST)
    assert table["first", "ROUGE-1", "pascal50s"] == pytest.approx(2 * 3 / 4 - 1)
    pooled = pearsonr([1, 0] * 4, [2, 1, 1, 2, 5, 3, 4, 4])[0]
    assert table["first", "ROUGE-1", "wmt19"] == pytest.approx((pooled + 1) / 2)
    assert table["none", "Length", "average"] == pytest.approx(
        (pearsonr(HUMAN, FALLING)[0] + pearsonr(LENIENT, HUMAN)[0]) / 4
    )
    assert table["all", "Nubia", "webnlg"] == r(HUMAN, FIRST)


def test_each_form_has_the_figures_and_keeps_names_as_text(theirs, run, write):
    write("data/processed/mine.json", processed({"<b>a_b</b>": HUMAN}, {"ref_1": {"<script>": FIRST}}))
    figure = f"{100 * pearsonr(HUMAN, ALL)[0]:.1f}"
    text = run("bench", "tables", theirs, "--html", "tables.html")
    assert figure in text.stdout
    assert "2 of the paper's 7" in text.stderr
    assert r"\textless{}b\textgreater{}a\_b" in run("bench", "tables", theirs, "-f", "latex").stdout
    assert r"\<script\>" in run("bench", "tables", theirs, "-f", "markdown").stdout
    page = html.parse("tables.html")
    assert not page.xpath("//script | //b")
    assert "background" in page.xpath(f"//td[.='{figure}']/@style")[0]


def test_our_own_run_gives_the_same_figure_in_the_tables(write, results):
    outputs = ["a b c d", "a b c x", "a x y z", "a b y z"]
    lines = [
        json.dumps({"hypothesis": text, "references": ["a b c d"], "good": good})
        for text, good in zip(outputs, HUMAN, strict=True)
    ]
    results("bench", "run", write("mine.jsonl", *lines), "-m", "rouge1,wer", "-o", "out")
    table = cells(results("bench", "tables", "out"), "further")
    assert table["all", "ROUGE-1", "mine"] == r(HUMAN, [4, 3, 1, 2])
    assert table["all", "wer", "mine"] == r(HUMAN, [0, -1, -3, -2])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", processed({"good": [1, "2,5"]}, {"ref_1": {"m": [1, 2]}}), "example '1': good is '2,5'"),
        ("a.json", processed({"good": [1, 2]}, {"ref_1": {"m": [1, "x"]}}), "example '1': m is 'x'"),
        ("a.json", '{"a": {"ref_1": {"m": 1}}, "b": {"ref_1": {}}}', "example 'b' lacks ref_1.m"),
        ("a.json", '{"a": {"ref_1": {"m": 1}}, "a": {}}', "'a' occurs twice"),
        ("a.json", '{"a": {"good": 1}}', "no metric's scores"),
        ("a.json", '{"a": ', "not JSON"),
        (
            "processed.captioning.pascal50s",
            processed({"score": [1, 0] * 2}, {"ref_1": {"m": HUMAN}}, [0, 1, 10, 2]),
            "'10' is not followed",
        ),
    ],
)
def test_a_malformed_file_is_named_with_its_key(write, run, name, content, cause):
    write(f"processed/{name}", content)
    message = run("bench", "tables", ".", status=2).stderr
    assert name in message
    assert cause in message


def test_the_page_does_not_replace_an_input(theirs, run):
    path = Path("data/processed/processed.data2text.webnlg")
    run("bench", "tables", theirs, "--html", path, status=2)
    assert json.loads(path.read_text())


def test_a_metric_without_references_is_not_punished_for_its_ties(write, results):
    keys = [f"{pair}.{side}" for pair in range(4) for side in ("better", "worse")]
    scores = {"ref_1": {"repetition_3": [0, 1, 0, 0, 0, 0, 0, 0]}}
    write("processed/processed.wmt2019.kk-en", processed({"DaRR": [1, 0] * 4}, scores, keys))
    assert cells(results("bench", "tables", "."))["none", "Repet-3", "wmt19"] == (1 - 0) / 4
