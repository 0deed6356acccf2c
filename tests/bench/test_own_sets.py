import gzip
import json
from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.bench import catalogue
from textgauge.bench.catalogue import find_datasets
from textgauge.bench.dataset import Card, Dataset, Example

EXAMPLE = Path(__file__).parents[2] / "examples/headlines.py"
RECORDS = [
    {"hypothesis": "a, b", "references": ["it's c", "d"], "fluency": 1.5, "doc_id": 7},
    {"hypothesis": "", "references": ["e", " "], "fluency": 4, "doc_id": 8},
]
PLUGIN = """from textgauge.bench.dataset import *
def load(loading):
    return {}
SET = Dataset(name="mine", card=Card(dimensions={{"q": "good"}}), load=load, {})"""


def load(name, warn=pytest.fail):
    (located,) = catalogue.search_datasets([name], data=(), encoding=None, warn=warn)
    return located.load(warn=warn)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("s.json", [json.dumps(dict(enumerate(RECORDS, 1)))]),
        ("s.json", [json.dumps(dict(enumerate(RECORDS, 1)), indent=2)]),
        ("s.json", [json.dumps(RECORDS)]),
        ("s.jsonl", list(map(json.dumps, RECORDS))),
        ("s.jsonl.gz", [gzip.compress("\n".join(map(json.dumps, RECORDS)).encode())]),
        ("s.csv", ["hypothesis,references,fluency", '"a, b","[""it\'s c"", ""d""]",1.5', ",e,4"]),
        ("s.csv", [",hypothesis,references,fluency", '0,"a, b","[""it\'s c"", \'d\']",1.5', "1,,['e'],4"]),
        ("s.csv", ["Hypothesis;Reference 10;Reference 2;fluency", "a, b;d;it's c;1,5", ";;e;4"]),
        ("s.tsv", ["id\thypothesis\tref_1\tref_2\tfluency", "1\ta, b\tit's c\td\t1.5", "2\t\te\t\t4"]),
    ],
)
def test_every_form_gives_the_same_examples(write, name, lines):
    assert [(e.key, e.hypothesis, e.references, e.scores) for e in load(write(name, *lines))] == [
        ("1", "a, b", ["it's c", "d"], {"fluency": 1.5}),
        ("2", "", ["e"], {"fluency": 4}),
    ]
    assert find_datasets([name])[0].dataset.name == "s"


def test_a_processed_file_is_its_set_and_its_metrics_are_no_dimensions(write):
    record = {"source": None, "hypothesis": "a", "references": ["b"], "score": 1, "ref_1": {"length": 1}}
    for name in "processed.captioning.pascal50s", "mine":
        examples = load(write(name, json.dumps({"0": record, "1": record})))
        assert (examples[0].scores, examples[0].references, examples[0].extra) == ({"score": 1}, ["b"], {})
    assert find_datasets(["processed.captioning.pascal50s"])[0].dataset.design == "pairs"


def test_systems_may_share_an_id(write):
    examples = load(write("s.csv", "id,system,hypothesis,valid", "7,A,a,1", "7.0,B,b,0"))
    assert [(e.key, e.input, e.system, e.scores) for e in examples] == [
        ("7.A", "7", "A", {"valid": 1}),
        ("7.B", "7", "B", {"valid": 0}),
    ]


def test_what_is_left_out_is_said(write):
    name = write("s.csv", "hypothesis,q,year,share,note", "a,1,2020,5%,fine", "b,,2021,7%,poor")
    examples = load(name, warn=(warnings := []).append)
    assert [example.scores for example in examples] == [{"q": 1}, {}]
    assert len(warnings) == 3
    assert all(word in warning for word, warning in zip(["year", "share", "missing"], warnings, strict=True))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["hypothesis,q,r", "a,1,1", "b,2x,1"], "line 3: key 'q': found '2x'"),
        (["hypothesis,q", "a,1", "b,inf"], "line 3: key 'q'"),
        (["hypothesis,q,q", "a,1,1"], "two columns are named 'q'"),
        (["text,q", "a,1"], "no 'hypothesis'"),
        (["hypothesis,note", "a,b"], "no field holds human scores"),
        (["hypothesis,q"], "no examples"),
        (["id,hypothesis,q", "x,a,1", "x,b,2"], "line 3: the id 'x' occurs twice"),
        (["hypothesis,references,q", "a,['b' 'c'],1"], "line 2: key 'references': this begins as a list"),
        (["hypothesis,references,q", "a,b,1", "c,,2"], "key '2': there is no reference"),
        (['{"k": {"hypothesis": null, "q": 1}}'], "key 'k' > 'hypothesis': found null"),
        (['{"k": {"hypothesis": "a", "q": 1}, "l": 3}'], "key 'l': found 3"),
        (['{"k": {"hypothesis": "a", "q": 1}, "k": {}}'], "the key 'k' occurs twice"),
        (['{"k": {"hypothesis": "\\ud800", "q": 1}}'], "key 'k': a text has half of a surrogate"),
        (['{"hypothesis": "a", "q": 1}', '{"hypothesis": "a", "q": true}'], "line 2: key 'q'"),
        (['{"hypothesis": "a", "q": 1}', '{"hypothesis": "a'], "line 2: this is not valid JSON"),
    ],
)
def test_a_malformed_example_is_named(write, lines, message):
    with pytest.raises(InputError, match=f"^mine.*{message}"):
        load(write("mine", *lines))


def test_a_plugin_adds_a_set_with_its_card(results, tmp_path):
    (card,) = results("bench", "cards", EXAMPLE, "-o", tmp_path)
    assert (card["dataset"], card["examples"], card["references"]) == ("headlines", 6, 1)
    assert "The headline says what happened." in (tmp_path / "headlines.md").read_text()


def test_a_plugin_reads_the_files_beside_it(write):
    examples = (
        "[Example(key=t, hypothesis=t, references=['r', ''], scores={'q': 1}) for t in loading.lines('t')]"
    )
    name = write("own/p.py", PLUGIN.format(examples, "files=['t']"))
    with pytest.raises(InputError, match="put t in a folder"):
        load(name)
    write("own/t", "a")
    assert [(example.hypothesis, example.references) for example in load(name)] == [("a", ["r"])]


@pytest.mark.parametrize(
    ("examples", "declared", "message"),
    [
        ("1 / 0", "", r"p\.py, line 3: .*ZeroDivisionError"),
        ("[{}]", "", "gave a dict"),
        ("[Example(key='k', hypothesis='', references='ab', scores={'q': 1})]", "", "'k': the references"),
        ("[Example(key='k', hypothesis='', scores={'q': float('nan')})]", "", "'k': q is nan"),
        ("[Example(key='k', hypothesis='', scores={'z': 1})]", "", "'z' is not among"),
        ("[Example(key='k', hypothesis='', scores={'q': 1})] * 2", "", "two examples have this key"),
        ("[Example(key='k', hypothesis='', scores={'q': 1})]", "design='pairs'", "left over"),
        ("[]", "metrics='sari'", "lists for files and metrics"),
    ],
)
def test_a_plugins_faults_are_named(write, examples, declared, message):
    with pytest.raises(InputError, match=message):
        load(write("p.py", PLUGIN.format(examples, declared)))


def test_an_installed_package_adds_a_set(monkeypatch, results, tmp_path):
    dataset = Dataset(
        name="x", card=Card(), load=lambda _: [Example(key="k", hypothesis="", scores={"q": 1})]
    )
    monkeypatch.setattr(catalogue, "entry_points", {"datasets": {"x": lambda: dataset}}.get)
    assert [list(located.card().dimensions) for located in find_datasets(data=[tmp_path])] == [["q"]]
    assert results("bench", "list", "--data", tmp_path)[-1]["dataset"] == "x"


def test_a_card_keeps_users_text_as_text(write, run):
    run("bench", "cards", write("s.csv", "hypothesis,<b>|q", "a,1"), "-o", "cards")
    assert r"\<b\>\|q" in Path("cards/s.md").read_text()
