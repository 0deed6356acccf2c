import csv
import json
import sys
from pathlib import Path

import pytest

import textgauge

DOCTYPE = "<!DOCTYPE a [<!ELEMENT a (b*)><!ELEMENT b (#PCDATA)>]>"
# The input is the output, so each test writes what it wants scored.
ECHO = """
class AutoMarkup:
    def automarkup(self, input_text, prompt, context):
        context.write_file("prompt.seen", prompt)
        with open("calls", "a") as calls:
            calls.write(".")
        if "raise" in input_text:
            raise KeyError("boom")
        return None if "none" in input_text else input_text
"""


def document(*texts):
    """3 tokens, and 4 for each text."""
    return f"<a>{''.join(f'<b>{text}</b>' for text in texts)}</a>"


@pytest.fixture(autouse=True)
def case(write, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    write("echo.py", ECHO)

    def case(name, output, *references):
        write(f"data/{name}.txt", output)
        for number, reference in enumerate(references, 1):
            write(f"data/{name}{f'.{number}' * (number > 1)}.xml", DOCTYPE + reference)

    return case


def means(*arguments, **options):
    results = textgauge.run_markup(*arguments, **{"engines": "echo.py", "replace": True, **options})
    return {(row.metric, row.schema): row for row in results.averages}


def test_the_overall_figure_is_the_mean_of_schema_means_and_engines_run_once(case, write, run):
    case("one/a", document("x"), document("x"))
    case("one/b", document("y"), document("x"))  # 1 of 7
    case("deep/two/c", document("y", "z"), document("x", "x"))  # 2 of 11
    write("data/one/prompt.txt", "Use b.")
    lines = run("markup", "run", "-e", "echo.py").stdout.split("\n")
    assert lines[:2] == ["Processing echo with xater", "     deep/two"]
    assert "            one/b.txt (out/echo/one/b/b.xml): 14.29%" in lines
    assert "     Average echo / xater / one: 7.14%" in lines
    assert f"     Average echo / xater: {(100 / 14 + 200 / 11) / 2:.2f}%" in lines
    assert Path("calls").read_text() == "..."
    assert Path("out/echo/one/a/prompt.seen").read_text() == "Use b.\n"
    assert "Average echo / validation: 0.00%" in Path("out/log.txt").read_text()
    assert "echo for: data/one/a.txt\t" in Path("out/timing.tsv").read_text()


@pytest.mark.parametrize(("scale", "score"), [("error", 100 / 11), ("original", 100 - 100 / 11)])
def test_the_best_reference_counts_and_the_side_files_are_about_it(case, results, scale, score):
    case("s/a", document("x", "y"), document("p", "q"), document("x", "z"), document("r"))
    row = results("markup", "run", "-e", "echo.py", "--scale", scale)[0]
    assert (row["score"], row["reference"]) == (pytest.approx(score), "data/s/a.2.xml")
    diff = Path("out/echo/s/a/a.xater_metric.txt").read_text()
    assert [line for line in diff.split("\n")[3:] if line[:1] in ("-", "+")] == ["-z", "+y"]
    assert "\nz\n" in Path("out/echo/s/a/a.xml__xater_metric/referenced_tokenized.txt").read_text()
    assert (
        'reference_file: "data/s/a.2.xml"' in Path("out/echo/s/a/a.xml__xater_metric.report.yml").read_text()
    )


def test_another_inputs_reference_is_not_captured(case):
    case("s/a", document("y"), document("x"))
    case("s/a.2", document("y"), document("y"))
    assert means()["xater", None].score == pytest.approx(100 / 14)


def test_an_engines_line_ends_are_read_as_those_of_a_file(write):
    write("data/s/a.txt", "x")
    Path("data/s/a.xml").write_bytes(b"<a>\r\nx\r\n</a>")
    write("copy.py", ECHO.replace("else input_text", "else open('data/s/a.xml', newline='').read()"))
    results = textgauge.run_markup(engines="copy.py", metrics="xater", tokenizer="char")
    assert [row.score for row in results.documents] == [0]


@pytest.mark.parametrize("name", ["b.TXT", "a.2.XML", "Prompt.txt"])
def test_a_name_in_the_wrong_case_is_not_passed_over_in_silence(case, write, run, name):
    case("s/a", document("x"), document("x"))
    write(f"data/s/{name}", document("y"))
    assert f"Rename 1 file (data/s/{name})" in run("markup", "run", "-e", "dummy").stderr


def test_bad_and_missing_outputs_stay_in_the_averages(case, write):
    for name, text in {
        "good": document("x"),
        "cut": "<a><b>x",
        "empty": "",
        "e": "raise",
        "n": "none",
    }.items():
        case(f"s/{name}", text, document("x"))
    case("s/alone", document("x"))
    row = means()["xater", None]
    assert (row.score, row.inputs, row.scored) == (80, 6, 5)
    assert (row.malformed, row.failed, row.no_reference) == (2, 2, 1)
    assert "KeyError" in Path("out/echo/s/e/log.txt").read_text()
    assert Path("out/echo/s/e/e.xml").read_text() == ""


def test_a_run_without_any_reference_has_no_score(case):
    case("s/a", document("x"))
    assert means()["xater", None].score is None


def test_omitting_the_doctype_does_not_escape_validation(case, write):
    case("s/a", "<a><b/><b/><c/></a>", document("x"))
    write("data/s/a.2.xml", document("x"))
    assert means()["validation", None].score == 50  # 2 errors in 4 nodes
    assert (
        len(Path("out/echo/s/a/a.xml__validation_error_metric/dtd_errors.txt").read_text().splitlines()) == 2
    )


@pytest.mark.parametrize(
    ("reference", "message"), [("<a>", "not well-formed"), ('<!DOCTYPE a SYSTEM "a.dtd"><a/>', "--catalog")]
)
def test_a_bad_reference_stops_the_run_before_any_engine(case, write, run, reference, message):
    case("s/a", document("x"))
    write("data/s/a.xml", reference)
    error = run("markup", "run", "-e", "echo.py", status=2).stderr
    assert "data/s/a.xml" in error
    assert message in error
    assert not Path("calls").exists()


def test_replace_deletes_only_what_a_run_wrote(case, write, run):
    case("s/a", document("x"), document("x"))
    write("mine/thesis.txt", "years")
    for folder in ("mine", ".", "data"):
        run("markup", "run", "-o", folder, "--replace", status=2)
    run("markup", "run", "-e", "echo.py")
    run("markup", "selftest"), run("markup", "selftest")
    assert "--replace" in run("markup", "run", status=2).stderr
    run("markup", "selftest", "-o", "out", status=2)
    run("markup", "run", "-e", "dummy", "--replace")
    assert not Path("out/echo").exists()
    assert Path("out/test_metrics").exists()
    write("out/dummy/notes.txt", "mine")
    assert "dummy/notes.txt" in run("markup", "run", "--replace", status=2).stderr
    assert all(Path(name).exists() for name in ("mine/thesis.txt", "out/dummy/notes.txt", "out/index.html"))


def test_texts_stay_text_in_the_spreadsheet_and_the_page(case, run):
    case("s/a", "=1+1 <script>ü", document("x"))
    run("markup", "run", "-e", "echo.py", "-m", "xater")
    with open("out/results.csv", encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert list(row.values())[:7] == ["s/a.txt", "echo", "xater", "100.0", "%", *["'=1+1 <script>ü\n"] * 2]
    page = Path("out/index.html").read_text("utf-8")
    assert "<script" not in page
    assert "<del>&lt;a" in page


def test_filter_operation_and_saving_test_cases(case, write):
    case("s/a", document("y"), document("x"))
    case("s/b", "<cut"), case("s/c", document("x"))
    options = {"operation": "fix", "metrics": "xater", "filter_file": write("filter", "s/[ab]*")}
    assert means(save_as_test_cases=True, **options)["xater", None].score is None
    assert [path.name for path in Path("data/s").glob("*.fix.xml")] == ["a.fix.xml"]
    row = means(**options)["xater", None]
    assert (row.score, row.inputs, row.no_reference) == (0, 2, 1)


def test_text_metrics_run_on_the_xml_tokens(case):
    case("s/a", "<a>\n  <b>x   y</b><b>z</b>\n</a>", document("x y", "z"))
    case("t/a", document("two words"), document("x"))
    rows = means(metrics="wer,chrf,nist")
    assert (rows["wer", "s"].score, rows["chrf", "s"].score) == (0, 100)
    assert rows["wer", "t"].score == pytest.approx(100 / 7)


def test_the_tokens_are_normalized_but_validation_sees_the_document_as_it_is(write):
    def scores(text):
        rows = textgauge.score_markup(
            write("h", document(text)), reference_files=write("r", document("café"))
        )
        return [row.score for row in rows.documents]

    assert scores("cafe\u0301") == [0, 0]
    assert scores("café\x01")[1] > 0  # XML allows no such character.


def test_a_metric_that_reads_the_input_gets_its_lines_as_tokens(write):
    files = {"reference_files": write("r", document("x y")), "source_file": write("s", "x  y", "", "z")}
    (row,) = textgauge.score_markup(write("h", document("z")), metrics="sari", **files).documents
    expected = textgauge.score_segment(
        "<a > <b > z </b> </a>",
        references="<a > <b > x_y </b> </a>",
        source="x_y z",
        metric="sari:tokenize=none",
    )
    assert row.score == expected


def test_plugins_with_the_originals_imports(case, write):
    write(
        "markup_engines/base.py",
        "from markup_engines.types import MarkupEngine",
        "class AutoMarkup(MarkupEngine):",
        f"    def automarkup(self, input_text, prompt): return {document('x')!r}",
        "    def output_parameters(self, outdir): (outdir / 'model.txt').write_text(self.name)",
    )
    write(
        "markup_engines/old_automarkup.py", "from markup_engines import base", "AutoMarkup = base.AutoMarkup"
    )
    write(
        "markup_engines/no_automarkup.py", "class AutoMarkup:", "    def __init__(self): assert 0, 'no key'"
    )
    write("markup_engines/broken_automarkup.py", "import absent_library")
    write(
        "metric_engines/size_metric.py",
        "from metric_engines.types import MetricInput",
        "class MetricEngine:",
        "    unit = ' tokens'",
        "    def calculate(self, input: MetricInput, output_dir):",
        "        with input.profile_logger.log_time('counting'):",
        "            (output_dir / 'seen').write_text(input.reference_text)",
        "        return len(input.reference_tokens)",
    )
    case("s/a", "x", document("x", "y"), document("x"))
    results = textgauge.run_markup()
    scores = {row.metric: row.score for row in results.documents if row.system == "old_automarkup"}
    assert scores == {"xater": 0, "validation": 0, "size_metric": 11}
    assert "<b>y</b>" in Path("out/old_automarkup/s/a/a.xml__size_metric/seen").read_text()
    assert Path("out/old_automarkup/model.txt").read_text() == "old_automarkup"
    assert "counting\t" in Path("out/timing.tsv").read_text()
    assert all(word in " ".join(results.warnings) for word in ("no key", "absent_library"))
    assert not [name for name in sys.modules if name.startswith(("markup_engines", "metric_engines"))]


def test_a_plugin_that_declares_concurrency_gets_it(case, write):
    write(
        "many.py",
        "import threading",
        "class AutoMarkup:",
        "    concurrency, together = 3, threading.Barrier(3, timeout=60)",
        "    def automarkup(self, input_text, prompt):",
        "        self.together.wait()",
        "        from markup_engines import types",
        "        return input_text",
    )
    for name in "abc":
        case(f"s/{name}", document(name), document(name))
    assert means(engines="many.py")["xater", None].score == 0
    assert "markup_engines" not in sys.modules


def test_a_failing_metric_leaves_no_average_or_halts(case, write, run):
    write("m.py", "class MetricEngine:", "    def calculate(s, i, o): return 7 / len(i.hypothesis_tokens)")
    case("s/a", document("x"), document("x")), case("s/b", "", document("x"))
    case("t/a", document("x"), document("x"))
    rows = means(metric_engines="m.py")
    assert [rows["m", schema].score for schema in ("s", "t", None)] == [None, 1, None]
    arguments = ("markup", "run", "-e", "echo.py", "--metric-engines", "m.py", "--replace")
    assert "m.py, line 2" in run(*arguments, "--halt-on-error", status=2).stderr
    run(*arguments)


def test_tokenizers(write, results):
    write("words.py", "class Tokenizer:", "    def tokenize(self, text): return text.split()")
    arguments = ("markup", "score", write("h", "c d a b"), "-r", write("r", "a b c d"), "--tokenizer")
    rows = results(*arguments, "words.py", "-m", "xater,wer")
    assert [row["score"] for row in rows] == [25, 100]  # one shift; four substitutions
    assert results(*arguments, "words.py", "-m", rows[0]["signature"])[0]["score"] == 25
    write("h", "a b c x")
    assert results(*arguments, "char", "-m", "xater")[0]["score"] == 100 / 8


def test_score_has_the_keys_of_score_and_its_signature_repeats_it(write, run, results):
    arguments = ["markup", "score", write("h.xml", document("é").encode("utf-16"))]
    arguments += ["-r", write("r.xml", document("x", "y")), "-r", write("r2.xml", document("e"))]
    for row in results(*arguments, "-m", "xater,chrf,bleu"):
        assert {"system", "language_pair", "metric", "score", "signature", "higher_is_better"} <= row.keys()
        again = json.loads(run(*arguments, "-m", row["signature"], "-f", "json").stdout)
        assert (again["results"][0]["score"], again["warnings"]) == (row["score"], [])
    assert results(*arguments)[0]["score"] == pytest.approx(100 / 7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run -e dumy", "Did you mean 'dummy'"),
        ("run -e chat", "Add :model="),
        ("run -e chat:model=local", "no service is named"),
        ("run -e gpt-4", "no engine can run"),
        ("run -e dummy:size=1", "no option 'size'"),
        ("run -e absent.py", "no such engine file"),
        ("run -e dummy:name=log.txt", "is taken"),
        ("run --metric-engines absent/*.py", "no file matches"),
        ("run --datadir absent", "no such data folder"),
        ("run --save-as-test-cases", "your own data"),
        ("run --tokenizer word", "no tokenizer 'word'"),
        ("selftest --datadir .", "no test here"),
        ("score echo.py", "needs a reference"),
    ],
)
def test_mistakes_are_named(run, arguments, message):
    assert message in run("markup", *arguments.split(), status=2).stderr
    assert not Path("out").exists()


def test_the_example_runs_anywhere(results):
    rows = results("markup", "run")
    scores = {(row["system"], row["metric"], row.get("input")): row["score"] for row in rows}
    # The engine has p for warning, so both tags differ among 15 tokens.
    assert scores["rules_automarkup", "xater", "notice/ferry.txt"] == pytest.approx(200 / 15)
    assert scores["rules_automarkup", "validation", None] == 0
    perfect = [row["system"] for row in results("markup", "selftest", "-m", "xater") if row["score"] == 0]
    assert perfect == ["porridge.identical.xml"]


def test_the_selftest_gives_the_originals_values_with_the_modular_dtds(data, results):
    catalog = data / "markup/dtd/dita-original/technicalContent/catalog.xml"
    rows = results("markup", "selftest", "--datadir", data / "markup/test_metrics", "--catalog", catalog)
    # Edits among 37 tokens by pyter3, and the original's validation errors.
    expected = {"empty": (34, 100), "identical": (0, 0), "nomarkup": (34, 100), "notext": (8, 0)}
    expected["textchanged"] = (4, 0)
    assert [row["system"] for row in rows[::2]] == [f"1.{name}.xml" for name in expected]
    assert [row["score"] for row in rows] == pytest.approx(
        [score for edits, invalid in expected.values() for score in (100 * edits / 37, invalid)]
    )


def test_a_built_in_metric_that_fails_on_one_output_still_scores_the_others(case, monkeypatch):
    monkeypatch.setattr("textgauge.metrics.xml.xater.MAX_TOKENS", 10)
    case("s/a", document("y"), document("x"))  # 1 of 7
    case("s/long", document("x", "y", "z"), document("x"))
    results = textgauge.run_markup(engines="echo.py", metrics="xater")
    assert [row.score for row in results.documents] == [pytest.approx(100 / 7), None]
    (failure,) = (warning for warning in results.warnings if warning.kind == "metric-failed")
    assert (failure.metric, failure.segments) == ("xater", ("out/echo/s/long/long.xml",))


def test_a_plugin_metric_is_not_called_again_for_what_it_has_scored(case, write):
    write(
        "m.py",
        "class MetricEngine:",
        "    def calculate(self, input, output_dir):",
        "        with open('scored', 'a') as log: log.write(input.input_file.stem)",
        "        return 1 / len(input.hypothesis_tokens)",
    )
    case("s/a", document("x"), document("x")), case("s/b", "", document("x"))
    case("s/c", document("x"), document("x"))
    means(metric_engines="m.py")
    assert [Path("scored").read_text().count(name) for name in "ac"] == [1, 1]


def test_a_document_gets_the_formula_of_a_corpus_and_a_reason_for_its_zero(case):
    case("s/short", "<a/>", "<a/>")  # 3 tokens, so no 4-gram; sentence BLEU would be 100
    case("s/long", document("x"), document("x"))
    results = textgauge.run_markup(engines="echo.py", metrics="bleu")
    assert [row.score for row in results.documents] == [100, 0]
    (warning,) = results.warnings
    assert warning.startswith("bleu, for 1 output (out/echo/s/short/short.xml): the corpus score is 0")


def test_a_warning_about_the_text_comes_whole_and_once(case):
    case("s/a", document("cafe\u0301"), document("café"))
    results = textgauge.run_markup(engines="echo.py", metrics="wer,chrf")
    (warning,) = results.warnings
    assert warning.startswith("Unicode forms or invisible characters were normalized")
    assert "out/echo/s/a/a.xml" in warning


def test_a_file_of_the_earlier_run_that_is_now_a_reference_is_not_deleted(case, run):
    case("s/a", document("x"))
    run("markup", "run", "-e", "echo.py")
    Path("data/s/a.xml").symlink_to(Path("out/echo/s/a/a.xml").resolve())
    assert "also an input" in run("markup", "run", "-e", "dummy", "--replace", status=2).stderr
    assert Path("data/s/a.xml").exists()
