"""nubia on small models and an aggregator of the test's own, against its formula on the plain metrics."""

import json
import math

import pytest

import textgauge
from textgauge.metrics.neural.nubia import FEATURES, Nubia

SIMILARITY, FLUENCY = "cross-encoder/ms-marco-MiniLM-L6-v2", "distilbert/distilgpt2"
WEIGHTS = dict(zip(FEATURES, (0.01, -0.01, 0.02, 0.03, 0.1, -0.2, 0.01, -0.4), strict=True))
REFERENCE, OUTPUT = "The ferry leaves at noon.", "The boat it leaves at twelve."


@pytest.fixture(autouse=True)
def _small_models(inference_model, tmp_path, monkeypatch):
    models = {"similarity": SIMILARITY, "inference": str(inference_model), "fluency": FLUENCY}
    terms = {n: {"centre": 0, "scale": 1, "low": -99, "high": 99, "weight": w} for n, w in WEIGHTS.items()}
    fit = {"models": {r: [n, None] for r, n in models.items()}, "intercept": 2, "margin": 1, "terms": terms}
    (tmp_path / "fit.json").write_text(json.dumps(fit))
    monkeypatch.setattr(Nubia, "aggregator_file", tmp_path / "fit.json")


def value(metric, output, references=REFERENCE):
    return textgauge.score_segment(output, references=references, metric=metric)


def chances(model, output):
    spelling = f"entailment:model={model}:premise=reference"
    follows, agrees = value(spelling, output), value(f"{spelling}:measure=no-contradiction", output)
    return 1 - agrees, agrees - follows, follows


def aggregated(model, output):
    losses = [
        value(f"perplexity:model={FLUENCY}:start_token=true:measure=loss", t) for t in (REFERENCE, output)
    ]
    features = [value(f"bleurt:model={SIMILARITY}", output), *map(math.log, chances(model, output)), *losses]
    return 2 + sum(w * x for w, x in zip(WEIGHTS.values(), [*features, 5, len(output.split())], strict=True))


def test_the_score_is_set_against_the_references_own(inference_model):
    ceiling, raw = aggregated(inference_model, REFERENCE), aggregated(inference_model, OUTPUT)
    expected = 1 - (ceiling - raw) / (abs(ceiling) + 1)
    assert 0 < expected < 1
    assert value("nubia", OUTPUT) == pytest.approx(expected, abs=1e-4)
    assert value("nubia", OUTPUT, [REFERENCE, OUTPUT]) == 1


def test_irrelevancy_is_the_chance_of_neutral(inference_model):
    result = textgauge.score([OUTPUT], references=[REFERENCE], metrics="nubia:measure=irrelevancy:name=i")[
        "i"
    ]
    assert result.score == pytest.approx(100 * chances(inference_model, OUTPUT)[1], abs=1e-3)
    assert result.higher_is_better is False


@pytest.mark.parametrize("outputs", [[""], ["", OUTPUT]])
def test_blank_text_is_worst(outputs):
    results = textgauge.score(
        outputs, references=[REFERENCE] * len(outputs), metrics="nubia,nubia:measure=irrelevancy"
    )
    assert [result.segments[0] for result in results.values()] == [0, 100]


def test_a_reference_that_does_not_fit_beside_itself_is_refused():
    """The score is set against that of the reference itself: 300 + 300 + 3 tokens."""
    texts = {"outputs": [OUTPUT], "references": [f"{REFERENCE} " * 50]}
    with pytest.raises(textgauge.InputError, match=r"nubia needs 603 tokens.*only 512"):
        textgauge.score(**texts, metrics="nubia", language="en")
    assert (
        "left out its end" in textgauge.score(**texts, metrics="nubia:truncate=true:name=n")["n"].warnings[0]
    )


def test_it_is_called_a_reimplementation():
    result = textgauge.score([OUTPUT], references=[REFERENCE], metrics="nubia")["nubia"]
    assert "reimplementation" in result.signature
    assert result.warnings == ()
    assert "re-implementation" in textgauge.list_metrics("nubia")[0].description


def test_the_benchmarks_tables_have_every_row_of_the_paper(write, run, monkeypatch):
    from textgauge.bench import metrics, paper

    small = {
        "bertscore": {"model": SIMILARITY, "layer": "2"},
        "bleurt": {"model": SIMILARITY},
        "perplexity": {"model": FLUENCY},
    }
    monkeypatch.setattr(metrics, "_OPTIONS", metrics._OPTIONS | small)
    outputs = [
        OUTPUT,
        REFERENCE,
        "The ferry ferry ferry ferry leaves leaves.",
        "Noon.",
        "It leaves at noon, the boat.",
    ]
    rows = [
        {"hypothesis": o, "references": [REFERENCE], "source": OUTPUT, "q": n} for n, o in enumerate(outputs)
    ]
    run("bench", "run", write("own.jsonl", *map(json.dumps, rows)), "-m", "default,neural", "-o", "out")
    tables = run("bench", "tables", "out").stdout
    assert [label for label in paper.ROWS.values() if label not in tables] == []
    assert "Nubia (re-implementation)" in tables
    assert "Nubia irrelevancy (re-implementation)" in tables
