"""What the database's other changes do to a campaign."""

import sqlite3
from contextlib import closing

import pytest
from campaign_team import create, give, tasks, texts, work

import textgauge
from textgauge import Database, InputError, InputWarning
from textgauge.judging import campaigns
from textgauge.judging.campaigns import DeadLink, StaleTask

TWO = {"a": texts("x", 4), "b": texts("y", 4)}


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        assert not connection.execute("PRAGMA foreign_key_check").fetchall()
        return sorted(connection.iterdump())


@pytest.mark.parametrize(("protocol", "left"), [("da", 5), ("ranking", 2)])
def test_deleted_texts_take_their_tasks_along_and_say_so(write, team, protocol, left):
    (judge,) = create(write, team, TWO, protocol=protocol, judges=1).judges
    shown = tasks(team, judge)
    with pytest.warns(InputWarning, match="campaign 'spring' loses"):
        team.delete_sources([0])
    with pytest.warns(InputWarning, match="1 task"):
        team.delete_targets(1, [0])
    assert [task.position for task in tasks(team, judge)] == list(range(1, left + 1))
    for task in shown:  # Positions have moved, and an answer still reaches the output that was shown.
        answer = {"score": int(task.source[-1])} if protocol == "da" else {"ranks": [1, 2]}
        if task.source == "quelle 1" or "x 2" in task.outputs:
            with pytest.raises(StaleTask):
                give(team, judge, task, **answer)
        else:
            give(team, judge, task, **answer)
    assert all(judgment.value == int(judgment.key.segment) for judgment in team.judgments().values)
    report = campaigns.campaign_status(team, name="spring")
    assert (report.campaign.done, report.campaign.tasks, report.systems[0].n) == (left, left, 2)


def test_clearing_asks_first_and_ends_the_links(write, team, run):
    judge, _ = create(write, team, TWO).judges
    task = campaigns.load_task(team, judge)
    assert "1 campaign" in run("db", "clear", "team.db", status=2).stderr
    sheet = write("new.csv", "system,segment,score", "a,1,5")
    assert (
        "campaign 'spring' was deleted" in run("db", "import", "team.db", sheet, "--replace", "--yes").stderr
    )
    create(write, team, TWO)
    with pytest.raises(DeadLink):
        give(team, judge, task, score=1)


@pytest.mark.parametrize(
    ("row", "message"),
    [("spring,a,1,quelle 1,other,da,da,5", "text cannot"), ("old,a,1,q,x,da,1..5,5", "scale cannot")],
)
def test_an_import_cannot_replace_what_judges_are_working_on(write, team, row, message):
    create(write, team, TWO)
    sheet = write("new.csv", "test_set,system,segment,source,output,dimension,scale,score", row)
    with pytest.raises(InputError, match=message):
        textgauge.import_judgments(team, files=sheet, on_conflict="new")
    campaigns.delete_campaign(team, name="spring")
    assert textgauge.import_judgments(team, files=sheet, on_conflict="new").judgments == 1


def test_a_dimension_on_another_scale_is_refused(write, team):
    textgauge.import_judgments(
        team, files=write("old.csv", "system,segment,dimension,scale,score", "a,1,da,1..5,5")
    )
    with pytest.raises(InputError, match="'da' on another scale"):
        create(write, team, TWO)


def test_merging_brings_a_campaigns_judgments_and_says_that_its_tasks_stay(write, team):
    create(write, team, TWO)
    work(team, lambda *_: 50)
    changes = textgauge.import_judgments("other.db", files="team.db")
    assert (changes.judgments, campaigns.list_campaigns("other.db")) == (8, [])
    assert "tasks and links stay" in changes.warnings[0]
    textgauge.export_judgments(team, file="backup.db", keep_links=True)
    assert textgauge.import_judgments(team, files="backup.db").warnings == []
    create(write, "namesake.db", TWO)
    with pytest.raises(InputError, match="its own campaign 'spring'"):
        textgauge.import_judgments("namesake.db", files="team.db")


def test_restoring_gives_exactly_the_backup_also_to_other_connections(write, team):
    judge, _ = create(write, team, TWO, protocol="evaltrans", sample=3).judges
    team.add_pairs([("last", "one")])
    team.delete_sources([3])
    team.version_id = "7"
    for number in team.numbers():
        team.set_items(number, [(None, "item")])
    for score in (1, 2):
        give(team, judge, campaigns.load_task(team, judge, 1), score=score, verdicts=["ok"])
    task = campaigns.load_task(team, judge)
    textgauge.export_judgments(team, file="backup.db", keep_links=True)
    team.clear()
    team.add_pairs([(source, "new") for source in "abcdefg"])
    with Database("team.db") as reader, Database("backup.db") as backup:
        with reader.snapshot():
            team.restore(backup)
            assert reader.counts().sources == 7
        assert campaigns.load_task(reader, judge) == task
        with pytest.raises(InputError, match="itself"):
            team.restore(reader)
    assert dump("team.db") == dump("backup.db")


@pytest.mark.parametrize("is_cleared", [False, True])
def test_restoring_never_revives_a_dead_link(write, team, is_cleared):
    judges = create(write, team, TWO, judges=3).judges
    textgauge.export_judgments(team, file="backup.db", keep_links=True)
    campaigns.revoke_judge(team, name="spring", judge="judge1")
    renewed = campaigns.renew_link(team, name="spring", judge="judge2")
    if is_cleared:
        team.clear()
    with Database("backup.db") as backup:
        team.restore(backup)
    alive = [campaigns.judge_by_token(team, member.token) is not None for member in (*judges, renewed)]
    assert alive == [False, False, True, not is_cleared]
    work(team, lambda *_: 50)
    assert team.counts().judgments == 8
