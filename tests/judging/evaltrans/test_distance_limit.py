"""An output that is unlike everything judged gets no estimate, and gains nothing by that."""

import csv
import json
import lzma
import re
from pathlib import Path

import numpy as np
import pytest

import textgauge
from textgauge import Database, InputError, extrapolate_corpus
from textgauge.core.entries import Entry, Target
from textgauge.store.merge import merge_entries

NONSENSE = "Banane Banane Banane"
SOURCES = [f"source number {number}" for number in range(200)]


def changed(count, mark="x"):
    """Gives a sentence of ten words, of which the first `count` are replaced."""
    return " ".join(f"{mark}{place}" if place < count else f"w{place}" for place in range(10))


def store(targets_of, sources=SOURCES):
    with Database("team.db", create=True) as database:
        entries = [
            Entry(0, source, (), tuple(Target(0, *scored) for scored in targets_of(number).items()))
            for number, source in enumerate(sources)
        ]
        merge_entries(database, entries, resolve=lambda conflict: True)


@pytest.fixture
def even(write):
    """Every target is 1 or 2 edits from another, so the limit is 0.5, and the usual share 2.5%."""
    store(lambda _: {changed(0): 9, changed(1): 9, changed(3): 5, changed(4): 5})


def estimate(outputs, **options):
    return extrapolate_corpus(
        "team.db", outputs=outputs, sources=SOURCES[: len(outputs)], force=True, **options
    )


def test_the_limit_lies_where_the_error_grows(write):
    # Targets that are 0.1 and 0.3 from the next have its score. Those at 0.5 are 8 points off.
    def targets(number):
        return {changed(0): 9, changed(1): 9, changed(3, "y"): 9, changed(5, "z"): 9 if number % 2 else 1}

    store(targets)
    result = estimate([changed(4, "new"), changed(5, "new")])
    assert result.distance_limit == pytest.approx((0.3 + 0.5) / 2)
    assert [pair.status for pair in result.pairs] == ["extrapolated", "too_far"]


def test_the_limit_goes_as_far_as_a_low_error_is_measured(write):
    store(lambda number: {changed(0): number % 11, changed(7): number % 11})
    assert estimate([changed(7, "new")]).distance_limit == pytest.approx(0.7)
    assert [estimate([changed(count, "new")]).too_far for count in (7, 8)] == [0, 1]


@pytest.mark.parametrize(
    ("far", "points"),
    [(0, 200 * 9), (4, 196 * 9 + 4 * 5), (20, 180 * 9 + 5 * 5), (26, None), (100, None), (200, None)],
)
@pytest.mark.parametrize("bad", [NONSENSE, ""])
@pytest.mark.slow
def test_outputs_that_are_too_far_count_against_the_corpus(even, far, points, bad):
    outputs = [bad] * far + [changed(0) + " more"] * (200 - far)
    expected = points and pytest.approx(100 - 10 * points / 200)
    result = estimate(outputs)
    assert (result.esser, result.too_far, result.extrapolated) == (expected, far, 200 - far)
    assert [pair.score for pair in result.pairs] == [None] * far + [9] * (200 - far)
    (metric,) = textgauge.score(outputs, sources=SOURCES, metrics="esser:db=team.db", force=True).values()
    assert np.isnan(metric.score) if points is None else metric.score == expected
    assert metric.segments == [None] * far + [10] * (200 - far)
    for warnings in (result.warnings, metric.warnings):
        assert any(f"no estimate for {far} of 200" in warning for warning in warnings) == bool(far)


def test_leaving_out_bad_lines_wins_no_comparison(even, write, results):
    honest = [changed(4 if number % 10 == 0 else 0) for number in range(200)]
    files = [
        write("honest.txt", *honest),
        write("silent.txt", *("" if line == changed(4) else line for line in honest)),
        write("half.txt", *(NONSENSE if number % 2 == 0 else line for number, line in enumerate(honest))),
    ]
    rows = results("compare", *files, "-s", write("source.txt", *SOURCES), "-m", "esser:db=team.db")
    scores = {row["system"]: row["score"] for row in rows if "score" in row}
    assert scores["honest.txt"] == pytest.approx(100 - 10 * (180 * 9 + 20 * 5) / 200)
    assert scores["silent.txt"] == pytest.approx(100 - 10 * (180 * 9 + 5 * 5) / 200)
    assert scores["half.txt"] is None


def test_a_small_database_has_a_fixed_limit_and_evaltranss_rule_is_an_option(write, run, results):
    store(lambda _: {"Tom Waits singt": 10, "Berlin": 10}, ["Tom Waits sings", "Berlin"])
    sources = ["Tom Waits sings"] * 4 + ["Berlin"]
    outputs = ["Tom Waits sang", NONSENSE, "", "Tom Waits sings", "Berlin"]
    files = ["-s", write("source.txt", *sources), write("output.txt", *outputs)]
    for command in ("extrapolate", "evaluate"):
        rows = results("db", command, "team.db", *files, "--segments")
        statuses = [row["status"] for row in rows if row["metric"] == "pair"]
        assert statuses == ["extrapolated", "too_far", "too_far", "too_far", "judged"]
        figures = {
            row["metric"]: row["score"]
            for row in results("db", command, "team.db", *files, "--limit", "none")
        }
        assert (figures["esser"], figures["too_far"]) == (0, 0)
    assert "a fixed one" in run("db", "extrapolate", "team.db", *files).stdout
    assert results("score", *files, "-m", "esser:db=team.db:limit=none")[0]["score"] == 0
    with pytest.raises(InputError, match="limit cannot be"):
        estimate(["a"], limit="off")


@pytest.mark.parametrize(("option", "expected"), [(":limit=auto", (100 + 10) / 2), ("", (30 + 10) / 2)])
def test_a_tuned_metric_counts_them_as_worst_unless_it_was_fitted_without_a_limit(
    even, write, option, expected
):
    tuned = json.loads((Path(__file__).parents[2] / "promises/stored/tuned-1.json").read_text())
    term = {"centre": 0, "scale": 1, "low": 0, "high": 100, "weight": 1}
    inputs = [{"name": "esser", "signature": f"esser:db=team.db{option}", "needs": ["sources"], **term}]
    file = write("fit.json", json.dumps(tuned | {"intercept": 0, "languages": [], "inputs": inputs}))
    (result,) = textgauge.score([NONSENSE, changed(0)], sources=SOURCES[:2], metrics=file).values()
    assert result.score == pytest.approx(expected)  # All four targets are equally far from the nonsense.


def test_nonsense_beats_no_real_system_on_ted(data, write):
    file = data / "wmt/wmt21-mqm/mqm_ted_ende.tsv.xz"
    header, *lines = lzma.decompress(file.read_bytes()).decode().splitlines()
    held_out = {
        int(row["seg_id"]): [re.sub("</?v>", "", row[column]) for column in ("source", "target")]
        for row in csv.DictReader([header, *lines], delimiter="\t", quoting=csv.QUOTE_NONE)
        if row["system"] == "Nemo"  # the worst, by its judges
    }
    others = write("mqm_ted_ende.tsv", header, *(line for line in lines if not line.startswith("Nemo\t")))
    textgauge.import_judgments("team.db", files=others)
    sources, outputs = map(list, zip(*held_out.values(), strict=True))
    real, *bad = (
        extrapolate_corpus("team.db", outputs=texts, sources=sources, force=True)
        for texts in (outputs, [NONSENSE] * len(sources), sources, outputs[7:] + outputs[:7])
    )
    assert real.esser is not None
    assert real.too_far <= 0.025 * real.total
    assert all(result.esser is None and result.too_far > 0.95 * result.total for result in bad)
