"""The choice of recipe and the check of the language, on fits of chrF; and the fits that we ship."""

import json
import re

import pytest

import textgauge
from textgauge.formats.tuned_json import read_tuning
from textgauge.metrics.neural.gauge import Gauge
from textgauge.scoring.spec import metric_specs

SHIPPED = Gauge.folder
ENGLISH = ["The ferry leaves the harbour at noon, and it comes back before the shops close."] * 5
GERMAN = ["Die Fähre verlässt den Hafen um zwölf Uhr und kommt zurück, bevor die Geschäfte schließen."] * 5
CHINESE = ["渡轮中午离开港口，在商店关门之前返回。"] * 5


@pytest.fixture(autouse=True)
def _fits_of_chrf(tmp_path, monkeypatch):
    """The English one is chrF itself, and the multilingual one chrF + 1000."""
    chrf = {"name": "chrf", "signature": "chrf", "needs": ["references"]}
    term = {"centre": 0, "scale": 1, "low": 0, "high": 100, "weight": 1}
    for recipe, intercept in (("english", 0), ("multilingual", 1000)):
        fit = json.loads((SHIPPED / f"gauge-{recipe}.json").read_text())
        fit |= {"intercept": intercept, "margin": 0, "inputs": [chrf | term]}
        (tmp_path / f"gauge-{recipe}.json").write_text(json.dumps(fit))
    monkeypatch.setattr(Gauge, "folder", tmp_path)


def scored(outputs, references, language, metric="gauge", **options):
    (result,) = textgauge.score(
        outputs, references=references, metrics=metric, language=language, **options
    ).values()
    return result


def test_english_is_scored_without_a_word():
    result = scored(ENGLISH, ENGLISH, "de-en")
    assert (result.score, result.warnings) == (100, ())
    assert "recipe=english" in result.signature


@pytest.mark.parametrize(("texts", "language"), [(GERMAN, "en-de"), (CHINESE, "zh")])
def test_another_language_gets_the_multilingual_recipe(texts, language):
    result = scored(texts, texts, language)
    assert (result.score, result.warnings) == (1100, ())
    again = scored(texts, texts, None, result.signature)
    assert (again.score, again.signature) == (1100, result.signature)
    with pytest.raises(textgauge.InputError, match="English recipe cannot score"):
        scored(texts, texts, language, "gauge:recipe=english")


@pytest.mark.parametrize("texts", [GERMAN, CHINESE])
@pytest.mark.parametrize("language", [None, "de-en"])
def test_another_language_is_not_taken_for_english(texts, language):
    with pytest.raises(textgauge.InputError, match=r"do not look English|references are in"):
        scored([*texts, texts[0][:-9]], [*texts, texts[0][:-9]], language)


def test_unnamed_english_is_warned_of_only_if_it_is_too_short_to_tell():
    texts = [ENGLISH[0], "It has rained all week in the hills above the old town."]
    assert scored(texts, texts, None).warnings == ()
    assert "takes this text for English" in scored(["Yes."], ["Yes."], None).warnings[0]


@pytest.mark.parametrize("recipe", ["english", "multilingual"])
def test_its_options_reach_the_models_of_the_shipped_fits(recipe, monkeypatch):
    monkeypatch.setattr(Gauge, "folder", SHIPPED)
    for options, expected in {
        "": (False, "refuse", "clean"),
        ":truncate=true:unreadable=score:normalize=none": (True, "score", "none"),
    }.items():
        (request,) = metric_specs(f"gauge:recipe={recipe}{options}")
        inputs = [component.metric for component in metric_specs(request.metric.components())]
        limited = [metric for metric in inputs if hasattr(metric, "truncate")]
        assert {(metric.truncate, metric.unreadable, metric.normalize) for metric in limited} == {expected}


@pytest.mark.parametrize(
    ("source", "reference", "pair", "worst"),
    [(GERMAN, ENGLISH, "de-en", 0), (ENGLISH, GERMAN, "en-de", 1000), (ENGLISH, CHINESE, "en-zh", 1000)],
)
def test_a_copy_of_the_source_is_capped_and_a_blank_is_worst(source, reference, pair, worst):
    result = scored([source[0], reference[0], ""], reference[:3], pair)
    assert result.segments == [-1.3, worst + 100, worst]
    assert sum("in 1 of 3 segments (segment 1): the output is not in" in w for w in result.warnings) == 1


def test_most_real_sources_are_caught_and_hardly_a_translation(data):
    source, output, reference = (
        (data / f"wmt/hume-himl2015/himl2015.en-de.{name}").read_text("utf-8").splitlines()
        for name in ("en", "trans.de", "ref.de")
    )
    # The files are tokenized.
    assert scored(source, reference, "de", force=True).segments.count(-1.3) > 0.95 * len(source)
    assert scored(output, reference, "de", force=True).segments.count(-1.3) < 0.01 * len(output)


@pytest.mark.parametrize("recipe", ["english", "multilingual"])
def test_the_shipped_fits_pin_their_models_and_saw_only_wmt15(recipe):
    tuning = read_tuning(SHIPPED / f"gauge-{recipe}.json")
    assert all(name.startswith("newstest2015 ") for name in tuning.fitted.data)
    for input_metric in tuning.inputs:
        assert "sources" not in input_metric.needs
        assert ("model=" in input_metric.signature) == bool(
            re.search(r":revision=[0-9a-f]{40}:", input_metric.signature)
        )
        assert metric_specs(input_metric.signature)
