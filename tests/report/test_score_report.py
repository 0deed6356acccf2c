import json

FIRST_WORD = """
import textgauge

def first_word(output):
    spans = [textgauge.Span(0, output.index(" "), "Style", "minor")] if " " in output else []
    return textgauge.Annotated(len(spans), spans=spans)
"""


def test_segments_in_json_have_the_spans_of_a_metric_that_marks_them(write, run):
    metrics = f"custom:file={write('marks.py', FIRST_WORD)},length"
    command = ("score", write("out.txt", "𝄞é ferry", "boat"), "-m", metrics, "--format", "json")
    marked, plain = json.loads(run(*command, "--segments").stdout)["results"]
    # Two code points, which are six bytes and three units of UTF-16.
    span = {"start": 0, "end": 2, "severity": "minor", "category": "Style", "in_source": False}
    assert marked["spans"] == [[span], []]
    assert "spans" not in plain
    assert "spans" not in json.loads(run(*command).stdout)["results"][0]
