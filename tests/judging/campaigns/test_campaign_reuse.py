"""Reused judgments are corrected for their judges, and every report of a campaign has the same numbers."""

import json
import sqlite3
from random import Random
from statistics import fmean

import pytest
from campaign_team import create, give, tasks, texts, work

import textgauge
from textgauge import InputError
from textgauge.judging import campaigns


def rated(means, count=120):
    """Outputs that end in their quality."""
    random = Random(0)
    return {
        name: [f"{name} {line} {mean + random.randint(-10, 10)}" for line in range(count)]
        for name, mean in means.items()
    }


def quality(_, output):
    return int(output.split()[-1])


def standings(team):
    return campaigns.campaign_status(team, name="spring").systems


@pytest.fixture
def systems(write, team):
    """base was judged 20 points too mildly, and new is 5 points better."""
    systems = rated({"base": 60, "new": 65})
    create(write, team, {"base": systems["base"]}, name="first")
    work(team, lambda *output: quality(*output) + 20, "first")
    return systems


def test_by_default_everything_is_judged_anew(write, team, systems):
    made = create(write, team, systems)
    assert (made.tasks, made.reused, made.rejudged) == (240, 0, 0)
    work(team, quality)
    assert [(row.system, row.cluster) for row in standings(team)] == [("new", 1), ("base", 2)]


def test_reused_scores_are_corrected_by_those_that_were_judged_again(write, team, systems):
    made = create(write, team, systems, reuse=True)
    assert (made.tasks, made.reused, made.rejudged) == (120 + 30, 90, 30)
    work(team, quality)
    new, base = standings(team)
    assert [(row.system, row.cluster, row.reused) for row in (new, base)] == [("new", 1, 0), ("base", 2, 90)]
    assert (base.correction, new.correction) == (pytest.approx(-20), None)
    assert base.mean == pytest.approx(fmean(quality(None, output) for output in systems["base"]))


def test_the_overlap_is_random_and_looks_like_any_other_task(write, team, systems):
    def asked(name, seed):
        (judge,) = create(write, team, systems, name=name, reuse=True, seed=seed, judges=1).judges
        shown = tasks(team, judge)
        assert {task.answer for task in shown} == {None}
        return {task.outputs[0] for task in shown if task.outputs[0].startswith("base")}

    assert len(asked("one", 1) & asked("other", 2)) < 15  # 30 x 1/4 are expected


def test_the_uncertainty_of_the_correction_widens_the_interval(write, team):
    # Everything deserves 5, and the earlier judges agree. The new ones give 3 or 7 at random, so the mean
    # of 40 differences has a standard error of 2 / sqrt(40), and t for 19 degrees of freedom is 2.09.
    outputs, random = {"a": texts("a", 160)}, Random(0)
    create(write, team, outputs, name="first", protocol="evaltrans")
    work(team, lambda *_: 5, "first")
    create(write, team, outputs, protocol="evaltrans", reuse=True)
    work(team, lambda *_: random.choice([3, 7]))
    (row,) = standings(team)
    assert row.high - row.low == pytest.approx(2 * 2.09 * 2 / 40**0.5, rel=0.3)


def test_systems_with_different_earlier_judges_each_get_their_own_correction(write, team):
    systems = rated({"mildly": 50, "strictly": 56})
    for name, shift in [("mildly", 25), ("strictly", -25)]:
        create(write, team, {name: systems[name]}, name=name)
        work(team, lambda *output, shift=shift: quality(*output) + shift, name)
    create(write, team, systems, reuse=True)
    work(team, quality)
    rows = standings(team)
    assert [row.system for row in rows] == ["strictly", "mildly"]
    # The mean shift of both, 0, counts as a 31st difference.
    assert [row.correction for row in rows] == pytest.approx([25 * 30 / 31, -25 * 30 / 31])


def test_a_reused_system_waits_until_enough_was_judged_again(write, team, systems):
    (judge,) = create(write, team, systems, reuse=True, judges=1).judges
    for task in tasks(team, judge)[:20]:
        give(team, judge, task, score=quality(None, task.outputs[0]))
    new, base = standings(team)
    assert (new.system, new.cluster, base.score) == ("new", None, None)
    assert "not ranked until" in base.reason


def test_importing_the_export_does_not_make_reused_scores_the_campaigns_own(
    write, team, systems, run, results
):
    create(write, team, systems, reuse=True)
    work(team, quality)
    before = standings(team)
    run("campaign", "export", "team.db", "spring", "out.csv")
    assert "left out 90 reused judgments" in run("db", "import", "team.db", "out.csv").stderr
    assert standings(team) == before
    run("db", "import", "other.db", "out.csv")
    with textgauge.Database("other.db") as other:
        assert other.counts().judgments == 120 + 30
    rows = results("compare", "--scores", "other.db", "--baseline", "base")
    # 5 points, with a standard error of 1.6 on the 30 segments that both have
    assert next(row["difference"] for row in rows if row["system"] == "new") == pytest.approx(5, abs=4)


@pytest.mark.parametrize("file", ["team.db", "all.csv"])
def test_systems_from_different_campaigns_are_not_pooled_unasked(write, team, systems, run, results, file):
    create(write, team, systems, test_set="first")
    work(team, quality)
    run("db", "export", "team.db", "all.csv")
    references = write("ref.txt", *systems["new"])
    for command in (
        ["compare", "--scores"],
        ["meta", "-m", "chrf", "-s", "source.txt", "-r", references, "--human"],
    ):
        assert "different campaigns (first, spring)" in run(*command, file, status=2).stderr
    base = fmean(quality(None, output) for output in systems["base"])
    assert results("compare", "--scores", file, "--dimension", "da")[0]["score"] == pytest.approx(
        base + 20 / 2
    )


def test_a_slip_in_a_corpuss_language_does_not_make_the_database_multilingual(
    write, team, systems, run, results
):
    create(write, team, systems, protocol="evaltrans", language="de-en")
    work(team, lambda *output: quality(*output) // 10)
    run("db", "evaluate", "team.db", "out1.txt", "-s", "source.txt", "-l", "de-fr")
    rows = results("db", "evaluate", "team.db", "out1.txt", "-s", "source.txt")
    expected = 100 - 10 * fmean(quality(None, output) // 10 for output in systems["new"])
    assert next(row["score"] for row in rows if row["metric"] == "sser") == pytest.approx(expected)


def without_overlap(team):
    """Leave the campaign as a release stored it that judged nothing again."""
    with sqlite3.connect(team.path) as connection:
        connection.executescript("""
            DELETE FROM campaign_tasks
                WHERE question IN (SELECT id FROM campaign_questions WHERE reused NOT NULL);
            UPDATE campaign_tasks AS task SET position =
                (SELECT count(*) FROM campaign_tasks WHERE judge = task.judge AND id <= task.id);
            UPDATE campaign_judges SET total =
                (SELECT count(*) FROM campaign_tasks WHERE judge = campaign_judges.id);
            UPDATE campaigns SET facts = json_remove(facts, '$.rejudged');
        """)
    connection.close()


def test_without_overlap_no_system_is_ranked_across_the_divide(write, team, systems, results):
    create(write, team, systems | rated({"poor": 40}), reuse=True)
    without_overlap(team)
    work(team, quality)
    rows = standings(team)
    assert [(row.system, row.cluster) for row in rows] == [("new", 1), ("poor", 2), ("base", None)]
    assert (rows[2].score, rows[2].reused) == (None, 120)
    assert "milder or stricter" in rows[2].reason
    campaigns.export_campaign(team, name="spring", file="out.csv")
    assert {row["system"] for row in results("compare", "--scores", "out.csv")} == {"new", "poor"}


def test_systems_that_the_same_earlier_judges_saw_need_no_overlap(write, team):
    systems = rated({"good": 70, "poor": 40})
    create(write, team, systems, name="first")
    work(team, quality, "first")
    create(write, team, systems, reuse=True)
    without_overlap(team)
    assert [(row.system, row.cluster) for row in standings(team)] == [("good", 1), ("poor", 2)]


def test_a_saved_sample_that_counts_on_earlier_judges_needs_reuse_and_is_not_ranked(write, team):
    systems = rated({"a": 60, "b": 40}, 60)
    create(write, team, {"old": systems["a"][:20]}, name="first")
    work(team, quality, "first")
    for name, outputs in systems.items():
        files = {
            "source_file": write("source.txt", *texts("quelle", 60)),
            "output_file": write(name, *outputs),
        }
        textgauge.sample_segments(team, **files, size=15, reuse=True, test_set="spring")
    with pytest.raises(InputError, match="counts on 20 earlier judgments"):
        create(write, team, systems, sample="saved")
    create(write, team, systems, sample="saved", reuse=True)
    work(team, quality)
    assert [(row.system, row.score is None) for row in standings(team)] == [("b", False), ("a", True)]


@pytest.mark.parametrize(
    ("protocol", "reuse"), [("da", False), ("da", True), ("evaltrans", True), ("ranking", False)]
)
@pytest.mark.slow
def test_status_and_meta_on_the_export_give_the_same_numbers(write, team, run, results, protocol, reuse):
    random = Random(3)
    references = [" ".join(f"w{random.randrange(999)}" for _ in range(10)) for _ in range(60)]
    systems = {
        name: [
            " ".join(word if random.random() < share else "?" for word in line.split()) for line in references
        ]
        for name, share in {"a": 0.8, "b": 0.5, "c": 0.3}.items()
    }
    systems["copy"] = systems["a"][:30] + systems["c"][30:]

    def rule(judge, output):
        errors = min(6, output.count("?") // 2 + random.randint(0, 2))
        return min(5, 1 + errors) if protocol == "ranking" else 6 - errors + 4 * (judge == "judge1")

    create(
        write, team, {"a": systems["a"]}, name="first", protocol="da" if protocol == "ranking" else protocol
    )
    work(team, rule, "first")
    files = {
        "reference_files": write("ref.txt", *references),
        "documents_file": write("docs", *(f"d{line // 5}" for line in range(60))),
    }
    create(write, team, systems, protocol=protocol, reuse=reuse, double=0.3, language="de-en", **files)
    work(team, rule)
    rows = results("campaign", "status", "team.db", "spring", "-m", "chrf")
    (shown,) = (row for row in rows if row["table"] == "metrics")
    run("campaign", "export", "team.db", "spring", "out.csv")
    outputs = [f"{name}=out{number}.txt" for number, name in enumerate(systems)]
    write(
        "scores.json",
        run("score", *outputs, "-r", "ref.txt", "-m", "chrf", "--segments", "-f", "json").stdout,
    )
    options = ("--level", "segment", "--statistic", shown["statistic"], "--ci")
    (row,) = results("meta", "scores.json", "--human", "out.csv", *options)
    figures = ("value", "low", "high", "n")
    assert [row[name] for name in figures] == pytest.approx([shown[name] for name in figures])
    assert (row["resample"], shown["resample"]) == ("document", "document")
    if protocol == "ranking":
        return
    if reuse:
        assert "campaign status" in run("compare", "--scores", "out.csv", status=2).stderr
    compared = run(
        "compare", "--scores", "out.csv", *["--dimension", "corrected"] * reuse, "-f", "json"
    ).stdout
    assert {row["system"]: row["score"] for row in json.loads(compared)["results"]} == pytest.approx(
        {row["system"]: row["score"] for row in rows if row["table"] == "systems"}
    )
