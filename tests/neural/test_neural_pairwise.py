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
