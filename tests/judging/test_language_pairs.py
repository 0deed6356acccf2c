"""Language pairs that share a source are not pooled."""

from pathlib import Path

import pytest

from textgauge import Database, InputError, create_campaign, import_judgments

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
    return {target.text: target.score for target in next(database.entries(language_pair=pair)).targets}


def test_entries_hold_the_judgments_of_one_pair_and_of_none(shared, write):
    with Database(shared) as database:
        database.add_pairs([("hello", "new")])
        for spelling in ("en-de", "eng-deu", "de"):
            assert scores(database, spelling) == {"hallo": 10, "hi": (8 + 5) / 2, "new": None}
        assert scores(database, "en-fr") == {"salut": 0, "hi": (2 + 5) / 2, "new": None}
        import_judgments(shared, files=write("cs.csv", HEADER, "S,1,hello,ahoj,9,en-cs,evaltrans"))
        database.set_score("hello", "salut", 4)
        assert scores(database, "de") == {"hallo": 10, "hi": 6.5, "new": None}
        assert scores(database, "fr")["salut"] == (0 + 4) / 2


def test_the_metrics_use_the_language_of_the_run_and_sign_with_it(shared, results):
    arguments = ["score", "output.txt", "-s", "source.txt", "-m"]
    (row,) = results(*arguments, "esser:db=lp.db:limit=none", "-l", "en-de")
    assert row["score"] == 100 - 10 * (10 + 6.5) / 2
    assert "language=de" in row["signature"]
    assert results(*arguments, row["signature"])[0]["score"] == row["score"]


def test_the_commands_measure_one_pair(shared, results, run):
    for command in ("evaluate", "extrapolate"):
        measured = {
            row["metric"]: row["score"]
            for row in results("db", command, shared, *CORPUS, "-l", "en-fr", "--limit", "none")
        }
        assert measured["esser"] == 100 - 10 * (0 + 3.5) / 2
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
@pytest.mark.slow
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


@pytest.fixture
def gift(write):
    """`Gift` is wrong in German, where it is poison, and right in Hinglish."""
    rows = ["S,1,gift,Gift,0,en-de", "S,1,gift,Gift,100,en-hi", "S,1,gift,cadeau,100,en-fr"]
    import_judgments("gift.db", files=write("gift.csv", HEADER, *(f"{row},da" for row in rows)))
    with Database("gift.db") as database:
        database.set_items(0, [(None, "present")])
        database.set_score("gift", "Geschenk", 10, language_pair="eng-deu")
        database.set_score("gift", "Geschenk", 1, language_pair="hi")
        database.set_verdicts("gift", "Gift", {0: "mean"}, language_pair="en-de")
        database.set_verdicts("gift", "Gift", {0: "ok"}, language_pair="en-hi")
        database.add_pairs([("gift", "don")], language_pair="en-fr")
    return "gift.db"


GIFT = {
    "en-de": {"Gift": (0, "mean"), "Geschenk": (10, None)},
    "en-hi": {"Gift": (10, "ok"), "Geschenk": (1, None)},
    "en-fr": {"cadeau": (10, None), "don": (None, None)},
}
GIFT_SCORES = {
    pair: {text: score for text, (score, _) in targets.items() if score is not None}
    for pair, targets in GIFT.items()
}


def held(path):
    with Database(path) as database:
        entries = {pair: database.entry(0, language_pair=pair) for pair in GIFT}
    return {
        pair: {target.text: (target.score, *target.verdicts) for target in entry.targets}
        for pair, entry in entries.items()
    }


def test_scores_verdicts_and_unjudged_targets_stay_in_their_pairs(gift):
    assert held(gift) == GIFT
    with Database(gift) as database:
        assert scores(database, None) == {"Gift": None, "cadeau": 10, "Geschenk": None, "don": None}
        assert (database.counts().judged_targets, database.counts().references) == (3, 3)


def test_a_list_has_a_row_for_each_pair_of_a_target(gift, results, run):
    def listed(*options):
        rows = results("db", "list", gift, "--source", 0, *options)
        return {(row["language_pair"], row["text"]): (row["score"], row["verdicts"]) for row in rows}

    expected = {
        (pair, text): (score, verdict or "?")
        for pair, targets in GIFT.items()
        for text, (score, verdict) in targets.items()
    }
    assert listed() == expected
    assert listed("-l", "fr") == {key: row for key, row in expected.items() if key[0] == "en-fr"}
    for options, counts in ((), (4, 3)), (("-l", "en-fr"), (2, 1)):
        assert [(row["targets"], row["judged"]) for row in results("db", "list", gift, *options)] == [counts]
    assert [row["value"] for row in results("db", "list", gift, "--history", "-l", "hi")] == [100, 1, "ok"]
    assert "only for en-de" in run("db", "list", gift, "-l", "en-ja", status=2).stderr


@pytest.mark.parametrize("name", ["x.xml", "x.db", "x.tsv"])
@pytest.mark.slow
def test_a_round_trip_keeps_the_pairs_and_changes_nothing_at_home(gift, name, run, results):
    run("db", "export", gift, name)
    run("db", "import", "new.db", name)
    if name == "x.tsv":
        with Database("new.db") as database:
            assert {pair: scores(database, pair) for pair in GIFT} == GIFT_SCORES
    else:
        assert held("new.db") == GIFT
    (changes,) = results("db", "import", gift, name)
    assert {name for name, count in changes.items() if count} == {"unchanged"}


def test_aachen_holds_one_pair(gift, run):
    assert "-l en-de" in run("db", "export", gift, "all.txt", status=2).stderr
    assert not Path("all.txt").exists()
    for pair in GIFT:
        assert f"name its pair, {pair}" in run("db", "export", gift, f"{pair}.txt", "-l", pair).stderr
        run("db", "import", "new.db", f"{pair}.txt", "-l", pair)
    with Database("new.db") as database:
        assert {pair: scores(database, pair) for pair in GIFT} == GIFT_SCORES | {
            "en-fr": {"cadeau": 10, "don": None}
        }


@pytest.mark.parametrize("name", ["x.xml", "x.csv"])
def test_one_pair_can_be_exported_or_imported_alone(gift, name, run):
    run("db", "export", gift, name, "-l", "en-hi")
    run("db", "import", "exported.db", name)
    run("db", "export", gift, name)
    run("db", "import", "imported.db", name, "-l", "en-hi")
    for path in ("exported.db", "imported.db"):
        with Database(path) as database:
            assert scores(database, None) == GIFT_SCORES["en-hi"]
    assert "only for en-de" in run("db", "import", "none.db", name, "-l", "en-ja", status=2).stderr


@pytest.mark.parametrize(
    "lines",
    [
        ["SOURCE gift", "TARGET 10 regalo"],
        ["SOURCE gift", "TARGET 3 Gift"],
        ["source,output,score,dimension", "gift,regalo,10,evaltrans"],
        ["system,segment,source,output,score,scale", "S,1,gift,regalo,100,da"],
    ],
)
def test_a_file_without_a_pair_is_refused_where_it_would_count_for_several(gift, lines, write, run):
    arguments = ["db", "import", gift, write("more.txt", *lines), "--on-conflict", "new"]
    assert "-l en-de" in run(*arguments, status=2).stderr
    run(*arguments, "-l", "en-es")
    assert held(gift) == GIFT


def test_a_score_without_a_pair_takes_that_of_its_target_or_is_refused(gift):
    with Database(gift) as database:
        for target in ("Gift", "regalo"):
            with pytest.raises(InputError, match="several language pairs"):
                database.set_score("gift", target, 10)
            with pytest.raises(InputError, match="several language pairs"):
                database.set_verdicts("gift", target, {0: "ok"})
        database.set_score("gift", "don", 10)
        database.set_verdicts("gift", "don", {0: "ok"})
    assert held(gift) == GIFT | {"en-fr": GIFT["en-fr"] | {"don": (10, "ok")}}


def test_a_judgment_gets_its_pair_later_without_counting_twice(write, run):
    german = write("de.txt", "SOURCE gift", "TARGET 10 Geschenk", "TARGET 4 Gabe", "TARGET 2 Gift")
    run("db", "import", "a.db", german)
    with Database("a.db") as database:
        database.set_score("gift", "Gabe", 4, language_pair="en-de")
        database.set_score("gift", "Gift", None, language_pair="en-de")
        assert scores(database, "de") == {"Geschenk": 10, "Gabe": 4, "Gift": None}
        run("db", "import", "a.db", german, "-l", "en-de")
        assert (scores(database, "fr"), database.counts().judgments) == ({}, 3)


def test_a_target_language_alone_is_the_same_pair_as_the_whole_name(write, run):
    with Database("a.db", create=True) as database:
        database.set_score("gift", "don", 6, language_pair="fr")
        database.set_score("gift", "don", 8, language_pair="en-fr")
        import_judgments(database, files=write("fr.csv", HEADER, "S,1,gift,don,40,en-fr,da"))
        assert scores(database, "en-fr") == scores(database, None) == {"don": (8 + 4) / 2}
    run("db", "export", "a.db", "fr.txt")
    assert Path("fr.txt").read_text() == "SOURCE gift\nTARGET 6 don\n"


def test_an_evaluated_corpus_is_stored_under_its_pair(gift, write, run):
    run("db", "evaluate", gift, "-s", write("source.txt", "gift"), write("out.txt", "regalo"), "-l", "en-es")
    with Database(gift) as database:
        database.set_score("gift", "regalo", 10)
        assert scores(database, "en-es") == {"regalo": 10}
    assert held(gift) == GIFT


@pytest.mark.parametrize(("language", "earlier"), [("en-de", 1), ("en-fr", 0), (None, 0)])
def test_a_campaign_finds_earlier_judgments_only_in_its_own_pair(gift, write, language, earlier):
    campaign = create_campaign(
        gift,
        name="next",
        source_file=write("source.txt", "gift"),
        outputs=[write("new.txt", "Geschenk")],
        protocol="evaltrans",
        judges=1,
        language=language,
        reuse=True,
    )
    assert campaign.reused + campaign.rejudged == earlier
