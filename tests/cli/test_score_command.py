import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from oracles import close
from tour import commands

import textgauge

A, B, X = "the ferry leaves at noon", "bring a warm coat today", "zzz yyy xxx www vvv"


@pytest.fixture
def files(write):
    return [write("good.txt", A, B), write("half.txt", A, X), "-r", write("reference.txt", A, B)]


def installed(*arguments, **options):
    return subprocess.run(
        [Path(sys.executable).with_name("textgauge"), *arguments], capture_output=True, **options
    )


def test_json_has_a_flat_row_for_each_system_and_default_metric(files, results):
    rows = results("score", *files, "-l", "de-en", "--segments")
    assert [(row["system"], row["metric"]) for row in rows] == [
        (system, metric) for system in ("good.txt", "half.txt") for metric in ("bleu", "chrf", "ter")
    ]
    expected = {
        "language_pair": "de-en",
        "score": 50,
        "segments": [0, 100],
        "higher_is_better": False,
        "edits": 5,
    }
    assert expected.items() <= rows[-1].items()
    assert rows[-1]["signature"].startswith("ter:tokenize=tercom:")


def test_tsv_has_corpus_and_segment_rows(files, run):
    rows = csv.DictReader(
        io.StringIO(run("score", *files, "-m", "wer", "--segments", "-f", "tsv").stdout), delimiter="\t"
    )
    assert [(row["segment"], row["score"]) for row in rows if row["system"] == "half.txt"] == [
        ("", "50.0"),
        ("1", "0.0"),
        ("2", "100.0"),
    ]


@pytest.mark.parametrize(
    ("format", "row"),
    [("text", "half.txt 50.0"), ("markdown", "| half.txt | 50.0 |"), ("latex", r"half.txt & 50.0 \\")],
)
def test_tables_have_a_row_for_each_system_and_the_signature(files, run, format, row):
    text = run("score", *files, "-m", "wer", "--format", format, "--decimals", 1).stdout
    assert row in " ".join(text.split())
    assert "wer:tokenize=none:" in text


def test_warnings_go_to_standard_error_and_into_the_json(write, run):
    result = run("score", write("o.txt", A, ""), "-r", write("r.txt", A, B), "--format", "json")
    (warning,) = json.loads(result.stdout)["warnings"]
    assert "o.txt in 1 of 2 segments (line 2)" in warning
    assert result.stderr == f"warning: {warning}\n"


def test_records_are_joined_by_id_and_keep_their_ids(write, results):
    write("o.jsonl", json.dumps({"id": "b", "text": "x\ny"}), json.dumps({"id": "a", "text": A}))
    write("r.csv", "id,gold", f"a,{A}", 'b,"y', 'x"')
    fields = ["--output-field", "text", "--reference-field", "gold"]
    (row,) = results("score", "o.jsonl", "-r", "r.csv", *fields, "-m", "rougelsum", "--segments")
    assert dict(zip(row["segment_ids"], row["segments"], strict=True)) == {"a": 100, "b": 100}


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (["short.txt", "-r", "reference.txt"], ["short.txt", "reference.txt", "1", "2"]),
        (["latin.txt", "-r", "reference.txt"], ["latin.txt, line 2", "--encoding"]),
        (["absent.txt", "-r", "reference.txt"], ["absent.txt"]),
        (["good.txt"], ["needs references", "-r"]),
        (["good.txt", "-r", "reference.txt", "-m", "blue"], ["Did you mean 'bleu'"]),
        (["good.txt", "-r", "reference.txt", "-l", "german"], ["not a language"]),
        (["good.txt", "-r", "reference.txt", "--threads", "0"], ["threads"]),
    ],
)
def test_bad_input_exits_with_2_and_prints_no_score(files, write, run, arguments, parts):
    write("short.txt", A)
    write("latin.txt", b"ok\ncaf\xe9\n")
    result = run("score", *arguments, status=2)
    assert result.stdout == ""
    assert all(part in result.stderr for part in parts)


def test_standard_input_ends_lines_at_lf_only_and_keeps_tabs_as_text(files):
    text = "\ufeffthe\tferry leaves\u2028at noon\r\nbring\ta warm\rcoat\x85today"
    done = installed("score", "-", "-r", "reference.txt", "--format", "json", input=text.encode())
    assert [row["score"] for row in json.loads(done.stdout)["results"]] == close([100, 100, 0])


def test_score_loads_nothing_that_it_does_not_use(files):
    done = subprocess.run(
        [sys.executable, "-v", "-m", "textgauge", "score", *files], capture_output=True, text=True, check=True
    )
    loaded = {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}
    assert "numpy" in loaded
    assert not loaded & {"rich", "lxml", "scipy", "MeCab", "sentencepiece", "textgauge.metrics.rouge"}


def test_the_demo_equals_sacrebleu_on_the_sample_that_it_writes(write, results, run):
    rows = results("demo", "-o", "sample")
    references = [Path("sample/reference.txt").read_text("utf-8").splitlines()]
    assert len(rows) == 9
    for row in rows:
        outputs = Path("sample", row["system"]).read_text("utf-8").splitlines()
        assert row["score"] == close(getattr(sacrebleu, f"corpus_{row['metric']}")(outputs, references).score)
    write("sample/reference.txt", "my own")
    assert "would be lost" in run("demo", "-o", "sample", status=2).stderr


@pytest.mark.parametrize("format", ["text", "json", "tsv", "markdown", "latex"])
def test_metrics_lists_them_all_or_the_options_of_one(run, format):
    assert "rougelsum" in run("metrics", "--format", format).stdout
    assert "smooth" in run("metrics", "bleu", "--format", format).stdout


def test_every_public_name_exists_and_is_documented():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")
    for name in textgauge.__all__:
        assert getattr(textgauge, name)
        assert f"`{name}" in page


@pytest.mark.parametrize(
    ("more", "remedy"), [(["half.txt"], "Repeat -r"), (["-m", "bleu", "chrf"], "-m bleu,chrf")]
)
def test_a_list_after_one_flag_is_not_read_as_outputs(files, run, more, remedy):
    assert remedy in run("score", "good.txt", "-r", "reference.txt", *more, status=2).stderr


def test_files_whose_sources_or_numbered_ids_show_another_order_are_refused(files, write, run):
    write("o.csv", "source,output", f"two,{B}", f"one,{A}")
    write("r.csv", "source,reference", f"one,{A}", f"two,{B}")
    assert "different orders" in run("score", "o.csv", "-r", "r.csv", status=2).stderr
    write("ids.csv", "idx,output", f"s2,{B}", f"s1,{A}")
    assert "s1 comes after id s2" in run("score", "ids.csv", "-r", "reference.txt", status=2).stderr


def test_the_list_of_commands_has_the_first_line_of_each_ones_help(run):
    listed = " ".join(run("--help").stdout.split())
    for path, command in commands():
        if len(path) == 1:
            assert f"{path[0]} {command.help.splitlines()[0]}" in listed
