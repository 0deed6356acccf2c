import gzip
import io
import json
import sys

import pytest

from textgauge.core.errors import InputError


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


RECORDS = [
    {"ID": 7, "Doc ID": "d", "domain": "news", "src": "s", "Prediction": " a\nb ", "reference": "r"},
    {"ID": 3, "Doc ID": "e", "domain": "chat", "src": "t", "Prediction": "", "reference": "q"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", jsonl(*RECORDS) + "\n"),
        ("d.JSONL.gz", gzip.compress(jsonl(*RECORDS).encode())),
        ("d.json", json.dumps(RECORDS, indent=2)),
        ("d.csv", 'ID,Doc ID,domain,src,Prediction,reference\r\n7,d,news,s," a\r\nb ",r\r\n3,e,chat,t,,q'),
        (
            "d.tsv",
            'ID\tDoc ID\tdomain\tsrc\tPrediction\treference\n7\td\tnews\ts\t" a\nb "\tr\n3\te\tchat\tt\t\tq',
        ),
    ],
)
@pytest.mark.parametrize("twice", [False, True])
def test_usual_names_are_found_and_text_is_kept_as_written(read, write, warnings, name, content, twice):
    corpus = read(write(name, content), name if twice else None)
    assert corpus.outputs == {name: [" a\nb ", ""]}
    assert (corpus.references, corpus.sources, corpus.ids) == (["r", "q"], ["s", "t"], ["7", "3"])
    assert (corpus.documents, corpus.domains) == (["d", "e"], ["news", "chat"])
    assert (corpus.unit, corpus.reference_name, warnings) == ("segment", name, [])


def test_references_may_be_ragged(read, write):
    content = jsonl(
        *({"mt": "a", "refs": refs} for refs in (["x", "y"], ["x"], [None, ""], [], None, float("nan"))),
        {"ref2": "y", "mt": "a", "ref1": "x"},
    )
    corpus = read(write("d.jsonl", content))
    assert corpus.references == [("x", "y"), "x", (None, ""), (None,), (None,), (None,), ("y", "x")]
    assert (corpus.unit, corpus.ids) == ("record", None)


def test_each_output_field_is_a_system(read, write):
    name = write("d.csv", "base,New Model,human 1,human 2,in\na,b,x,y,s\n")
    fields = {"output_fields": ("base", "new_model"), "reference_fields": ("human 1", "human 2")}
    corpus = read(name, source_field="in", **fields)
    assert corpus.outputs == {"base": ["a"], "New Model": ["b"]}
    assert (corpus.references, corpus.sources) == ([("x", "y")], ["s"])
    both = read([name, f"old={name}"], **fields)
    assert list(both.outputs) == ["d.csv:base", "d.csv:New Model", "old:base", "old:New Model"]


def test_a_field_named_as_output_is_not_also_a_reference(read, write):
    corpus = read(write("d.csv", "ref1,ref2\nx,y\n"), output_fields=("ref2",))
    assert (corpus.outputs, corpus.references) == ({"d.csv": ["y"]}, ["x"])


def test_a_dotted_name_reaches_into_objects(read, write):
    name = write("d.jsonl", jsonl({"mt": "a", "translation": {"de": "s", "en": "r"}}))
    corpus = read(name, output_fields=("mt",), reference_fields=("translation.en",))
    assert corpus.references == ["r"]


def test_an_id_may_span_fields(read, write):
    corpus = read(write("d.csv", "doc,seg,mt\nd,1,a\ne,1,b\n"), id_field="doc,seg")
    assert (corpus.ids, corpus.documents) == (["d::1", "e::1"], ["d", "e"])


def test_whole_number_ids_match_however_they_are_written(read, write):
    corpus = read(
        write("o.csv", "id,mt\n2.0,b\n 1 ,a\n"),
        write("r.jsonl", jsonl({"id": 1, "ref": "x"}, {"id": "2", "ref": "y"})),
    )
    assert (corpus.ids, corpus.references) == (["2", "1"], ["y", "x"])


def test_a_sole_text_field_serves_any_role(read, write):
    corpus = read(write("o.csv", "id,text\n1,a\n"), write("r.jsonl", jsonl({"id": 1, "text": "x"})))
    assert (corpus.outputs, corpus.references) == ({"o.csv": ["a"]}, ["x"])


def test_a_system_field_gives_systems_side_by_side(read, write):
    name = write("d.csv", "system,id,mt,ref\nA,1,a1,x\nB,2,b2,y\nB,1,b1,x\nA,2,a2,y\n")
    for corpus in (read(name), read(name, name)):
        assert (corpus.outputs, corpus.references) == ({"A": ["a1", "a2"], "B": ["b1", "b2"]}, ["x", "y"])
    corpus = read(write("e.csv", "model,id,mt\nA,1,a1\nA,2,a2\nB,3,b1\nB,4,b2\n"), ignore_ids=True)
    assert corpus.outputs == {"A": ["a1", "a2"], "B": ["b1", "b2"]}


def test_numbers_are_text_as_written_with_one_warning(read, write, warnings):
    corpus = read(write("d.jsonl", '{"output": 1.50, "reference": 42}\n'))
    assert (corpus.outputs["d.jsonl"], corpus.references) == (["1.50"], ["42"])
    assert type(corpus.references[0]) is str
    assert len(warnings) == 1


def test_a_list_printed_into_a_cell_gets_a_warning(read, write, warnings):
    read(write("d.csv", "mt,references\na,\"['x', 'y']\"\n"))
    assert "line 2: field 'references' looks like a printed list" in warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "foo,bar\na,b\n", "line 1: no field .*'foo', 'bar'.*--output-field"),
        ("d.csv", "mt,output\na,b\n", "'mt' and 'output' could each be the output"),
        ("d.csv", "mt,target,reference\na,b,c\n", "could each be the reference.*--reference-field"),
        ("d.csv", "mt,ref,ref\na,b,c\n", "could each be the reference"),
        ("d.csv", "id,mt\n,a\n", "line 2: field 'id' is empty.*--ignore-ids"),
        ("d.csv", "id,mt\n", "no segments"),
        ("d.csv", "", "no segments"),
        ("d.csv", "system,id,mt\nA,1,a\nA,2,b\nB,1,c\n", "system 'B' lacks 1 segment: 2"),
        ("d.csv", "system,id,mt\nA,1,a\nB,1,b\nB,1,c\n", "line 4: id '1' is repeated"),
        ("d.csv", "system,mt,ref\nA,a,x\nB,b,y\n", "line 3: the references of segment 1 differ"),
        ("d.jsonl", '{"mt": "a"}\n\n{"mt": null}\n', "line 3: field 'mt' is null"),
        ("d.jsonl", '{"mt": {"text": "a"}}', "an object.*'mt.text'"),
        ("d.jsonl", '{"mt": ["a"]}', "a list"),
        ("d.jsonl", '{"mt": "a", "ref": [true]}', "true or false"),
        ("d.jsonl", '{"mt": "a", "mt": "b"}', "could each be the output"),
        ("d.jsonl", '{"mt": "\\ud83d"}', "surrogate"),
        ("d.jsonl", '{"mt": "a"}\n{"mt": "b", "ref": "x"}', "line 2: this record has a field for the ref"),
        ("d.jsonl", '{"mt": "a", "id": 1}\n{"mt": "b"}', "line 2: this record has no field for the id"),
        ("d.jsonl", '{"mt": "a"}\n{"mt": "b', "line 2: this is not valid JSON"),
        pytest.param("d.jsonl", '{"mt": ' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("d.jsonl", jsonl({"mt": "a" * 1_000_001}), "line 1: the segment is longer", id="long"),
        ("d.json", '["a", "b"]', "not a JSON object"),
        ("d.json", '[\n{"mt": "a"},\n{"mt": null}]', "line 3: field 'mt'"),
        ("d.json", '[\n{"mt": "a"}', "line 2: this is not valid JSON"),
        ("d.json", '[{"mt": "a"}]\n[{"mt": "b"}]', "line 2: this is not valid JSON"),
        ("d.json", "[]", "no segments"),
    ],
)
def test_unclear_records_are_refused(read, write, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


@pytest.mark.parametrize(
    "option",
    [{"output_fields": ("no",)}, {"reference_fields": ("no",)}, {"source_field": "no"}, {"id_field": "no"}],
)
def test_a_misspelt_field_is_refused_with_the_real_ones(read, write, option):
    with pytest.raises(InputError, match=r"no field 'no'\. The fields are: 'mt', 'ref'"):
        read(write("d.csv", "mt,ref\na,x\n"), **option)


@pytest.mark.parametrize("content", ['{"out": "a"}\n', "n,out\n1,a\n", "n\tout\n1\ta\n"])
def test_a_field_option_has_standard_input_examined(read, write, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    corpus = read("-", write("ref.de", "Source, they said\n"), output_fields=("out",))
    assert (corpus.outputs, corpus.references) == ({"stdin": ["a"]}, ["Source, they said"])


@pytest.mark.parametrize(("content", "kind"), [('{"mt": "a"}\n', "jsonl"), ("id\tmt\n1\ta\n", "tsv")])
def test_records_under_a_plain_name_are_refused(read, write, warnings, content, kind):
    name = write("d.txt", content)
    assert read(name, format=kind).outputs == {name: ["a"]}
    assert read(name, format="text").outputs == {name: content.splitlines()}
    assert not warnings
    assert read(name, output_fields=("mt",)).outputs == {name: ["a"]}
    with pytest.raises(InputError, match=f"--input-format {kind}"):
        read(name)
    assert read(name, force=True).outputs == {name: content.splitlines()}
    assert f"--input-format {kind}" in warnings[0]


def test_a_format_settles_a_tsv_that_can_be_read_both_ways(read, write):
    name = write("a.tsv", 'id\toutput\n1\t"Come in, please."\n2\tShe did.\n')
    with pytest.raises(InputError, match="--input-format raw-tsv or quoted-tsv"):
        read(name)
    assert read(name, format="raw-tsv").outputs == {name: ['"Come in, please."', "She did."]}
    assert read(name, format="quoted-tsv").outputs == {name: ["Come in, please.", "She did."]}
