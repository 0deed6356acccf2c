"""Language pairs that share a source are not pooled."""

import pytest

from textgauge import Database, import_judgments

HEADER = "system,segment,source,output,score,language_pair,scale"
CORPUS = ["-s", "source.txt", "output.txt"]


@pytest.fixture
def shared(write):
    rows = ["S,1,hello,hallo,10,en-de", "S,1,hello,salut,0,en-fr"]
    rows += ["T,1,hello,hi,8,en-de", "T,1,hello,hi,2,en-fr", "U,1,hello,hi,5,"]
    import_judgments("lp.db", files=write("lp.csv", HEADER, *(f"{row},evaltrans" for row in rows)))
    write("source.txt", "hello")
    write("output.txt", "moin")
    return "lp.db"


def scores(database, pair):
    return {each.text: each.score for each in next(database.entries(language_pair=pair)).targets}


def test_entries_hold_the_judgments_of_one_pair_and_of_none(shared, write):
    with Database(shared) as database:
        database.add_pairs([("hello", "new")])
        for spelling in ("en-de", "eng-deu", "de"):
            assert scores(database, spelling) == {"hallo": 10, "hi": (8 + 5) / 2, "new": None}
        assert scores(database, "en-fr") == {"salut": 0, "hi": (2 + 5) / 2, "new": None}
        import_judgments(shared, files=write("cs.csv", HEADER, "S,1,hello,ahoj,9,en-cs,evaltrans"))
        database.set_score("hello", "salut", 4)
        assert scores(database, "de") == {"hallo": 10, "salut": 4, "hi": 6.5, "new": None}


def test_the_metrics_use_the_language_of_the_run_and_sign_with_it(shared, results):
    arguments = ["score", "output.txt", "-s", "source.txt", "-m"]
    (row,) = results(*arguments, "esser:db=lp.db", "-l", "en-de")
    assert row["score"] == 100 - 10 * (10 + 6.5) / 2
    assert "language=de" in row["signature"]
    assert results(*arguments, row["signature"])[0]["score"] == row["score"]


def test_the_commands_measure_one_pair(shared, results, run):
    for command in ("evaluate", "extrapolate"):
        found = {
            row["metric"]: row["score"] for row in results("db", command, shared, *CORPUS, "-l", "en-fr")
        }
        assert found["esser"] == 100 - 10 * (0 + 3.5) / 2
    assert "35.00" in run("db", "check", shared, "-l", "en-de").stdout  # 10 against 6.5
    assert "salut" not in run("db", "compare", shared, 0, 0, "-l", "en-de").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["db", "evaluate", "lp.db", *CORPUS],
        ["db", "extrapolate", "lp.db", *CORPUS],
        ["db", "check", "lp.db"],
        ["db", "train", "lp.db", "-o", "costs.tsv"],
        ["db", "compare", "lp.db", 0, 0],
        ["score", *CORPUS, "-m", "mwer:db=lp.db"],
    ],
)
def test_a_shared_source_needs_a_language(shared, run, arguments):
    assert "-l en-de" in run(*arguments, status=2).stderr


def test_pairs_with_sources_of_their_own_need_none_unless_the_target_is_ambiguous(write, run):
    rows = ["S,1,hello,oi,10,en-pt_BR,evaltrans", "S,1,hallo,hello,10,de-en,evaltrans"]
    import_judgments("two.db", files=write("two.csv", HEADER, *rows))
    arguments = ["score", write("output.txt", "oi"), "-s", write("source.txt", "hello"), "-m"]
    run(*arguments, "esser:db=two.db")
    assert "only for de-en" in run("db", "check", "two.db", "-l", "en-ja", status=2).stderr
    import_judgments("two.db", files=write("more.csv", HEADER, "S,1,hello,oi,2,en-pt,evaltrans"))
    assert "whole pair" in run(*arguments, "esser:db=two.db", "-l", "en-pt", status=2).stderr
    assert "80.0" in run(*arguments, "esser:db=two.db:language=en-pt").stdout
