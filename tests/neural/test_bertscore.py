"""bertscore, against the bert-score package."""

from functools import cache

import bert_score
import pytest

import textgauge

BERT = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "cross-encoder/stsb-roberta-base"
MEASURES = ("precision", "recall", "f1")
REFERENCES = ["The ferry leaves at noon.", "It rained all week in the hills above the old town.", "Yes."]
OTHERS = ["At twelve the boat goes.", "Rain, rain and more rain.", "No, naïve as it sounds — 不是."]
OUTPUTS = ["The boat departs at twelve.", " There was  rain. ", "No, not at all, whatever they told you."]


@cache
def peer(model, layer):
    return bert_score.BERTScorer(model_type=model, num_layers=layer, nthreads=0)


def scored(metric, outputs=OUTPUTS, references=REFERENCES, **options):
    (result,) = textgauge.score(outputs, references=references, metrics=[metric], **options).values()
    return result


def assert_same(metric, expected, *texts, **options):
    for measure, values in zip(MEASURES, expected, strict=True):
        result = scored(f"{metric}:measure={measure}", *texts, **options)
        assert result.segments == pytest.approx(values.tolist(), abs=1e-4)


@pytest.mark.parametrize(("model", "layer"), [(BERT, 0), (BERT, 4), (ROBERTA, 2)])
def test_equals_the_package(model, layer):
    assert_same(f"bertscore:model={model}:layer={layer}", peer(model, layer).score(OUTPUTS, REFERENCES))
