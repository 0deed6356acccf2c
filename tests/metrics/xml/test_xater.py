import csv
import json

import pytest

import textgauge
from textgauge.metrics.xml import xater
from textgauge.metrics.xml.xater import xater_edits

# Ten tokens: three for a and each of its children, and the text.
REFERENCE = "<a><b>x</b><c/></a>"


def score(outputs, references, metric="xater"):
    return textgauge.score(outputs, references=references, metrics=[metric])[metric]


def test_edits_equal_pyters_on_the_recorded_cases(data):
    for case in map(json.loads, (data / "markup/expected/ter-cases.jsonl").read_text().splitlines()):
        assert xater_edits(case["hyp"], case["ref"]) == case["edits"]


@pytest.mark.parametrize(("metric", "column"), [("xater", "ter_percent"), ("xater-score", "upstream_score")])
def test_scores_equal_the_originals(data, metric, column):
    rows = list(csv.DictReader((data / "markup/expected/xater.tsv").read_text().splitlines(), delimiter="\t"))
    outputs, references = (
        [(data / "markup" / row[side]).read_text("utf-8") for row in rows]
        for side in ("hypothesis", "reference")
    )
    expected = [row[column] for row in rows]
    assert [f"{value:.4f}" for value in score(outputs, references, metric).segments] == expected


def test_a_moved_element_is_one_edit():
    assert score(["<a><c/><b>x</b></a>"], [REFERENCE]).score == 10


def test_a_corpus_gets_the_mean_of_its_documents_best_rates():
    result = score(["<a><b>y</b><c/></a>", "<a>y</a>"], [["<z/>", REFERENCE], "<a>x</a>"])
    assert list(result.segments) == [10, 25]
    assert result.score == 17.5


def test_the_rate_is_unclamped_and_the_other_scale_is_not():
    outputs, references = [REFERENCE, "<a>y</a>"], ["<a/>", "<a>x</a>"]
    rate, other = score(outputs, references), score(outputs, references, "xater-score")
    assert list(rate.segments) == [700 / 3, 25]
    assert list(other.segments) == [0, 75]
    assert (rate.higher_is_better, other.higher_is_better) == (False, True)


def test_malformed_and_empty_outputs_score_at_least_100_and_are_counted():
    result = score([REFERENCE[:-1], "", REFERENCE[:-4], REFERENCE], [REFERENCE, REFERENCE, "<a/>", REFERENCE])
    assert list(result.segments) == [100, 100, 700 / 3, 0]
    assert any("3 of 4 documents" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("metric", "reference"), [("xater", "<a>"), ("xater", ""), ("xater:tokenize=char", "")]
)
def test_a_malformed_reference_is_an_error(metric, reference):
    with pytest.raises(textgauge.InputError, match="not well-formed"):
        score([REFERENCE], [reference], metric)


def test_char_takes_each_raw_character():
    assert score(["c dab"], ["abc d"], "xater:tokenize=char").score == 20


def test_lower_case_does_not_break_the_doctype():
    assert score(["<!DOCTYPE A><A>X</A>"], ["<a>x</a>"], "xater:lowercase=true").score == 0


def test_a_pair_over_a_limit_is_refused(monkeypatch):
    assert xater_edits(["a"] * 10_000, ["a"]) == 9_999
    with pytest.raises(textgauge.InputError, match="10,001 tokens"):
        xater_edits(["a"] * 10_001, ["a"])
    monkeypatch.setattr(xater, "MAX_STEPS", 10)
    with pytest.raises(textgauge.InputError, match="over 10 steps"):
        xater_edits("cdab", "abcd")
