"""Undo takes back one action, and nothing that was saved since."""

import os
import random
import sqlite3
import stat
from contextlib import closing, suppress

import pytest
from campaign_team import create, give, texts, work

import textgauge
from textgauge import Database, InputError
from textgauge.judging import campaigns
from textgauge.web import backups
from textgauge.web.state import AppState

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

TWO = {"a": texts("x", 4), "b": texts("y", 4)}
OTHER = {"systems": {"a": texts("p", 3), "b": texts("q", 3)}, "sources": texts("satz", 3)}


@pytest.fixture
def state(write, tmp_path):
    with closing(AppState(tmp_path / "team.db", upload_limit=1, public_url=None)) as state:
        yield state


@pytest.fixture
def team(state):
    with state.writing() as database:
        yield database


@pytest.fixture
def undoable(state, team):
    """Does an action as a page would, and gives the function that undoes it."""

    def undoable(action):
        with backups.backed_up(state, team, "acting") as path:
            action()
        return lambda: backups.undo_action(
            state, team, next(backup for backup in backups.backups(state) if backup.path.name in path)
        )

    return undoable


def dump(database):
    with closing(sqlite3.connect(database.path)) as connection:
        assert not connection.execute("PRAGMA foreign_key_check").fetchall()
        connection.execute("UPDATE sources SET least_target = 0")  # Numbers are never given twice.
        return sorted(line for line in connection.iterdump() if "sqlite_sequence" not in line)


def contents(database):
    """All that a user can see, without ids and times."""
    judged = database.judgments()
    boards = {}
    for campaign in campaigns.list_campaigns(database):
        for judge in campaign.judges:
            positions = range(1, 1 if judge.revoked else judge.total + 1)
            boards[campaign.name, judge.name, judge.revoked, judge.done] = [
                (
                    task.source,
                    task.outputs,
                    task.fields,
                    task.answer and (task.answer.fields.get("score"), task.answer.fields.get("ranks")),
                )
                for task in (campaigns.load_task(database, judge, position) for position in positions)
            ]
    return list(database.entries()), sorted(map(repr, [*judged.values, *judged.rankings])), boards


def answer(database, name, score):
    judge = campaigns.campaign(database, name=name).judges[0]
    give(database, judge, campaigns.load_task(database, judge), score=score)


def fill(write, database):
    """The last rows of every table are those that the actions delete, so later rows get their ids."""
    create(write, database, name="autumn", judges=1, **OTHER)
    answer(database, "autumn", 30)
    create(write, database, TWO, name="order", protocol="ranking")
    work(database, lambda _, output: 1 + output.startswith("y"), "order")
    create(write, database, TWO, protocol="evaltrans")
    work(database, lambda _, output: 3 + 4 * output.startswith("y"))
    database.set_score("quelle 4", "z", 2, judge="solo")
    database.set_items(6, [(None, "who"), (None, "when"), (None, "where")])
    database.set_verdicts("quelle 4", "z", {0: "ok", 2: "miss"}, judge="solo")
    create(write, database, {"new": texts("n", 4)}, name="unjudged")


def overwrite(write, database):
    sheet = write("new.etdb.xml", XML)
    textgauge.import_judgments(database, files=sheet, on_conflict="new", judge="solo")


XML = """<database><source><s_sent>quelle 4</s_sent><ielist>
<iedef id="0">where</iedef><iedef id="1">why</iedef>
</ielist><targets><tgt><t_sent>z</t_sent><eval val="9"/></tgt></targets></source>
<source><s_sent>danke</s_sent><targets><tgt><t_sent>thanks</t_sent><eval val="8"/></tgt></targets></source>
</database>"""

ACTIONS = {
    "campaign": lambda _, database: campaigns.delete_campaign(database, name="spring"),
    "unjudged": lambda _, database: campaigns.delete_campaign(database, name="unjudged"),
    "trial": lambda _, database: campaigns.delete_campaign(database, name="order", remove_judgments=True),
    "judge": lambda _, database: campaigns.remove_judgments(database, name="spring", judge="judge1"),
    "judgments": lambda _, database: campaigns.remove_judgments(database, name="spring"),
    "sources": lambda _, database: database.delete_sources([4, 6]),
    "targets": lambda _, database: database.delete_targets(6, [1, 2]),
    "item": lambda _, database: database.set_items(6, [(0, "who"), (1, "when")]),
    "first item": lambda _, database: database.set_items(6, [(1, "when"), (2, "where")]),
    "wording": lambda _, database: database.set_items(6, [(0, "whom"), (1, "when"), (2, "where")]),
    "import": overwrite,
}
WHOLE = {
    "clear": lambda _, database: database.clear(),
    "replace": lambda write, database: textgauge.import_judgments(
        database, files=write("new.etdb.xml", XML), replace=True
    ),
}


@pytest.mark.parametrize("action", ACTIONS | WHOLE)
def test_undoing_at_once_gives_the_same_rows(write, team, undoable, action):
    fill(write, team)
    before = dump(team)
    undo = undoable(lambda: (ACTIONS | WHOLE)[action](write, team))
    assert dump(team) != before
    undo()
    assert dump(team) == before
    with pytest.raises(InputError, match="undone already"):
        undo()


def later_work(write, database):
    answer(database, "autumn", 77)
    database.set_score("satz 1", "fresh", 6, judge="solo")
    database.set_items(0, [(None, "what")])
    database.set_verdicts("satz 1", "fresh", {0: "ok"})
    create(write, database, name="winter", protocol="ranking", **OTHER)
    work(database, lambda _, output: 1 + output.startswith("p"), "winter")


@pytest.mark.parametrize("action", ACTIONS)
def test_the_result_is_that_of_the_later_work_alone(write, team, undoable, action):
    with Database("twin.db", create=True) as twin:
        fill(write, twin)
        later_work(write, twin)
        expected = contents(twin)
    fill(write, team)
    links = campaigns.campaign(team, name="spring").judges
    undo = undoable(lambda: ACTIONS[action](write, team))
    later_work(write, team)
    undo()
    dump(team)
    assert contents(team) == expected
    assert all(campaigns.judge_by_token(team, judge.token) for judge in links)


@pytest.mark.parametrize("seed", range(8))
def test_several_actions_are_undone_from_the_last_to_the_first(write, team, undoable, seed):
    fill(write, team)
    undos, generator = [], random.Random(seed)
    with Database("twin.db", create=True) as twin:
        fill(write, twin)
        for step, action in enumerate(generator.sample(sorted(ACTIONS), 4)):
            with suppress(InputError):  # An earlier action may have taken what this one needs.
                undos.append(undoable(lambda action=action: ACTIONS[action](write, team)))
            for database in (team, twin):
                answer(database, "autumn", step)
                database.set_score("satz 2", f"later {step}", step)
        for undo in reversed(undos):
            undo()
        assert contents(team) == contents(twin)


def scores(database):
    return {
        (entry.source, target.text): target.score for entry in database.entries() for target in entry.targets
    }


@pytest.mark.parametrize("action", WHOLE)
def test_what_was_judged_after_clearing_joins_what_comes_back(write, team, undoable, action):
    fill(write, team)
    before, boards = scores(team), contents(team)[2]
    undo = undoable(lambda: WHOLE[action](write, team))
    team.set_score("bitte", "please", 1)
    team.set_score("quelle 4", "z", 5, judge="solo")
    with pytest.warns(textgauge.InputWarning, match="another number"):
        undo()
    dump(team)
    assert scores(team) == before | {("bitte", "please"): 1, ("quelle 4", "z"): 5}
    assert contents(team)[2] == boards


def test_undoing_an_import_keeps_later_scores_of_its_texts(write, team, undoable):
    fill(write, team)
    undo = undoable(lambda: overwrite(write, team))
    team.set_score("danke", "thanks", 4, judge="other")
    team.set_score("quelle 4", "z", None, judge="solo")
    undo()
    assert (scores(team)["danke", "thanks"], scores(team)["quelle 4", "z"]) == (4, None)


def test_undoing_a_restore_keeps_the_answers_from_before_and_after_it(write, state, team, undoable):
    create(write, team, TWO, judges=1)
    create(write, team, name="autumn", judges=1, **OTHER)
    undoable(lambda: team.set_score("a", "b", 1))
    answer(team, "spring", 10)
    with Database(backups.backups(state)[0].path) as backup:
        undo = undoable(lambda: team.restore(backup))
    answer(team, "autumn", 20)
    undo()
    assert sorted(judgment.value for judgment in team.judgments().values) == [1, 10, 20]
    assert [campaign.done for campaign in campaigns.list_campaigns(team)] == [1, 1]


def test_a_removed_judge_returns_beside_the_answers_that_others_gave_instead(write, team, undoable):
    judge, _ = create(write, team, TWO).judges
    work(team, lambda *_: 10)
    undo = undoable(lambda: campaigns.remove_judgments(team, name="spring", judge="judge1"))
    work(team, lambda *_: 90)
    undo()
    assert sorted(judgment.value for judgment in team.judgments().values) == [10] * 8 + [90] * 4
    assert campaigns.judge_by_token(team, judge.token).done == 4


@pytest.mark.parametrize(
    ("action", "later", "cause"),
    [
        ("unjudged", lambda write, team: create(write, team, TWO, name="unjudged"), "another campaign"),
        ("targets", lambda _, team: team.delete_sources([6]), "has been deleted|have been removed"),
        ("wording", lambda _, team: team.set_items(6, [(0, "whose")]), "item that it changed"),
        ("sources", ACTIONS["judge"], "judge1 in campaign 'spring' have been removed"),
        ("import", lambda _, team: team.set_items(6, [(0, "x"), (1, "y")]), "item"),
    ],
)
def test_what_stands_in_the_way_is_named_and_nothing_changes(write, team, undoable, action, later, cause):
    fill(write, team)
    undo = undoable(lambda: ACTIONS[action](write, team))
    later(write, team)
    before = dump(team)
    with pytest.raises(InputError, match=f"cannot be undone.*({cause})"):
        undo()
    assert dump(team) == before


def test_a_trials_judgments_do_not_return_into_a_new_campaign_of_its_name(write, team, undoable):
    create(write, team, TWO)
    work(team, lambda *_: 1)
    campaigns.delete_campaign(team, name="spring")
    undo = undoable(lambda: campaigns.remove_judgments(team, name="spring"))
    create(write, team, TWO)
    with pytest.raises(InputError, match="another campaign 'spring'"):
        undo()


def test_a_trials_scores_do_not_return_with_a_source_once_the_campaign_has_started_afresh(
    write, team, undoable
):
    create(write, team, TWO, judges=1)
    work(team, lambda *_: 1)
    undo = undoable(lambda: team.delete_sources([0]))
    campaigns.remove_judgments(team, name="spring")
    work(team, lambda *_: 90)
    with pytest.raises(InputError, match="have been removed since"):
        undo()


def test_a_campaign_that_reused_an_undone_import_gets_tasks(write, team, undoable):
    sheet = write("old.csv", "system,segment,source,output,dimension,scale,score", "a,1,quelle 1,x 1,da,da,5")
    undo = undoable(lambda: textgauge.import_judgments(team, files=sheet))
    create(write, team, TWO, reuse=True)
    undo()
    work(team, lambda *_: 50)
    assert [judgment.value for judgment in team.judgments().values] == [50] * 8


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_a_backup_is_private_and_its_download_has_no_link(write, serve):
    judges = create(write, "team.db", TWO).judges
    server = serve()
    server.owner.post("clear", data={"confirmed": "true"}).raise_for_status()
    (name,) = os.listdir("team.db.backups")
    assert stat.S_IMODE(os.stat(f"team.db.backups/{name}").st_mode) == 0o600
    download = server.owner.get(f"backups/{name}").raise_for_status()
    assert name in download.headers["content-disposition"]
    assert b"quelle 1" in download.content
    assert not any(judge.token.encode() in download.content for judge in judges)
    server.owner.post(f"backups/{name}/undo").raise_for_status()
    assert campaigns.campaign("team.db", name="spring").judges == judges
