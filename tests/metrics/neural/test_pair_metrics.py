"""bleurt, similarity and entailment, against Transformers run on one pair at a time."""

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import textgauge

REGRESSION = "cross-encoder/ms-marco-MiniLM-L6-v2"
REFERENCES = ["The ferry leaves at noon.", "It rained all week in the hills above the old town.", "Yes."]
OUTPUTS = [
    "The boat departs at twelve.",
    "There was rain.",
    "No, not at all, whatever they may have told you.",
]


def plain_logits(model, firsts, seconds, **options):
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSequenceClassification.from_pretrained(model).eval()
    with torch.no_grad():
        inputs = (
            tokenizer(a, b, return_tensors="pt", **options) for a, b in zip(firsts, seconds, strict=True)
        )
        return torch.cat([network(**encoded).logits for encoded in inputs])


def scored(metric, outputs=OUTPUTS, references=REFERENCES, **options):
    (result,) = textgauge.score(outputs, references=references, metrics=[metric], **options).values()
    return result


def test_bleurt_is_the_models_output_with_the_reference_first():
    expected = plain_logits(REGRESSION, REFERENCES, OUTPUTS)[:, 0]
    result = scored(f"bleurt:model={REGRESSION}")
    assert result.segments == pytest.approx(expected.tolist(), abs=1e-4)
    assert result.score == pytest.approx(expected.mean().item(), abs=1e-4)


def test_similarity_is_its_sigmoid():
    expected = plain_logits(REGRESSION, REFERENCES, OUTPUTS)[:, 0].sigmoid()
    assert scored(f"similarity:model={REGRESSION}").segments == pytest.approx(expected.tolist(), abs=1e-5)
    odds = scored(f"similarity:model={REGRESSION}:log_odds=true")
    assert odds.segments == pytest.approx(expected.double().logit().tolist(), abs=1e-3)


@pytest.mark.parametrize(("rule", "combine"), [("best", torch.max), ("mean", torch.mean)])
def test_several_references(rule, combine):
    expected = combine(plain_logits(REGRESSION, REFERENCES, OUTPUTS[:1] * 3)).item()
    result = scored(f"bleurt:model={REGRESSION}:references={rule}", OUTPUTS[:1], [REFERENCES])
    assert result.score == pytest.approx(expected, abs=1e-4)


def test_a_lower_limit_is_a_request_to_cut():
    expected = plain_logits(REGRESSION, REFERENCES, OUTPUTS, truncation=True, max_length=16)[:, 0]
    result = scored(f"similarity:model={REGRESSION}:max_tokens=16:log_odds=true")
    assert result.segments == pytest.approx(expected.tolist(), abs=1e-3)
    assert "truncate=true" in result.signature
    # With 3 special tokens, the pairs have 6 + 7, 12 + 4 and 2 + 13 tokens.
    (warning,) = result.warnings
    assert "in 2 of 3 segments (segments 2, 3): the text is longer" in warning


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [
        ((200, 200), (63, 62)),
        ((100, 200), (63, 62)),
        ((200, 100), (63, 62)),
        ((62, 200), (62, 63)),
        ((200, 10), (115, 10)),
        ((10, 20), (10, 20)),
    ],
)
def test_bleurt_cuts_by_its_own_rule(lengths, kept, empty_cache, tokens_run):
    """Down to 125 tokens, BLEURT drops the reference's last if it is the longer, or else the output's."""
    scored(f"bleurt:model={REGRESSION}:max_tokens=128", ["boat " * lengths[1]], ["ferry " * lengths[0]])
    tokens = AutoTokenizer.from_pretrained(REGRESSION).convert_ids_to_tokens(tokens_run[0][0].tolist())
    assert tokens == ["[CLS]", *["ferry"] * kept[0], "[SEP]", *["boat"] * kept[1], "[SEP]"]


def test_a_metric_passes_on_the_warnings_of_those_it_is_built_on_once():
    class Both(textgauge.Metric):
        def components(self):
            return [f"{name}:model={REGRESSION}:max_tokens=16" for name in ("bleurt", "similarity")]

        def statistics(self, batch):
            return [(sum(values), 1) for values in zip(*batch.components.values(), strict=True)]

    (warning,) = scored(Both).warnings
    assert "in 2 of 3 segments" in warning


def test_entailment_reads_the_labels_by_name(inference_model):
    forward = plain_logits(inference_model, REFERENCES, OUTPUTS).softmax(1)
    backward = plain_logits(inference_model, OUTPUTS, REFERENCES).softmax(1)
    for options, expected in {
        "premise=reference": forward[:, 0],
        "premise=reference:log_odds=true": forward[:, 0].logit(),
        "premise=output": backward[:, 0],
        "premise=both": (forward[:, 0] + backward[:, 0]) / 2,
        "premise=output:measure=no-contradiction": 1 - backward[:, 1],
    }.items():
        result = scored(f"entailment:model={inference_model}:{options}")
        assert result.segments == pytest.approx(expected.tolist(), abs=1e-5)


def test_blank_text_gets_the_worst_score(inference_model):
    for metric, worst in {
        f"bleurt:model={REGRESSION}": -3,
        f"bleurt:model={REGRESSION}:worst=-12": -12,
        f"similarity:model={REGRESSION}": 0,
        f"similarity:model={REGRESSION}:log_odds=true": -12,
        f"entailment:model={inference_model}": 0,
    }.items():
        assert scored(metric, ["", " ", "a"], ["a", "b", ""]).segments == [worst] * 3


def test_a_model_of_the_other_kind_is_refused(inference_model):
    with pytest.raises(textgauge.InputError, match="has 3 outputs, not one"):
        scored(f"bleurt:model={inference_model}")
    with pytest.raises(textgauge.InputError, match="does not have the labels"):
        scored(f"entailment:model={REGRESSION}")
