"""Most expected values are those of the worked example in docs/evaltrans.md."""

import json
import pickle
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from lxml import etree

import textgauge
from textgauge import InputError
from textgauge.core.entries import Entry, Target, Verdict
from textgauge.judging.evaltrans.consistency import check_database
from textgauge.judging.evaltrans.corpus import evaluate_corpus, extrapolate_corpus
from textgauge.judging.evaltrans.edit_costs import train_costs
from textgauge.judging.evaltrans.similar import compare_targets, similar_targets
from textgauge.store.database import Database
from textgauge.store.merge import merge_entries

EXAMPLE = {
    "A": {"thank you very much": 10, "thanks very much": 10, "thank you": 8, "thank you very many": 5},
    "B": {"good morning": 10, "good tomorrow": 2},
}
SOURCES = ["A", "A", "B"]
OUTPUTS = ["thank you very much", "thank you very", "good good tomorrow"]
CORPUS = ["-s", "source.txt", "output.txt"]


@pytest.fixture
def store(write):
    def store(scores, name="team.db"):
        with Database(name, create=True) as database:
            merge_entries(
                database,
                [
                    Entry(0, source, (), tuple(Target(0, *pair) for pair in targets.items()))
                    for source, targets in scores.items()
                ],
                resolve=lambda conflict: True,
            )
        return name

    return store


@pytest.fixture
def example(store, write):
    write("source.txt", *SOURCES)
    write("output.txt", *OUTPUTS)
    return store(EXAMPLE)


def by_name(rows):
    return {row["metric"]: row["score"] for row in rows}


def stored(path):
    with Database(path) as database:
        return list(database.entries())


def test_extrapolation_gives_the_worked_example(example, results):
    before = stored(example)
    rows = results("db", "extrapolate", example, *CORPUS, "--segments")
    pairs = [(r["status"], r["distance"], r["score"], r["mwer"]) for r in rows if r["metric"] == "pair"]
    assert pairs == [("judged", 0, 10, 0), ("extrapolated", 1, 23 / 3, 25), ("extrapolated", 1, 2, 100)]
    figures = by_name(rows)
    assert [round(figures[name], 2) for name in ("esser", "mwer", "loo_error")] == [34.44, 30, 44.17]
    assert (round(figures["distance"], 4), round(figures["loo_bias"], 3)) == (0.2222, 0.833)
    assert [figures[name] for name in ("sser", "total", "judged", "extrapolated", "unscorable")] == [
        0,
        3,
        1,
        2,
        0,
    ]
    assert {"metric": "ier", "score": None, "reason": "no pair has a verdict on an information item"} in rows
    assert stored(example) == before


def test_the_consistency_tests_give_the_worked_example(example, results):
    result = check_database(example)
    assert result.extrapolation.values.tolist() == [5, 10, 7.5, 10, 2, 10]
    assert (round(result.absolute_difference, 4), round(result.signed_difference, 4)) == (4.4167, -0.0833)
    assert round(result.ee, 2) == 44.17
    assert result.wer.values / 100 == pytest.approx([2 / 3, 2 / 4, 2 / 4, 1 / 4, 1 / 2])
    rows = results("db", "check", example, "--pairs", "pairs.tsv")
    assert {"test": "wer", "metric": "skipped", "score": 1, "reason": None} in rows
    lines = Path("pairs.tsv").read_text().splitlines()
    assert lines[0] == "source\ttarget\testimate\tmwer\tscore"
    assert lines[3:] == [
        "0\t2\t7.5\t50.0\t8.0",
        "0\t3\t10.0\t25.0\t5.0",
        "1\t0\t2.0\t\t10.0",
        "1\t1\t10.0\t50.0\t2.0",
    ]


def test_a_check_keeps_to_the_selected_sources_and_test(example, results, write):
    rows = results("db", "check", example, "--test", "extrapolation", "--in-file", write("only.txt", "B"))
    assert {row["test"] for row in rows} == {"extrapolation"}
    assert [by_name(rows)[name] for name in ("ee", "targets", "pearson")] == [80, 2, pytest.approx(-1)]


@pytest.mark.parametrize("scores", [EXAMPLE, {"A": {"alone": 5}}])
@pytest.mark.slow
def test_plots_take_the_format_of_their_name(store, run, scores):
    for name in ("plot.png", "plot.svg", "plot.html"):
        run("db", "check", store(scores), "--plot", name)
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert "judged score" in list(etree.parse("plot.svg").getroot().itertext())
    page = Path("plot.html").read_text()
    assert page.count("<svg") == 2
    assert ("44.17" if scores is EXAMPLE else "no source has two judged targets") in page


def test_evaluating_adds_every_pair_once(example, results):
    assert by_name(results("db", "evaluate", "new.db", *CORPUS))["unscorable"] == 3
    assert [[t.text for t in entry.targets] for entry in stored("new.db")] == [OUTPUTS[:2], OUTPUTS[2:]]
    first, second = (evaluate_corpus(example, outputs=OUTPUTS, sources=SOURCES) for _ in range(2))
    assert (first.added, second.added, second.judged, round(second.esser, 2)) == (2, 0, 1, 34.44)
    assert [(pair.source_number, pair.target_number) for pair in second.pairs] == [(0, 0), (0, 4), (1, 2)]
    assert round(check_database(example).ee, 2) == 44.17  # Unjudged targets take no part.


def test_unequal_files_change_nothing(example, run, write):
    before = stored(example)
    write("output.txt", *OUTPUTS[:2])
    for database in (example, "new.db"):
        assert "source.txt" in run("db", "evaluate", database, *CORPUS, status=2).stderr
    assert stored(example) == before
    assert not Path("new.db").exists()


def test_pairs_without_a_neighbour_or_a_reference_are_counted_and_left_out(store):
    database = store(EXAMPLE | {"unjudged": {"x": None}, "imperfect": {"x y": 4}})
    sources, outputs = ["new", "unjudged", "imperfect", " B "], ["x", "x", "", "good\tmorning "]
    result = extrapolate_corpus(database, outputs=outputs, sources=sources, limit="none")
    assert [pair.status for pair in result.pairs] == ["unscorable", "unscorable", "extrapolated", "judged"]
    assert (result.esser, result.distance, result.mwer, result.without_reference) == (30, 1, 0, 3)
    assert any("left out 2 of 4 segments" in warning for warning in result.warnings)


def test_item_error_rates_count_the_verdicts_of_the_corpus(write):
    ok, syntax, missing = Verdict.OK, Verdict.SYNTAX, Verdict.MISSING
    verdicts = {"x": (ok, syntax, missing), "y": (ok, None, ok), "unused": (missing,) * 3}
    targets = tuple(Target(0, text, 5, given) for text, given in verdicts.items())
    with Database("items.db", create=True) as database:
        merge_entries(
            database, [Entry(0, "A", ("who", "what", "when"), targets)], resolve=lambda conflict: True
        )
        result = extrapolate_corpus(database, outputs=["x", "y", "z"], sources=["A"] * 3)
    assert (result.verdicts, result.ier, result.iser) == (5, 40, 20)


def test_functions_write_the_files_that_the_commands_do(example, run):
    run("db", "check", example, "--test", "wer", "--pairs", "command.csv", "--plot", "command.png")
    run("db", "extrapolate", example, *CORPUS, "--report", "command.tsv")
    checked = check_database(example)
    textgauge.write_consistency_pairs(checked, file="function.csv", tests="wer")
    textgauge.write_consistency_plot(checked, file="function.png", tests=["wer"])
    result = extrapolate_corpus(example, outputs=OUTPUTS, sources=SOURCES)
    textgauge.write_evaluation_report(result, file="function.tsv")
    for kind in ("csv", "png", "tsv"):
        assert Path(f"function.{kind}").read_bytes() == Path(f"command.{kind}").read_bytes()
    with pytest.raises(InputError, match="there is no test 'sources'"):
        textgauge.write_consistency_pairs(checked, file="other.csv", tests="sources")


def test_a_report_has_the_texts_unless_told_otherwise(example, run):
    screen = run("db", "extrapolate", example, *CORPUS, "--report", "with.txt").stdout
    run("db", "extrapolate", example, *CORPUS, "--report", "without.json", "--no-texts")
    assert all(text in screen for text in ("34.44", "44.17", "db sample", "db estimate"))
    assert all(text in Path("with.txt").read_text() for text in ("34.44", "7.67", *OUTPUTS))
    assert Path("with.txt").read_text().startswith("Evaluation of output.txt, sources from source.txt\n")
    without = Path("without.json").read_text()
    assert "thank" not in without
    assert json.loads(without)["results"][-1]["score"] == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["extrapolate", "team.db", "output.txt"], "-s"),
        (["extrapolate", "absent.db", *CORPUS], "absent.db"),
        (["extrapolate", "team.db", *CORPUS, "--report", "team.db"], "would be lost"),
        (["evaluate", "new.db", *CORPUS, "--report", "new.db"], "would be lost"),
        (["evaluate", "team.db", *CORPUS, "--report", "output.txt"], "would be lost"),
        (["evaluate", "team.db", *CORPUS, "--texts"], "no effect"),
        (["check", "team.db", "--pairs", "team.db"], "would be lost"),
        (["check", "team.db", "--plot", "plot.pdf"], ".svg"),
        (["check", "team.db", "--test", "wer", "--costs", "costs.tsv"], "no effect"),
        (["compare", "team.db", 2, 0], "no source 2"),
        (["compare", "team.db", 1, 0, 2], "no target 2. Choose from: 0, 1"),
        (["train", "team.db", "-o", "team.db"], "would be lost"),
        (["train", "team.db", "-o", "costs.tsv"], "training needs two sources"),
    ],
)
def test_bad_requests_are_explained(example, run, arguments, cause):
    assert cause in run("db", *arguments, status=2).stderr
    assert len(stored(example)[0].targets) == 4


def test_a_large_database_is_tested_on_a_seeded_sample(store, write, run, monkeypatch):
    monkeypatch.setattr("textgauge.judging.evaltrans.corpus.MOST_TARGETS", 59)
    database = store({f"s{number}": {"a": 0, "b": number / 4} for number in range(40)})
    corpus = {"outputs": ["b c"] * 40, "sources": [f"s{number}" for number in range(40)]}
    first, again, other = (extrapolate_corpus(database, **corpus, seed=seed) for seed in (0, 0, 1))
    assert (first.consistency.sources, first.sampled_from, first.extrapolated) == (5, 40, 40)
    assert first.consistency.ee == again.consistency.ee != other.consistency.ee
    assert first.esser == other.esser == 100 - 10 * 19.5 / 4
    files = write("source.txt", "s1"), write("output.txt", "a")
    assert "sample of 5 of the 40 sources" in run("db", "extrapolate", database, "-s", *files).stdout
    monkeypatch.setattr("textgauge.judging.evaltrans.corpus.MOST_TARGETS", 81)
    assert extrapolate_corpus(database, **corpus).sampled_from is None


@pytest.mark.parametrize("measure", [check_database, train_costs])
def test_a_damaged_text_is_reported_and_not_measured(example, measure):
    with closing(sqlite3.connect(example)) as connection, connection:
        connection.execute("UPDATE targets SET text = CAST(x'61ff62' AS TEXT) WHERE text = 'thank you'")
    with pytest.raises(InputError, match=r"team\.db: .*UTF-8.*restore a backup"):
        measure(example)


def test_costs_turn_the_stored_target_into_the_evaluated_one(example, write):
    def second_pair(*lines):
        costs = write("costs.tsv", *lines)
        pair = extrapolate_corpus(example, outputs=OUTPUTS, sources=SOURCES, costs=costs).pairs[1]
        return pair.score, pair.distance, pair.mwer

    assert second_pair("ins\tvery\t0.5") == (8, 0.5, 25)
    assert second_pair("del\tmany\t0.5", "del\tvery\t0.1") == (5, 0.5, 25)
    # No way from "thank you very many" is cheap now, so the first and third targets lose that neighbour.
    costs = write("costs.tsv", "sub\tmany\tmuch\t5", "del\tmany\t5", "sub\tmany\tvery\t5")
    assert check_database(example, costs=costs).extrapolation.values.tolist() == [9, 10, 10, 10, 2, 10]


def test_weighted_ties_do_not_depend_on_rounding(store, write):
    assert 0.1 + 0.2 != 0.3
    database = store({"A": {"x a b": 10, "x c": 2}})
    costs = write("costs.tsv", "del\ta\t0.1", "del\tb\t0.2", "del\tc\t0.3")
    assert extrapolate_corpus(database, outputs=["x"], sources=["A"], costs=costs).pairs[0].score == 6


def test_a_judged_pair_keeps_its_score_beside_a_free_edit(example, write):
    costs = write("costs.tsv", "sub\tmany\tmuch\t0")
    assert extrapolate_corpus(example, outputs=OUTPUTS, sources=SOURCES, costs=costs).pairs[0].score == 10


def test_a_comparison_names_each_change(example, run, write):
    assert "thank you [- very] [- much]" in run("db", "compare", example, 0, 0, 2).stdout
    assert "thank you [+ very] [+ many]" in run("db", "compare", example, 0, 2, 3).stdout
    assert "good [morning > tomorrow]" in run("db", "compare", example, 1, 0, 1).stdout
    costs = write("costs.tsv", "sub\tmorning\ttomorrow\t3", "del\tmorning\t0.25")
    forth, back = (
        compare_targets(example, source="B", old=a, new=b, costs=costs) for a, b in ((0, 1), (1, 0))
    )
    assert (forth.distance, back.distance) == (1.25, 1)
    assert sorted(step.change for step in forth.steps) == ["deleted", "new", "same"]


def test_similar_targets_are_the_nearest_three_of_each_score(store, results):
    scores = {
        "w x y z": 7,
        "a x y z": 6.5,
        "a b y z": 7,
        "a b c z": 7.4,
        "a b c d": 3,
        "q": 10,
        "a b c": None,
    }
    database = store({"A": scores})
    expected = [("q", 0), ("a b c z", 3), ("a b y z", 2), ("a x y z", 1), ("a b c d", 4)]
    similar = similar_targets(database, source="A", target="a  b c d")
    assert [(match.target.text, match.marks) for match in similar] == expected
    assert [(row["new"], row["marks"]) for row in results("db", "compare", database, 0, 4)] == expected


def test_nearly_perfect_targets_do_not_push_references_out_of_the_similar_ones(store):
    database = store({"A": {"a b": 9.5, "a c": 9.9, "a d": 9.7, "x y z": 10}})
    similar = similar_targets(database, source="A", target="a")
    assert [(match.grade, match.target.score) for match in similar] == [
        (10, 10),
        (9, 9.5),
        (9, 9.9),
        (9, 9.7),
    ]


def test_the_metrics_give_the_worked_example(example, results):
    rows = results("score", "output.txt", "-s", "source.txt", "-m", "esser:db=team.db,mwer:database=team.db")
    assert [round(row["score"], 2) for row in rows] == [34.44, 30]
    assert rows[1]["signature"].startswith("mwer:db=team.db:")


def score(metric, outputs=OUTPUTS, sources=SOURCES):
    return textgauge.score(outputs, sources=sources, metrics=[metric])[metric]


@pytest.mark.parametrize(("name", "segments"), [("esser", [0, 70 / 3, 80]), ("mwer", [0, 25, 100])])
def test_an_unscorable_segment_has_no_score_and_is_counted(example, name, segments):
    metric = f"{name}:db=team.db"
    result = score(metric, [*OUTPUTS, "x"], [*SOURCES, "unknown"])
    assert list(result.segments[:3]) == pytest.approx(segments)
    assert result.segments[3] is None
    assert result.score == score(metric).score == pickle.loads(pickle.dumps(result.statistics)).score
    assert "left out 1 of 4 segments" in result.warnings[0]


def test_lower_case_reaches_the_database(store):
    store({"Source": {"Thank You": 8, "thank me": 0}})
    assert score("esser:db=team.db:lowercase=true", ["THANK you"], ["SOURCE"]).score == 20


def test_the_signature_follows_the_judged_content(example, store, write):
    def digest(metric):
        return score(metric).signature.rpartition("sha256=")[2]

    first = digest("esser:db=team.db")
    backwards = {source: dict(reversed(targets.items())) for source, targets in reversed(EXAMPLE.items())}
    evaluate_corpus(store(backwards, "other.db"), outputs=OUTPUTS, sources=SOURCES)
    assert digest("esser:db=other.db") == first
    assert digest("esser:db=" + store({"B": {"good tomorrow": 3}}, "other.db")) != first
    weighted = "esser:db=team.db:costs=" + write("costs.tsv", "ins\tvery\t0.5")
    assert digest(weighted) != first
    assert score(weighted).score == pytest.approx(100 - 10 * (10 + 8 + 2) / 3)


def test_the_metrics_need_a_database_and_sources(example):
    with pytest.raises(InputError, match="esser:db=FILE"):
        score("esser")
    with pytest.raises(InputError, match="needs the source"):
        score("mwer:db=team.db", sources=None)


def test_training_learns_which_words_matter(store, results):
    draw = random.Random(0)

    def targets():
        texts = [[word for word in "not um well oh so".split() if draw.random() < 0.5] for _ in range(6)]
        return {" ".join([*words, "go"]): 1 if "not" in words else 9 for words in texts}

    database = store({f"s{number}": targets() for number in range(100)})
    trained, held_out = results("db", "train", database, "-o", "costs.tsv")
    assert (trained["sources"], held_out["sources"]) == (80, 20)
    assert held_out["after"] < held_out["before"] / 2
    whole = check_database(database, costs="costs.tsv")
    parts = sum(part["after"] * part["targets"] for part in (trained, held_out))
    assert whole.ee * len(whole.extrapolation) == pytest.approx(parts)  # The file is what was measured.
    costs = train_costs(database).costs
    assert costs["", "not"] > 1 > costs["", "um"]


def test_training_on_noise_shows_its_overfitting(store):
    draw = random.Random(0)
    words = [f"w{number}" for number in range(20)]
    noise = {
        f"s{n}": {" ".join(draw.sample(words, 3)): draw.randint(0, 10) for _ in range(8)} for n in range(200)
    }
    result = train_costs(store(noise))
    assert result.training.after < result.training.before
    assert result.held_out.after > result.held_out.before
    assert "do not lower the error" in result.warnings[0]


@pytest.mark.parametrize(
    ("perfect", "output", "edits", "length"),
    [
        ("今天天气很好，我们去公园。", "今天天气很好，我们去花园。", 1, 13),
        ("新しい iPhone 15を買った", "新しいiPhone 16を買った", 1, 9),  # iPhone and 15 are words.
        ("ฉันชอบแมว", "ฉันชอบแมง", 1, 9),
        ("나는 학교에 간다", "나는 학교로 간다", 1, 3),  # Korean has spaces.
    ],
)
def test_scripts_without_spaces_are_measured_by_characters(
    store, write, results, perfect, output, edits, length
):
    database = store({"A": {perfect: 10, "x": 0}})
    files = ["-s", write("source.txt", "A"), write("output.txt", output)]
    expected = {"esser": 0, "mwer": pytest.approx(100 * edits / length)}
    for command in (
        ["db", "extrapolate", database],
        ["db", "evaluate", database],
        ["score", "-m", f"esser:db={database}:name=esser,mwer:db={database}:name=mwer"],
    ):
        scores = {row["metric"]: row["score"] for row in results(*command, *files)}
        assert {name: scores[name] for name in expected} == expected
    assert results("db", "compare", database, 0, 0, 2)[0]["distance"] == edits
    similar = results("db", "compare", database, 0, 2)[0]
    assert (similar["distance"], similar["marks"]) == (edits, 3 if 4 * edits <= length else 2)


def test_the_consistency_check_goes_by_characters(store):
    database = store({"A": {"今天天气很好": 10, "今天天气不好": 6, "猫": 0}})
    result = check_database(database)
    assert result.extrapolation.values.tolist() == [6, 10, 8]
    assert result.wer.values.tolist() == pytest.approx([100 / 6, 100])
    assert check_database(database, split="spaces").wer.values.tolist() == [100, 100]


def test_texts_that_differ_only_in_spaces_keep_their_own_judgments(store):
    database = store({"A": {"ฉัน ชอบ": 10, "ฉันชอบ": 6}})
    result = extrapolate_corpus(database, outputs=["ฉันชอบ", "ฉั นชอบ"], sources=["A", "A"])
    assert [(pair.status, pair.score) for pair in result.pairs] == [("judged", 6), ("extrapolated", 8)]


def test_text_that_was_cut_into_words_keeps_its_costs_with_split_spaces(store, write):
    database, corpus = store({"A": {"今天 天气 很好": 10}}), {"outputs": ["今天 天气 不错"], "sources": ["A"]}
    costs = write("costs.tsv", "sub 很好 不错 0.25")
    with pytest.raises(InputError, match="--split spaces"):
        extrapolate_corpus(database, **corpus, costs=costs)
    result = extrapolate_corpus(database, **corpus, costs=costs, split="spaces")
    assert (result.pairs[0].distance, result.mwer) == (0.25, pytest.approx(100 / 3))


def test_training_learns_the_costs_of_characters(store):
    # 不 goes with a gap of 10, and 很 with none.
    targets = {"天气好": 10, "天气很好": 10, "天气不好": 0, "天气不很好": 0}
    costs = train_costs(store({f"s{number}": targets for number in range(10)})).costs
    assert costs["", "不"] > 1 > costs["", "很"]
