import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textgauge
from textgauge import InputError
from textgauge.core.options import format_spec, parse_spec
from textgauge.metrics.catalogue import BUILT_IN, named_metric
from textgauge.tokenizers import mecab

OUTPUTS = ["The Ferry leaves at noon, today.", "渡轮中午 bring a coat"]
REFERENCES = [["the ferry leaves today at noon.", "a ferry left"], ["渡轮 bring a warm coat", "coats"]]


def score(metrics, **arguments):
    return textgauge.score(OUTPUTS, **{"references": REFERENCES, "metrics": metrics} | arguments)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("blue", "no metric 'blue'. Did you mean 'bleu'"),
        ("bleu:tokenise=intl", "no option 'tokenise'. Did you mean 'tokenize'"),
        ("bleu:tokenize=14a", "tokenize cannot be '14a'"),
        ("bleu:lowercase", "NAME:OPTION=VALUE"),
        ("bleu:lowercase=maybe", "true or false"),
        ("bleu:lowercase=true:lowercase=false", "twice"),
        ("bleu:max_ngram_order=0", "from 1 to 32"),
        ("bleu:max_ngram_order=2.5", "whole number"),
        ("chrf:beta=nan", "a number"),
        ("chrf:char_order=0", "both 0"),
        ("chrf:tokenize=zh", "no option 'tokenize'"),
        ("bleu:smooth_value=0.5", "no effect"),
        ("bleu:tokenize=13a:spm_model=x", "no effect"),
        ("ter:asian_support=true", "no effect"),
        ("ter:case_sensitive=true:lowercase=true", "Keep one"),
        ("rouge1:stem=true:lowercase=false", "lower case only"),
        ("bleu:name=x,chrf:name=x", "two metrics are labelled 'x'"),
        ("", "no metric was asked for"),
        ("custom", "custom:file=FILE"),
        (3, "not a metric"),
    ],
)
def test_a_bad_request_names_its_cause(metric, message):
    with pytest.raises(InputError, match=message):
        score(metric, language="en")


def test_a_shared_option_that_reaches_no_metric_is_an_error():
    with pytest.raises(InputError, match="tokenize=zh has no effect"):
        score("chrf,bleu:tokenize=13a", tokenize="zh")


def test_results_are_labelled_as_typed_or_by_name_in_the_order_asked():
    assert list(score(["TER", "bleu:lowercase=true,chrf:beta=3:name=chrF3", "TER"])) == [
        "TER",
        "bleu:lowercase=true",
        "chrF3",
    ]


@pytest.mark.parametrize(
    "metric",
    [
        *("bleu", "chrf", "chrf++", "ter", "wer", "cer", "rouge1", "rouge2", "rougel", "rougelsum"),
        *("nist", "sentbleu", "per", "cder", "wordf", "character", "lcsf1", "lcsf1:focus=a|the"),
        "bleu:smooth_method=floor:max_ngram_order=5:effective_order=true",
        "chrf:beta=0.3333333333333333:whitespace=true",
        "ter:case_sensitive=true:normalized=true",
        "rougel:stem=true:measure=recall:references=mean",
    ],
)
@pytest.mark.parametrize("language", ["zh", "ja"])
def test_a_signature_repeats_the_computation_without_the_other_arguments(metric, language):
    first = score(metric, language=language, normalize="nfkc")[metric]
    again = score(first.signature)[first.signature]
    assert (again.score, again.segments, again.signature) == (first.score, first.segments, first.signature)
    assert not any("signature" in warning for warning in again.warnings)


def test_a_signature_from_another_run_warns_of_each_fact_that_differs():
    signature = score("chrf")["chrf"].signature.replace(textgauge.__version__, "0.0.1")
    references, version = score(signature, references=OUTPUTS).warnings
    assert "nrefs=2 there, 1 here" in references
    assert "version=0.0.1 there" in version


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_any_value_survives_spelling(value):
    spelling = format_spec("custom", {"file": value})
    assert "," not in spelling
    assert parse_spec(spelling) == ("custom", {"file": value})


def test_a_missing_extra_gives_one_line_with_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "MeCab", None)
    monkeypatch.delitem(vars(mecab._threads), "ja-mecab", raising=False)
    with pytest.raises(InputError, match=r"^[^\n]*pip install '\.\[ja\]'[^\n]*$"):
        score("bleu", language="ja")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_metric_has_the_name_of_its_entry_so_that_its_signature_finds_it(name):
    assert named_metric(name).name == name
