import pytest

import textgauge

METRIC = "bertscore:model=sentence-transformers/all-MiniLM-L6-v2:layer=2"


def test_each_text_is_encoded_once_for_all_pairs(empty_cache, tokens_run, monkeypatch):
    texts = ["the ferry leaves at noon", "a boat leaves", "bring a warm coat", "a boat leaves"]
    textgauge.score_segment("loads", references="the model", metric=METRIC)
    tokens_run.clear()
    matrix = textgauge.pairwise(texts, metric=f"{METRIC}:measure=recall")
    assert sum(map(len, tokens_run)) == 3

    monkeypatch.setenv("TEXTGAUGE_CACHE", str(empty_cache / "another"))
    for text, row in zip(texts, matrix, strict=True):
        alone = [
            textgauge.score_segment(text, references=t, metric=f"{METRIC}:measure=recall") for t in texts
        ]
        assert row.tolist() == pytest.approx(alone, abs=1e-5)


def test_a_cross_encoder_sees_each_distinct_pair_once_and_in_order(empty_cache, tokens_run, monkeypatch):
    metric = "bleurt:model=cross-encoder/ms-marco-MiniLM-L6-v2"
    texts = ["when does the ferry leave", "the ferry leaves at noon", "when does the ferry leave"]
    textgauge.score_segment("loads", references="the model", metric=metric)
    tokens_run.clear()
    matrix = textgauge.pairwise(texts, metric=metric)
    assert sum(map(len, tokens_run)) == 4
    assert abs(matrix[0, 1] - matrix[1, 0]) > 0.1

    monkeypatch.setenv("TEXTGAUGE_CACHE", str(empty_cache / "another"))
    alone = [textgauge.score_segment(a, references=b, metric=metric) for a in texts for b in texts]
    assert matrix.ravel().tolist() == pytest.approx(alone, abs=1e-4)
