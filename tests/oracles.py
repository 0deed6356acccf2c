"""Holds our corpus and segment scores against the peers'."""

import lzma
import re
from itertools import zip_longest
from statistics import fmean

import jiwer
import pytest
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF, TER

import textgauge

# The peers take any text as it stands.
AS_GIVEN = {"normalize": "none", "force": True}


def close(expected):
    return pytest.approx(expected, abs=1e-9, rel=0)


def lines(path):
    """A compressed plain-text or SGML file, read without our own readers."""
    text = lzma.decompress(path.read_bytes()).decode()
    if ".sgm" in path.name:
        return [segment.strip() for segment in re.findall(r"<seg [^>]*>(.*?)</seg>", text, re.DOTALL)]
    return [line.rstrip() for line in text.removesuffix("\n").split("\n")]


def ours(name, options, outputs, references, **arguments):
    spelling = ":".join([name, *(f"{option}={value}" for option, value in options.items())])
    return textgauge.score(outputs, references=references, metrics=[spelling], **arguments)[spelling]


def assert_equals_sacrebleu(name, options, outputs, references):
    peer_class = {"bleu": BLEU, "chrf": CHRF, "ter": TER}[name]
    corpus = peer_class(**options)
    segment = BLEU(**{"effective_order": True, **options}) if name == "bleu" else corpus
    rows = corpus._extract_corpus_statistics(outputs, list(zip_longest(*references)))
    result = ours(name, options, outputs, references, language="en", **AS_GIVEN)
    assert result.statistics.rows.tolist() == rows
    assert result.segments == close([segment._compute_score_from_stats(list(row)).score for row in rows])
    assert result.score == close(corpus._aggregate_and_compute(rows).score)


def assert_equals_jiwer(name, outputs, references):
    result = ours(name, {}, outputs, references, language="en", **AS_GIVEN)
    if name == "wer":  # jiwer splits at U+0020 only.
        outputs, references = ([" ".join(text.split()) for text in texts] for texts in (outputs, references))
    peer = getattr(jiwer, name)
    assert result.score == close(100 * peer(references, outputs))
    assert result.segments == close([100 * peer(*pair) for pair in zip(references, outputs, strict=True)])


def assert_equals_rouge_score(outputs, references, *, stem, tokenize="ascii"):
    names = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
    peer = RougeScorer(names, use_stemmer=stem)
    segment_scores = [
        [peer.score(text, output) for text in texts]
        for output, texts in zip(outputs, references, strict=True)
    ]
    for name in names:
        best = [
            max((scores[name] for scores in segment), key=lambda score: score.fmeasure)
            for segment in segment_scores
        ]
        for measure, field in (("f1", "fmeasure"), ("precision", "precision"), ("recall", "recall")):
            expected = {
                "best": [100 * getattr(score, field) for score in best],
                "mean": [
                    100 * fmean(getattr(scores[name], field) for scores in segment)
                    for segment in segment_scores
                ],
            }
            for rule, values in expected.items():
                options = {"tokenize": tokenize, "stem": stem, "measure": measure, "references": rule}
                options |= {"sentences": "newline"} if name == "rougeLsum" else {}
                result = ours(name, options, outputs, references, **AS_GIVEN)
                assert result.segments == close(values)
                assert result.score == close(fmean(values))
