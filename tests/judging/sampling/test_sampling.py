import csv
from pathlib import Path

import numpy as np
import pytest
from oracles import close

from textgauge.judging.sampling.plan import SampleDesign
from textgauge.judging.sampling.predict import JudgedOutput

SIZE = 300
RANDOM = np.random.default_rng(0)
DIFFICULTY = RANDOM.uniform(20, 90, SIZE)
SOURCES = [f"=source {line} " + "word " * (line % 7) for line in range(SIZE)]


def scores(centres=DIFFICULTY):
    return np.clip(centres + RANDOM.normal(0, 5, SIZE), 0, 100).round()


def outputs(system):
    return [f'\'{system} says, "{line}"' for line in range(SIZE)]


def errors_and_coverage(truth, others):
    judged = [
        [JudgedOutput(name, f"{name} {line}", values[line]) for name, values in others.items()]
        for line in range(SIZE)
    ]
    design = SampleDesign(SOURCES, outputs("new"), known=[None] * SIZE, others=judged, reuse=False)
    intervals = np.array(
        [(plan := design.draw(60, seed)).estimate(truth[plan.chosen]) for seed in range(600)]
    )
    return intervals[:, 0] - truth.mean(), np.mean(
        (intervals[:, 1] <= truth.mean()) & (truth.mean() <= intervals[:, 2])
    )


@pytest.mark.parametrize("related", [True, False])
def test_a_good_predictor_buys_precision_and_a_misleading_one_costs_no_validity(related):
    truth = scores(DIFFICULTY if related else 100 - DIFFICULTY)
    errors, coverage = errors_and_coverage(truth, {name: scores() for name in "abcd"})
    simple = truth.std(ddof=1) / np.sqrt(60) * np.sqrt(1 - 60 / SIZE)
    assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(600)
    assert 0.92 < coverage < 0.985
    assert errors.std() < 0.4 * simple if related else errors.std() > simple


@pytest.fixture
def team(write, run):
    """A database with four judged systems, and the arguments for a new one."""
    with Path("judged.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["system", "segment", "source", "output", "dimension", "score"])
        for system in "abcd":
            rows = zip(range(1, SIZE + 1), SOURCES, outputs(system), scores(), strict=True)
            writer.writerows(
                [system, line, source, output, "da", value] for line, source, output, value in rows
            )
    run("db", "import", "team.db", "judged.csv", "--scale", "da")
    return [
        "team.db",
        "-s",
        write("source.txt", *SOURCES),
        write("new.txt", *outputs("a")[:100], *outputs("new")[100:]),
    ]


def fill_in(sheet, truth, skip=0):
    rows = list(csv.DictReader(Path(sheet).read_text("utf-8-sig").splitlines()))
    with Path(sheet).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(
            row | {"score": truth[int(row["segment"]) - 1] if index >= skip else ""}
            for index, row in enumerate(rows)
        )
    return rows


def test_from_a_sheet_to_an_estimate(team, run, results):
    truth = scores() - 10
    assert "run db sample" in run("db", "estimate", *team, status=2).stderr
    run("db", "sample", *team, "-n", 60, "-o", "sheet.csv")
    rows = fill_in("sheet.csv", truth, skip=2)
    assert len(rows) == 60
    assert rows[0]["source"].startswith("'=source")
    assert "may hold a judge's work" in run("db", "sample", *team, "-o", "sheet.csv", status=2).stderr
    run("db", "import", "team.db", "sheet.csv")
    assert "2 of the 60" in run("db", "estimate", *team, status=2).stderr

    fill_in("sheet.csv", truth)
    run("db", "import", "team.db", "sheet.csv")
    (row,) = results("db", "estimate", *team)
    assert (row["dimension"], row["sampled"], row["total"]) == ("da", 60, SIZE)
    assert abs(row["score"] - truth.mean()) < row["high"] - row["low"] < 4

    # A second sample skips what is judged, and one that takes all the rest gives the exact mean.
    run("db", "sample", *team, "-n", 1000, "-o", "rest.csv")
    assert len(fill_in("rest.csv", truth)) == SIZE - 60
    run("db", "import", "team.db", "rest.csv")
    (row,) = results("db", "estimate", *team)
    assert [row["low"], row["score"], row["high"]] == close([truth.mean()] * 3)


def test_another_systems_judgment_of_the_same_text_is_taken_over_only_on_request(team, results):
    def segments(*options):
        return [int(row["segment"]) for row in results("db", "sample", *team, "-n", 50, *options)]

    assert min(segments()) <= 100 < min(segments("--reuse"))
    assert segments() == segments() != segments("--seed", 1)


def test_a_judgment_of_a_mere_pair_of_texts_counts_as_the_segments_own(write, run, results):
    write("old.txt", "SOURCE one", "TARGET 8 eins", "SOURCE two", "TARGET 3 zwo")
    run("db", "import", "team.db", "old.txt")
    files = ["team.db", "-s", write("source", "one", "two", "three"), write("output", "eins", "zwei", "drei")]
    assert [row["output"] for row in results("db", "sample", *files)] == ["zwei", "drei"]
    run(
        "db",
        "import",
        "team.db",
        write("new.txt", "SOURCE two", "TARGET 10 zwei", "SOURCE three", "TARGET 3 drei"),
    )
    assert results("db", "estimate", *files)[0]["score"] == 7


def test_a_changed_output_does_not_use_the_old_sample(team, write, run):
    run("db", "sample", *team)
    write("new.txt", *outputs("newer"))
    assert "no sample was drawn" in run("db", "estimate", *team, status=2).stderr


def test_a_sample_that_does_not_vary_gets_the_rule_of_three(write, run, results):
    files = ["new.db", "-s", write("source.txt", *SOURCES), write("new.txt", *outputs("new"))]
    run("db", "sample", *files, "--scale", "0..10", "-o", "sheet.csv")
    fill_in("sheet.csv", [10] * SIZE)
    run("db", "import", "new.db", "sheet.csv")
    (row,) = results("db", "estimate", *files)
    assert [row["low"], row["score"], row["high"]] == close([10 - 10 * 3 / 100 * 200 / 300, 10, 10])


def test_keys_that_the_import_would_refuse_are_refused_before_anyone_judges(team, write, run):
    files = ["team.db", "-s", "source.txt", write("other/a", *outputs("retrained")), "-o", "sheet.csv"]
    assert "--system" in run("db", "sample", *files, status=2).stderr
    assert not Path("sheet.csv").exists()
    run("db", "sample", *files, "--test-set", "second")
    fill_in("sheet.csv", scores())
    run("db", "import", "team.db", "sheet.csv")


def test_a_systems_own_judgments_are_found_under_other_ids_and_in_one_language_pair(write, run, results):
    rows = ["a,7,one,eins,8,en-de", "a,9,two,zwei,2,en-de", "a,7,one,un,1,en-fr"]
    run(
        "db",
        "import",
        "team.db",
        write("judged.csv", "system,segment,source,output,score,language_pair", *rows),
    )
    files = ["team.db", "-s", write("source", "one", "two"), write("a", "eins", "zwei")]
    assert "-l" in run("db", "estimate", *files, status=2).stderr
    assert results("db", "estimate", *files, "-l", "en-de")[0]["score"] == 5
