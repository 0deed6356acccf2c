import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import sentence_bleu, sentence_chrf

import textgauge
from textgauge import InputError, InputWarning, pairwise

CANDIDATES = [
    "The ferry leaves at noon.",
    "a boat leaves, at noon",
    "",
    "ok",
    "The ferry leaves at noon.",
    "Fähre",
]
AGAINST = ["the ferry leaves at twelve.", " ", "ok", "no no no noon", "ok"]
SOURCE = "The ferry departs at noon."


def one_by_one(candidates, against, metric, **options):
    rows = [
        [textgauge.score_segment(text, references=other, metric=metric, **options) for other in against]
        for text in candidates
    ]
    return np.array(rows, dtype=float)


@pytest.mark.parametrize(
    "metric",
    """chrf chrf++ chrf:eps_smoothing=true chrf:whitespace=true:beta=0.5:lowercase=true chrf++:char_order=0
    chrf:normalize=nfd bleu bleu:tokenize=intl:smooth_method=floor sentbleu ter wer cer per cder character
    rouge1 rouge2:stem=true rougel rougelsum lcsf1 meteor sari exact-match answer-f1 length repetition1
    abstractness1 wordf""".split(),
)
@pytest.mark.slow
def test_each_cell_is_the_segment_score(metric):
    options = {"source": SOURCE, "language": "en"}
    matrix = pairwise(CANDIDATES, against=AGAINST, metric=metric, **options)
    np.testing.assert_array_equal(matrix, one_by_one(CANDIDATES, AGAINST, metric, **options))


@settings(max_examples=40)
@given(st.lists(st.text("abA .éΣ猫", max_size=12), min_size=1, max_size=4))
@pytest.mark.slow
def test_chrf_is_equal_to_the_last_bit(texts):
    for metric in ("chrf", "chrf++:lowercase=true"):
        np.testing.assert_array_equal(pairwise(texts, metric=metric), one_by_one(texts, texts, metric))


@pytest.mark.parametrize(("metric", "oracle"), [("chrf", sentence_chrf), ("bleu", sentence_bleu)])
def test_rows_are_outputs_and_columns_are_references(metric, oracle):
    expected = [[oracle(text, [other]).score for other in AGAINST] for text in CANDIDATES]
    np.testing.assert_allclose(pairwise(CANDIDATES, against=AGAINST, metric=metric), expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["chrf++", "bleu", "ter", "meteor"])
def test_the_size_of_blocks_changes_nothing(metric, monkeypatch):
    monkeypatch.setattr("textgauge.scoring.decoding.pairwise._TILE", 2)
    for name, value in {"_INDEXED": 100, "_CELLS": 1, "_LEAST_ROWS": 2}.items():
        monkeypatch.setattr(f"textgauge.scoring.decoding.pairwise_ngrams.{name}", value)
    np.testing.assert_array_equal(
        pairwise(CANDIDATES, metric=metric), one_by_one(CANDIDATES, CANDIDATES, metric)
    )


@pytest.mark.parametrize("metric", ["nist", "cider"])
def test_corpus_wide_weights_come_from_against(metric):
    matrix = pairwise(CANDIDATES, against=AGAINST, metric=metric)
    for row, text in zip(matrix, CANDIDATES, strict=True):
        scored = textgauge.score([text] * len(AGAINST), references=AGAINST, metrics=metric)
        assert row.tolist() == scored[metric].segments
    assert matrix[0, 0] > 0


def test_each_distinct_pair_is_scored_once_and_no_score_is_nan():
    calls = []

    def longer(output, reference):
        calls.append((output, reference))
        return len(output) - len(reference) or None

    matrix = pairwise(iter(["a", "bbb", "a"]), metric=longer)
    np.testing.assert_array_equal(matrix, [[np.nan, -2, np.nan], [2, np.nan, 2], [np.nan, -2, np.nan]])
    assert sorted(calls) == [("a", "a"), ("a", "bbb"), ("bbb", "a"), ("bbb", "bbb")]


def test_a_metric_without_references_runs_once_for_each_candidate():
    calls = []

    def size(output):
        calls.append(output)
        return len(output)

    assert pairwise(["a", "bb"], against=["x", "y", "z"], metric=size).tolist() == [[1, 1, 1], [2, 2, 2]]
    assert calls == ["a", "bb"]


def test_a_metric_may_be_built_on_others():
    class Gap(textgauge.Metric):
        needs_references = False  # Only its components do.

        def components(self):
            return ["chrf", "wer"]

        def statistics(self, batch):
            return [(gap, 1) for gap in batch.components["chrf"] - batch.components["wer"]]

    texts = CANDIDATES[:2]
    np.testing.assert_array_equal(
        pairwise(texts, metric=Gap), pairwise(texts) - pairwise(texts, metric="wer")
    )


def test_the_tokenizer_follows_the_script():
    texts = ["渡轮中午出发", "小船中午出发"]
    expected = one_by_one(texts, texts, "bleu:tokenize=zh")
    np.testing.assert_array_equal(pairwise(texts, metric="bleu"), expected)
    with pytest.warns(InputWarning, match="without spaces"):
        pairwise(texts, metric="bleu", language="en")


def test_no_texts_give_an_empty_array():
    assert pairwise([], against=["a", "b"]).shape == (0, 2)


def test_warnings_name_the_candidate():
    with pytest.warns(InputWarning, match=r"in 1 of 6 candidates \(candidate 3\): the output is empty"):
        pairwise(CANDIDATES)


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        ("a text", {}, "candidates is one string"),
        (["a", None], {}, "candidate 2: found None"),
        (["a"], {"against": [["a", "b"]]}, "against, text 1: found"),
        (["a"], {"metric": "bleu,chrf"}, "takes one metric"),
        (["a"], {"metric": "sari"}, "with source="),
        (["a"], {"source": ["a"]}, "source must be one string"),
        (["a"] * 10_001, {}, "limit of 100,000,000 pairs"),
    ],
)
def test_bad_input_is_refused(candidates, options, message):
    with pytest.raises(InputError, match=message):
        pairwise(candidates, **options)


@pytest.mark.slow
def test_the_training_example_learns_from_its_rewards(capsys):
    example = runpy.run_path(Path(__file__).parents[2] / "examples/training_loop.py", run_name="__main__")
    assert capsys.readouterr().out.splitlines()[-3:] == list(example["VALIDATION"].values())
