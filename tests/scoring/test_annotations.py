"""Spans, explanations and details, from a metric to the results and the command's JSON."""

import json
import pickle
import re
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import textgauge
from textgauge import Annotated, Annotation, InputError, Span
from textgauge.core.corpus import CHUNK_SIZE
from textgauge.metrics import catalogue

OUTPUTS = ["a bad boat", "a ferry", "bad and bad"]
SPANS = [(Span(2, 5, "word", "minor"),), (), (Span(0, 3, "word", "minor"), Span(8, 11, "word", "minor"))]

AS_FUNCTION = """
import re
import textgauge

@textgauge.metric(higher_is_better=False)
def bad(output):
    spans = [textgauge.Span(*match.span(), "word", "minor") for match in re.finditer("bad", output)]
    return textgauge.Annotated(len(spans), spans=spans)
"""
AS_CLASS = """
import re
import textgauge

class Bad(textgauge.Metric):
    needs_references = False

    def statistics(self, batch):
        rows = []
        for output in batch.outputs:
            spans = [textgauge.Span(*match.span(), "word", "minor") for match in re.finditer("bad", output)]
            rows.append(textgauge.Annotated((len(spans), 1), spans=spans))
        return rows
"""


def marking(output, *, word: str = "bad"):
    spans = [Span(*match.span(), "word", "minor") for match in re.finditer(word, output)]
    return Annotated(len(spans), spans=spans)


def scored(outputs, metric, **options):
    (result,) = textgauge.score(outputs, metrics=[metric], annotations=True, **options).values()
    return result


@pytest.mark.parametrize("code", [AS_FUNCTION, AS_CLASS], ids=["function", "class"])
def test_a_users_file_gives_spans_in_the_commands_json(code, write, run):
    write("bad.py", code)
    command = ("score", write("out.txt", *OUTPUTS), "-m", "custom:file=bad.py", "-f", "json")
    (row,) = json.loads(run(*command, "--segments").stdout)["results"]
    span = {"category": "word", "severity": "minor", "in_source": False}
    assert row["segments"] == [1, 0, 2]
    assert row["spans"] == [
        [{"start": 2, "end": 5, **span}],
        [],
        [{"start": 0, "end": 3, **span}, {"start": 8, "end": 11, **span}],
    ]
    assert not {"explanations", "segment_details"} & row.keys()
    assert "spans" not in json.loads(run(*command).stdout)["results"][0]
    assert "which --format json shows" in run(*command, "--segments", "-f", "text").stdout


def test_explanations_and_details_have_keys_of_their_own(write, run):
    code = "def words(output): return textgauge.Annotated(1, explanation=output, details={'n': (1, 2)})"
    write("words.py", "import textgauge", code)
    command = ("score", write("out.txt", "a"), "-r", write("ref.txt", "a"), "--segments", "-f", "json")
    mine, chrf = json.loads(run(*command, "-m", "custom:file=words.py,chrf").stdout)["results"]
    assert (mine["explanations"], mine["segment_details"]) == (["a"], [{"n": [1, 2]}])
    assert "spans" not in mine
    assert not {"spans", "explanations", "segment_details"} & chrf.keys()


def test_one_file_and_one_line_make_a_built_in_metric_with_spans(write, monkeypatch):
    folder = Path(write("bad_words.py", AS_CLASS)).resolve().parent
    monkeypatch.setattr("textgauge.metrics.__path__", [*textgauge.metrics.__path__, str(folder)])
    monkeypatch.setitem(catalogue.BUILT_IN, "bad", "bad_words.Bad")
    assert scored(OUTPUTS, "bad").spans == SPANS
    catalogue.named_metric.cache_clear()


def test_annotations_are_kept_only_when_asked_for():
    wanted = []

    class Asking(textgauge.Metric):
        needs_references = False

        def statistics(self, batch):
            wanted.append(batch.wants_annotations)
            return [Annotated((1, 1), explanation="why")] * len(batch.outputs)

    unasked = textgauge.score(["a"], metrics=Asking)["asking"]
    assert (unasked.score, unasked.annotations, unasked.spans) == (1, None, None)
    asked = scored(["a"], Asking, segments=False)
    assert (asked.annotations, asked.spans, asked.segments) == ((Annotation(explanation="why"),), None, [1])
    assert wanted == [False, True]


def test_each_system_and_repeated_segment_gets_its_own_over_several_chunks():
    repeats = CHUNK_SIZE // len(OUTPUTS) + 1
    systems = {"a": OUTPUTS * repeats, "b": OUTPUTS[::-1] * repeats}
    results = textgauge.score_systems(systems, metrics=marking, annotations=True)
    assert results["a"]["marking"].spans == SPANS * repeats
    assert results["b"]["marking"].spans == SPANS[::-1] * repeats


@pytest.mark.parametrize(
    ("which", "indices"),
    [
        (2, [2]),
        (-1, [2]),
        (slice(1, None), [1, 2]),
        ([2, 0, 2], [2, 0, 2]),
        (np.array([1, 0, 1], bool), [0, 2]),
    ],
)
def test_selection_keeps_each_rows_annotation(which, indices):
    selected = scored(OUTPUTS, marking).statistics[which]
    assert [annotation.spans for annotation in selected.annotations] == [SPANS[index] for index in indices]


def test_adding_joins_the_annotations_if_both_parts_have_them():
    scorer = textgauge.Scorer(sources=["x", "y", "z"], metrics=marking)
    first = scorer.score(OUTPUTS[:1], indices=[0], annotations=True)["marking"].statistics
    second = scorer.score(OUTPUTS[1:], indices=[1, 2], annotations=True)["marking"].statistics
    whole = pickle.loads(pickle.dumps(sum([first, second]).annotations))
    assert [annotation.spans for annotation in whole] == SPANS
    assert (first + scorer.score(OUTPUTS)["marking"].statistics).annotations is None


def test_the_best_reference_gives_the_annotations():
    @textgauge.metric(higher_is_better=True)
    def longest(output, reference):
        return Annotated(len(reference) or None, explanation=reference)

    result = scored(["a", "b"], longest, references=[["x", "xyz", "xy"], ""])
    assert result.segments == [3, None]
    assert [annotation.explanation for annotation in result.annotations] == ["xyz", ""]


@pytest.mark.parametrize(
    ("given", "word", "options", "marked"),
    [
        (unicodedata.normalize("NFD", "été café x"), "café", {}, unicodedata.normalize("NFD", "café")),
        ("\u200ba\xad bad\xadly", "badly", {}, "bad\xadly"),
        ("\x1b[1;31mred\x1b[0m a bad one", "bad", {}, "bad"),
        ("İİ BAD x", "bad", {"lowercase": True}, "BAD"),
        ("aİb", "i", {"lowercase": True}, "İ"),
        ("ﬁne ﬁsh x", "fish", {"normalize": "nfkc"}, "ﬁsh"),
        ("😀 bad", "bad", {}, "bad"),
    ],
)
def test_spans_point_into_the_text_as_it_was_given(given, word, options, marked):
    def in_both(output, source):
        starts = {False: output.index(word), True: source.index(word)}
        spans = [Span(start, start + len(word), in_source=in_source) for in_source, start in starts.items()]
        return Annotated(1, spans=spans)

    source = f"e\u0301 {given}"
    ((in_output, in_source),) = scored([given], in_both, sources=[source], **options).spans
    assert given[in_output.start : in_output.end] == source[in_source.start : in_source.end] == marked


def test_a_span_may_have_no_place_or_numpys_numbers():
    spans = [Span(None, None, "omission"), Span(np.int64(0), np.int64(1))]
    (kept,) = scored(["a"], lambda output: Annotated(0, spans=spans)).spans
    assert json.dumps(kept) == '[[null, null, "omission", null, false], [0, 1, null, null, false]]'


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"spans": [Span(0, 4)]}, "a span from 0 to 4, in a text of 3 characters"),
        ({"spans": [Span(2, 1)]}, "a span from 2 to 1"),
        ({"spans": [Span(-1, 1)]}, "a span from -1 to 1"),
        ({"spans": [Span(0, None)]}, "a span from 0 to None"),
        ({"spans": [Span(0.5, 1)]}, "a span from 0.5 to 1"),
        ({"spans": [Span(0, 1, in_source=True)]}, "a span in the source, and there is none"),
        ({"spans": [Span(0, 1, severity=5)]}, "whose labels are text"),
        ({"spans": [(0, 1)]}, "Give a textgauge.Span"),
        ({"spans": Span(0, 1)}, "Give a list of textgauge.Span"),
        ({"explanation": ["why"]}, "as its explanation"),
        ({"details": {"words": {"a"}}}, "details that JSON cannot hold"),
        ({"details": {"share": float("nan")}}, "details that JSON cannot hold"),
        ({"details": ["a"]}, "details that JSON cannot hold"),
    ],
)
def test_a_faulty_annotation_is_refused_with_its_place(fields, message):
    def faulty(output):
        return Annotated(1, **fields) if output == "abc" else 1

    with pytest.raises(InputError, match=f"^outputs, segment 2: faulty gave .*{re.escape(message)}"):
        scored(["a", "abc"], faulty)
