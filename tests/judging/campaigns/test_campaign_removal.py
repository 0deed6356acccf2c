"""Removing a trial's judgments or a bad judge's, and redoing a wrong upload."""

import sqlite3
from contextlib import closing, nullcontext

import pytest
from campaign_team import create, tasks, texts, work

import textgauge
from textgauge import InputError, InputWarning
from textgauge.judging import campaigns
from textgauge.judging.campaigns.manage import parse_judges

TWO = {"a": texts("x", 4), "b": texts("y", 4)}


def by_judge(judge, _):
    return {"judge1": 1, "judge2": 3, "judge3": 3}[judge]


@pytest.mark.parametrize(("protocol", "questions"), [("da", 8), ("evaltrans", 8), ("ranking", 4)])
def test_a_removed_judges_tasks_go_to_the_others(write, team, run, protocol, questions):
    bad, _ = create(write, team, TWO, protocol=protocol).judges
    work(team, by_judge)
    command = ("campaign", "remove-judgments", "team.db", "spring", "--judge", "judge1")
    assert "Nothing was changed" in run(*command, status=2).stderr
    run(*command, "--yes")
    left = campaigns.campaign(team, name="spring")
    assert [(judge.done, judge.total) for judge in left.judges] == [(0, 0), (questions // 2, questions)]
    assert campaigns.judge_by_token(team, bad.token) is None
    work(team, by_judge)
    assert [event.judge for event in team.history()] == ["judge2"] * questions
    if protocol == "evaltrans":
        assert {target.score for entry in team.entries() for target in entry.targets} == {3}


def test_a_lone_judges_tasks_wait_for_the_next(write, team):
    create(write, team, TWO, judges=1)
    work(team, by_judge)
    with pytest.warns(InputWarning, match="no other judge can take 8 open tasks"):
        assert campaigns.remove_judgments(team, name="spring", judge="judge1").judgments == 8
    assert campaigns.add_judge(team, name="spring").total == 8


def test_a_trial_starts_afresh_under_the_same_links(write, team):
    judges = create(write, team, TWO).judges
    shown = [tasks(team, judge) for judge in judges]
    work(team, by_judge)
    campaigns.remove_judgments(team, name="spring")
    assert [tasks(team, judge) for judge in judges] == shown
    assert not list(team.history())


def test_verdicts_and_history_go_too_and_other_judges_show_again(team):
    team.set_score("a", "b", 8, judge="good")
    team.set_items(0, [(None, "item")])
    team.set_verdicts("a", "b", {0: "ok"}, judge="good")
    before = list(team.entries())
    for score in (1, 2):
        team.set_score("a", "b", score, judge="bad")
    team.set_verdicts("a", "b", {0: "miss"}, judge="bad")
    removed = campaigns.remove_judgments(team, name="", judge="bad")
    assert str(removed) == "1 judgment, 1 verdict and 1 superseded version"
    assert list(team.entries()) == before


@pytest.mark.parametrize(
    ("name", "judge", "message"),
    [
        ("sprng", None, "Did you mean 'spring'"),
        ("spring", "nobody", "no judge"),
        ("", None, "name a campaign"),
    ],
)
def test_an_unknown_name_removes_nothing(write, team, name, judge, message):
    create(write, team, TWO)
    with pytest.raises(InputError, match=message):
        campaigns.remove_judgments(team, name=name, judge=judge)


@pytest.mark.parametrize("is_later", [False, True])
def test_a_trials_name_is_free_once_its_judgments_are_removed(write, team, run, is_later):
    create(write, team, TWO)
    work(team, by_judge)
    deleted = run("campaign", "delete", "team.db", "spring", "-y", *["--remove-judgments"] * (not is_later))
    if is_later:
        assert "Its judgments stay" in deleted.stdout
        with pytest.raises(InputError, match=r"earlier campaign 'spring'.*remove-judgments"):
            create(write, team, TWO)
        run("campaign", "remove-judgments", "team.db", "spring", "-y")
    made = create(write, team, {"a": texts("other", 4), "b": TWO["b"]}, reuse=True)
    assert (made.tasks, made.reused) == (8, 0)


@pytest.mark.parametrize(("protocol", "each_line"), [("da", 2), ("ranking", 1)])
def test_a_campaign_that_reused_removed_judgments_asks_its_own_judges(write, team, protocol, each_line):
    systems = {"a": texts("x", 30), "b": texts("y", 30)}
    create(write, team, systems, name="trial", protocol=protocol)
    work(team, by_judge, "trial")
    with pytest.warns(InputWarning) if protocol == "ranking" else nullcontext():
        made = create(write, team, systems, protocol=protocol, reuse=True)
    with pytest.warns(InputWarning, match=f"'spring' .* has {made.reused} new tasks"):
        campaigns.delete_campaign(team, name="trial", remove_judgments=True)
    left = campaigns.campaign(team, name="spring")
    assert (left.tasks, left.reused, left.rejudged) == (30 * each_line, 0, 0)
    work(team, lambda _, output: 1 + output.startswith("y"))
    assert [(row.n, row.reused) for row in campaigns.campaign_status(team, name="spring").systems] == [
        (30, 0)
    ] * 2


def test_a_saved_sample_that_counts_on_removed_scores_is_named(write, team):
    systems = {"a": texts("x", 30)}
    create(write, team, systems, name="trial", test_set="news", sample=5)
    work(team, by_judge, "trial")
    create(write, team, systems, test_set="news", sample=10, seed=2, reuse=True)
    with pytest.warns(InputWarning, match="saved sample of a may count on the removed"):
        campaigns.remove_judgments(team, name="trial")


def test_an_unjudged_campaign_takes_along_only_the_texts_that_it_added(write, team):
    team.add_pairs([("quelle 1", "x 1"), ("quelle 2", "mine")])
    before = list(team.entries())
    create(write, team, TWO, documents_file=write("documents.txt", *"aabb"))
    campaigns.delete_campaign(team, name="spring")
    assert list(team.entries()) == before
    judged = team.judgments()
    assert not judged.texts
    assert not judged.documents


def test_texts_that_another_campaign_or_a_judge_needs_stay(write, team):
    create(write, team, TWO, test_set="news")
    create(write, team, {"a": TWO["a"]}, name="autumn", test_set="news")
    team.set_score("quelle 1", "y 1", 5)
    campaigns.delete_campaign(team, name="spring")
    work(team, by_judge, "autumn")
    assert sorted(target.text for entry in team.entries() for target in entry.targets) == [*TWO["a"], "y 1"]


@pytest.mark.parametrize(
    "right",
    [
        {"systems": {"a": TWO["b"], "b": TWO["a"]}},
        {"systems": {"A": TWO["a"], "B": TWO["b"]}},
        {"systems": {"c": TWO["a"]}, "sources": texts("satz", 4)},
        {"systems": TWO},
    ],
)
def test_the_keys_that_an_earlier_release_left_behind_give_way(write, team, right):
    create(write, team, TWO, documents_file=write("documents.txt", *"aabb"))
    with closing(sqlite3.connect("team.db")) as connection:  # as that release deleted a campaign
        connection.executescript("PRAGMA foreign_keys = ON; DELETE FROM campaigns")
    create(write, team, documents_file=write("documents.txt", *"cccd"), **right)
    work(team, by_judge)
    textgauge.export_campaign(team, name="spring", file="results.csv")
    judged = team.judgments()
    assert {(judgment.key.system, judged.texts[judgment.key].output) for judgment in judged.values} == {
        (system, output) for system, outputs in right["systems"].items() for output in outputs
    }
    assert sorted(judged.documents.values()) == list("cccd")


@pytest.mark.parametrize(
    ("text", "judges"),
    [
        *((text, ["A", "B"]) for text in ("A; B", "A,B,", "A，B", "A؛ B", "A\tB", "A\r\nB")),
        ("甲、乙", ["甲", "乙"]),
        *((text, 2) for text in (" 2 ", "2 judges", "２", "٢")),
        ("-1", -1),
        ("first reader", ["first reader"]),
        ("101, 102", ["101", "102"]),
        ("7a,", ["7a"]),
    ],
)
def test_judges_are_read_as_people_type_them(text, judges):
    assert parse_judges(text) == judges


@pytest.mark.parametrize("text", ["2.5", "2 people", "2人", "two judges", "A and B", "A, B; C", "-1", ";"])
def test_doubtful_judges_are_refused(write, run, text):
    files = (write("out.txt", "x"), "-s", write("source.txt", "q"))
    run("campaign", "create", "team.db", "c", *files, "--protocol", "da", f"--judges={text}", status=2)
