import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from textgauge.core.entries import Entry, Target, Verdict
from textgauge.core.errors import InputError
from textgauge.formats.ratings import read_judgments
from textgauge.judging.evaltrans import editing
from textgauge.store.database import Database, read_databases
from textgauge.store.merge import merge_entries, merge_judgments


@pytest.fixture(autouse=True)
def team(write):
    targets = (
        Target(0, "thank you", 8, (Verdict.OK, Verdict.MISSING)),
        Target(1, "thanks a lot", None),
        Target(2, "thank you very much", 10, (Verdict.OK, None)),
        Target(3, "tank", 0),
    )
    with Database("team.db", create=True) as database:
        merge_entries(database, [Entry(0, "vielen dank", ("thanks", "much"), targets)], resolve=pytest.fail)
        database.add_pairs([("guten morgen", "good morning"), ("ja", "yes"), ("nein", "no")])


@pytest.fixture
def listed(results):
    return lambda column, *options: [row[column] for row in results("db", "list", "team.db", *options)]


def test_info_counts_and_shows_the_scales(results, run):
    (info,) = results("db", "info", "team.db")
    counted = {"sources": 4, "targets": 7, "judged_targets": 3, "references": 1, "items": 2, "verdicts": 3}
    assert {name: info[name] for name in counted} == counted
    assert "from 0 to 10" in run("db", "info", "team.db").stdout


def test_sources_show_their_counts_and_targets_come_best_first(results, listed):
    first = results("db", "list", "team.db")[0]
    assert first == {"source": 0, "targets": 4, "judged": 3, "items": 2, "text": "vielen dank"}
    assert listed("score", "--source", 0) == [10, 8, 0, None]
    assert listed("verdicts", "--source", 0, "-n", 2) == ["ok ?"]


def test_numbers_and_files_accumulate_and_invert(write, listed):
    files = ("--in-file", write("a", b"\xef\xbb\xbfvielen  dank\r\nnew\r\n"), "--in-file", write("b", "ja"))
    assert listed("source", *files) == [0, 2]
    assert listed("source", *files, "-n", 3, "--invert") == [1]
    assert listed("source", "-n", "0, 2-") == [0, 2, 3]
    assert listed("source", "-n", "1-2") == [1, 2]
    assert listed("target", "--source", 0, "--in-file", write("c", "tank")) == [3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("list -n 9", "no source 9"),
        ("list -n 3-1", "no source 3-1"),
        ("list -n one", "no number or range"),
        ("list --source 99999999999999999999", "no source 9999"),
        ("list --invert", "something to invert"),
        ("delete --yes", "nothing is selected"),
        ("delete --source 0 --yes", "nothing is selected"),
        ("delete --in-file wrong.txt --invert --yes", "no line of wrong.txt is a source"),
        ("delete -n 0", "1 source, 4 targets, 3 judgments and 3 verdicts"),
        ("clear", "--yes"),
        ("items 0 --delete 0", "2 verdicts"),
        ("items 0 --edit 2 x", "no item 2"),
        ("items 0 --move 0 2", "cannot move to 2"),
        ("items 0 --delete 0 --edit 0 x", "both deleted and changed"),
        ("judge --source 0 --target 9 --score 1", "no target 9"),
        ("judge --source 0 --score 1", "--target-text"),
        ("judge --source 0 --target-text new --score 1 --verdict 2=ok", "no item 2"),
        ("judge --source 0 --target 0 --verdict 0=fine", "ok, miss, syn"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(run, write, tmp_path, arguments, message):
    write("wrong.txt", "thank you")
    before = (tmp_path / "team.db").read_bytes()
    command, *options = arguments.split()
    assert message in run("db", command, "team.db", *options, status=2).stderr
    assert (tmp_path / "team.db").read_bytes() == before


def test_pruning_keeps_the_sources_of_a_file_and_their_numbers(write, results, listed):
    keep = write("keep.txt", "vielen dank", "nein")
    deleted = results("db", "delete", "team.db", "--in-file", keep, "--invert")  # nothing judged, so no --yes
    assert deleted == [{"sources": 2, "targets": 2, "judgments": 0}]
    assert listed("source") == [0, 3]


def test_targets_are_deleted_with_their_judgments(results, listed):
    deleted = results("db", "delete", "team.db", "--source", 0, "-n", "0-1", "--yes")
    assert deleted == [{"sources": 0, "targets": 2, "judgments": 3}]
    assert listed("target", "--source", 0) == [2, 3]


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal")
@pytest.mark.parametrize(("answer", "left"), [(b"y\n", []), (b"\n", [0, 1, 2, 3])])
def test_clearing_asks_on_a_terminal(listed, answer, left):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "textgauge", "db", "clear", "team.db"]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=False).stderr
    os.close(keyboard)
    os.close(terminal)
    assert "Delete 4 sources, 7 targets, 3 judgments and 3 verdicts" in asked
    assert listed("source") == left


def test_judgments_made_while_the_question_is_open_are_not_deleted():
    with Database("team.db") as database, Database("team.db") as colleague:
        with pytest.raises(InputError, match="just changed"):
            editing.clear(database, confirm=lambda _: colleague.set_score("ja", "yes", 10))
        assert database.counts().judgments == 4


def test_verdicts_follow_their_item_and_vanish_with_it(run, results, listed):
    items = results("db", "items", "team.db", 0, "--add", "polite", "--move", 0, 2)
    assert [(item["text"], item["verdicts"]) for item in items] == [("much", 1), ("polite", 0), ("thanks", 2)]
    assert listed("verdicts", "--source", 0, "-n", 0) == ["miss ? ok"]
    warned = run("db", "items", "team.db", 0, "--delete", 0, "--edit", 2, "gratitude", "--yes").stderr
    assert "1 verdict went" in warned
    assert "item 2 had 2 verdicts" in warned
    assert listed("verdicts", "--source", 0, "-n", 0) == ["? ok"]


def test_judging_supersedes_withdraws_and_keeps_history(run, results, listed):
    pair = ("db", "judge", "team.db", "--source", 0, "--target", 1)
    (row,) = results(*pair, "--score", 4, "--verdict", "0=ok,1=syn", "--judge", "j1")
    assert (row["score"], row["verdicts"]) == (4, "ok syn")
    assert results(*pair, "--score", 6, "--judge", "j1")[0]["score"] == 6
    assert "score is 7.5" in run(*pair, "--score", 9, "--judge", "j2").stderr
    assert results(*pair, "--score", -1, "--judge", "j1")[0]["score"] == 9
    history = ("--source", 0, "-n", 1, "--history")
    assert listed("value", *history) == [4, "ok", "syn", 6, 9]
    assert [time is None for time in listed("superseded", *history)] == [False, True, True, False, True]


def test_a_pair_given_as_text_is_added_even_without_a_score(results):
    (row,) = results("db", "judge", "team.db", "--source-text", "0", "--target-text", "zero")
    assert (row["source"], row["target"], row["score"]) == (4, 0, None)


@pytest.mark.parametrize("format", ["text", "tsv", "markdown", "latex"])
def test_every_listing_prints_in_every_format(run, format):
    for arguments, expected in [
        (("info",), "evaltrans"),
        (("list",), "guten morgen"),
        (("list", "--history"), "miss"),
        (("items", 0), "much"),
        (("clear", "--yes"), "7"),
        (("list", "--history"), "made"),
    ]:
        assert expected in run("db", arguments[0], "team.db", *arguments[1:], "-f", format).stdout


def test_meta_gives_the_same_for_a_database_as_for_the_file_it_came_from(write, results, run):
    rows = [(f"s{system}", segment) for system in range(4) for segment in range(1, 6)]
    header = "language_pair,system,segment,score"
    write("scores.csv", header, *(f"de-en,{s},{n},{index * 7 % 11}" for index, (s, n) in enumerate(rows)))
    ratings = [
        f"{pair},{s},{n},{index * index % 13}"
        for pair in ("de-en", "cs-en")
        for index, (s, n) in enumerate(rows)
    ]
    write("human.csv", header, *ratings, "de-en,s0,1,99")
    with Database("human.data", create=True) as database:
        database.record(read_judgments(["human.csv"], warn=lambda _: None))
    command = ("meta", "scores.csv", "-l", "de-en", "--human")
    assert results(*command, "human.data") == results(*command, "human.csv") != []
    assert "another rating" not in run(*command, "human.data").stderr
    assert (
        "only for cs-en, de-en"
        in run("meta", "scores.csv", "-l", "fi-en", "--human", "human.data", status=2).stderr
    )


@pytest.mark.parametrize(
    "pattern", ["wmt21-mqm/mqm_ted_ende.tsv.xz", "wmt24-esa/*wave3*", "wmt16-rr/wmt16.tur-eng.csv.xz"]
)
def test_real_judgments_come_back_as_they_went_in(data, pattern):
    read = read_judgments([str(min((data / "wmt").glob(pattern)))], warn=lambda _: None)
    with Database("real.db", create=True) as database:
        merge_judgments(database, read, resolve=pytest.fail)
        assert merge_judgments(database, read, resolve=pytest.fail).unchanged == len(read.values) + len(
            read.rankings
        )
    stored = read_judgments(["real.db"], stored=read_databases(["real.db"]), warn=pytest.fail)
    assert Counter(stored.values) == Counter(read.values)
    assert Counter(stored.rankings) == Counter(read.rankings)
    assert replace(stored, values=(), rankings=()) == replace(read, values=(), rankings=())
