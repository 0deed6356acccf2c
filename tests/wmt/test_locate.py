import gzip
from pathlib import Path

import pytest

HUMAN = "DA.human.de-en"
LOCATE = ["wmt", "locate", "p", "--human", HUMAN, "-o", "keyed.tsv"]


@pytest.fixture
def sample(write):
    """Both systems say 'yes' for two sources, and 'a ferry' is also the other test set's."""
    write("p/newstest2016-deen-src.de", "eine Fähre", "ja", "doch")
    write("p/newstest2016.one.1.de-en", "a ferry", "yes", "yes")
    write("p/newstest2016.two.2.de-en", "a boat", "yes", "yes")
    write("p/ittest2016-deen-src.de", "eine Fähre")
    write("p/ittest2016.one.1.de-en", "a ferry")
    write("DA.source.de-en", "eine Fähre", "doch", "doch", "eine  Fa\u0308hre ")
    write("DA.mt-system.de-en", "a boat", "yes", "yes", "a ferry")
    write(HUMAN, "0.5", "-1.0", "-2.0", "1.5")


def table():
    return [line.split("\t") for line in Path("keyed.tsv").read_text().splitlines()[1:]]


def test_each_judgment_gets_a_key_of_its_own_by_source_and_output(sample, results):
    (row,) = results(*LOCATE)
    assert row == {"file": HUMAN, "language_pair": "de-en", "judged": 4, "found": 4, "shared": 2}
    assert table() == [
        ["newstest2016", "de-en", "two.2", "1", "0.5"],
        ["newstest2016", "de-en", "one.1", "3", "-1.0"],
        ["newstest2016", "de-en", "two.2", "3", "-2.0"],
        ["newstest2016", "de-en", "one.1", "1", "1.5"],
    ]


def test_a_translation_that_the_package_lacks_is_named_and_a_missing_score_keeps_its_place(
    sample, write, run
):
    write("DA.mt-system.de-en", "a raft", "yes", "yes", "a ferry")
    write(HUMAN, "0.5", "NaN", "-2.0", "1.5")
    assert "left out 1 of 3 judgments (line 1)" in run(*LOCATE).stderr
    assert [row[3:] for row in table()] == [["3", "-2.0"], ["1", "1.5"]]


def test_the_three_files_may_be_compressed(sample, write, run):
    for path in list(Path().glob("DA.*")):
        write(f"{path}.gz", gzip.compress(path.read_bytes()))
        path.unlink()
    run("wmt", "locate", "p", "--human", f"{HUMAN}.gz", "-o", "keyed.tsv")
    assert len(table()) == 4


@pytest.mark.parametrize(
    ("file", "lines", "message"),
    [
        ("DA.source.de-en", None, "DA.source.de-en: no such file"),
        ("DA.mt-system.de-en", ["a boat"], f"1 line, but {HUMAN} has 4"),
        ("DA.mt-system.de-en", "wxyz", "none of the judged translations"),
        (HUMAN, ["system,segment,score", "one,1,2"], "not one score on each line"),
    ],
)
def test_files_that_do_not_fit_are_refused(sample, write, run, file, lines, message):
    write(file, *lines) if lines else Path(file).unlink()
    assert message in run(*LOCATE, status=2).stderr
    assert not Path("keyed.tsv").exists()


@pytest.mark.parametrize("output", [HUMAN, "DA.source.de-en", "p/newstest2016.two.2.de-en"])
def test_no_input_is_overwritten(sample, run, output):
    before = Path(output).read_bytes()
    run(*LOCATE[:-1], output, status=2)
    assert Path(output).read_bytes() == before


def test_a_submission_gets_the_correlations_of_the_sampled_texts(data, write, run, results):
    """The figures are sacreBLEU's chrF on the released texts themselves, with SciPy's Pearson."""
    package, released = data / "wmt/wmt16-news", data / "wmt/wmt16-daseg"
    humans = [f"--human={released}/DAseg.newstest2016.human.{pair}" for pair in ("cs-en", "de-en")]
    run("wmt", "score", package, "-m", "chrf", "--track", "DAsegNews", "-o", "out")
    run("wmt", "locate", package, *humans, "-o", "keyed.tsv")
    rows = results("meta", "out/chrf.seg.score.gz", "--human", "keyed.tsv", "--preset", "wmt16")
    assert [(row["language_pair"], row["n"], round(row["value"], 4)) for row in rows] == [
        ("cs-en", 560, 0.6575),
        ("de-en", 560, 0.4693),
    ]
