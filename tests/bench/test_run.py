import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import scipy.stats
from rouge_score.rouge_scorer import RougeScorer

import textgauge
from textgauge.bench.run import run_benchmark

WORDS = ["the", "ferry", "leaves", "at", "noon", "from", "an", "old", "north", "pier", "today", "again"]
COUNTED = """
import os, textgauge
@textgauge.metric(higher_is_better=True)
def size(output, references):
    if output == os.environ.get("FAIL_ON"):
        raise KeyboardInterrupt
    with open("calls", "a") as calls:
        calls.write(output + "\\n")
    return len(output)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def save(write):
    return lambda examples: write("mine.jsonl", *map(json.dumps, examples))


@pytest.fixture
def examples(save):
    random = np.random.default_rng(0)

    def text():
        return " ".join(random.choice(WORDS, random.integers(5, 12)))

    inputs = [{"source": text(), "references": [text() for _ in range(1 + n % 3)]} for n in range(10)]
    examples = [
        {**shared, "hypothesis": text(), "system": system, "fluency": random.normal()}
        for shared in inputs
        for system in "abcd"
    ]
    save(examples)
    return examples


def calls():
    """The outputs that the plug-in has scored since the last look."""
    path = Path("calls")
    seen = path.read_text().splitlines() if path.exists() else []
    path.write_text("")
    return seen


def load(path):
    return json.loads(Path(path).read_text())


def test_rows_are_the_oracles_with_the_first_reference_and_with_all(examples, results):
    rouge = RougeScorer(["rouge1"])
    oracles = {
        "bleu": lambda output, texts: sacrebleu.corpus_bleu([output], [[text] for text in texts]).score,
        "rouge1": lambda output, texts: np.mean([rouge.score(t, output)["rouge1"].fmeasure for t in texts]),
    }
    rows = results("bench", "run", "mine.jsonl", "-m", "bleu,rouge1", "--statistic", "pearson")
    assert [(row["metric"], row["references"]) for row in rows] == [(m, n) for m in oracles for n in (1, 3)]
    for row in rows:
        oracle = oracles[row["metric"]]
        scores = [
            oracle(example["hypothesis"], example["references"][: row["references"]]) for example in examples
        ]
        expected = scipy.stats.pearsonr([example["fluency"] for example in examples], scores)
        assert (row["value"], row["p_value"]) == pytest.approx(tuple(expected))
        assert (row["dataset"], row["dimension"], row["n"]) == ("mine", "fluency", 40)
        assert row["low"] < row["value"] < row["high"]


def test_the_users_options_beat_the_benchmarks_and_a_signature_repeats_the_row(examples, results):
    rows = results("bench", "run", "mine.jsonl", "-m", "rouge1,rouge1:references=best")
    mean, best = rows[2], rows[6]
    assert "references=mean" in mean["signature"]
    assert mean["value"] != best["value"]
    assert results("bench", "run", "mine.jsonl", "-m", best["signature"])[2]["value"] == best["value"]


def test_the_folders_have_the_originals_names_and_the_scores_own_sign(examples, results):
    rows = results("bench", "run", "mine.jsonl", "-m", "default,ter,rouge1:stem=true", "-o", "out")
    processed = list(load("out/processed/mine.json").values())
    assert set(processed[0]["ref_1"]) == set(processed[0]["ref_3"]) >= {
        "rougeL", "rougeLsum", "sacrebleu", "repetition_1", "abstractness_3", "ter", "rouge1:stem=true",
    }  # fmt: skip
    raw = scipy.stats.kendalltau(*zip(*((e["fluency"], e["ref_3"]["ter"]) for e in processed), strict=True))
    written = load("out/correlation/mine.json.kendalltau")["ref_3"]
    assert written["d_scores"]["fluency"]["ter"] == round(100 * raw.statistic, 1)
    assert written["d_pvalue"]["fluency"]["ter"] == f"{raw.pvalue:.3E}"
    assert [row["value"] for row in rows if row["metric"] == "ter"][-1] == pytest.approx(-raw.statistic)
    assert load("out/processed/mine.about.json")["metrics"]["ter"]["higher_is_better"] is False
    assert list(Path("out/datacards").iterdir())


def test_a_later_run_adds_its_metrics_until_the_data_changes(examples, save, run):
    def held():
        correlated = load("out/correlation/mine.json.pearsonr")["ref_1"]["d_scores"]["fluency"]
        assert list(correlated) == list(next(iter(load("out/processed/mine.json").values()))["ref_1"])
        return correlated

    run("bench", "run", "mine.jsonl", "-m", "ter", "-o", "out")
    first = held()
    run("bench", "run", "mine.jsonl", "-m", "chrf", "-o", "out", "--group", "item")
    assert list(held()) == ["ter", "chrf"]
    assert held()["ter"] == first["ter"]
    save(examples[1:])
    assert "scores of ter were dropped" in run("bench", "run", "mine.jsonl", "-m", "chrf", "-o", "out").stderr
    assert list(held()) == ["chrf"]


def test_anothers_processed_file_is_not_replaced(examples, write, run):
    write("out/processed/mine.json", "{}")
    assert "would be lost" in run("bench", "run", "mine.jsonl", "-o", "out", status=2).stderr
    assert load("out/processed/mine.json") == {}


def test_metrics_that_need_a_source_text_are_skipped_with_a_note(examples, save, run):
    save([{**example, "source": ["ferry | leaves | noon"]} for example in examples])
    result = run("bench", "run", "mine.jsonl", "-m", "sari,chrf")
    assert "mine: skipped sari: the examples have no source text" in result.stderr
    assert "chrf" in result.stdout
    assert "no metric can run" in run("bench", "run", "mine.jsonl", "-m", "sari", status=2).stderr


def test_a_metric_that_refuses_one_language_is_skipped_for_the_set(examples, save, write, run):
    write(
        "english.py",
        "import textgauge",
        "from textgauge.core.errors import UnsupportedLanguage",
        "class English(textgauge.Metric):",
        "    def prepare(self, preparation):",
        "        if preparation.language.code != 'en': raise UnsupportedLanguage('it reads English only.')",
        "        return self",
        "    def statistics(self, batch): return [(len(text), 1) for text in batch.outputs]",
    )
    save([{**example, "language": ("en", "de")[index % 2]} for index, example in enumerate(examples)])
    result = run("bench", "run", "mine.jsonl", "-m", "custom:file=english.py:name=mine,chrf")
    assert "skipped mine: english: it reads English only." in result.stderr


def test_each_example_is_cut_as_its_language_needs_but_not_in_the_original(save, run):
    texts = {
        "zh": "渡轮中午十二点出发",
        "ru": "паром уходит ровно в полдень",
        "en": "the ferry leaves at noon",
    }
    save(
        {"hypothesis": text, "references": [text], "language": language, "score": len(text)}
        for language, text in texts.items()
    )
    for flags, expected in (([], [100, 100, 100]), (["--original"], [0, 0, 100])):
        run("bench", "run", "mine.jsonl", "-m", "rouge2", "-o", "out", *flags)
        assert [record["ref_1"]["rouge2"] for record in load("out/processed/mine.json").values()] == expected


def test_bleu_says_when_short_outputs_score_nothing(examples, save, run):
    save([{**example, "hypothesis": example["references"][0].split()[0]} for example in examples])
    assert "bleu is 0 for 40 of 40 outputs" in run("bench", "run", "mine.jsonl", "-m", "bleu").stderr
    assert "is 0 for" not in run("bench", "run", "mine.jsonl", "-m", "bleu:effective_order=true").stderr


def test_an_installed_metric_joins_the_defaults(examples, write, results, monkeypatch, tmp_path):
    write("site/joiner.py", "def vowels(output): return output.count('e')")
    write("site/joiner-1.dist-info/METADATA", "Name: joiner", "Version: 1")
    groups = (f"[textgauge.{group}]\nvowels = joiner:vowels" for group in ("metrics", "bench_defaults"))
    write("site/joiner-1.dist-info/entry_points.txt", *groups)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert {"vowels", "meteor"} <= {row["metric"] for row in results("bench", "run", "mine.jsonl")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--statistic", "kendal"], "Did you mean 'kendall'"),
        (["-m", "blue"], "there is no metric 'blue'"),
        (["--level", "system", "--group", "input"], "nothing to group"),
        (["--resamples", "-1"], "number of resamples"),
        (["--seed", "-1"], "the seed"),
        (["-o", "mine.jsonl"], "Name a folder"),
    ],
)
def test_bad_options_are_explained(examples, run, arguments, message):
    assert message in run("bench", "run", "mine.jsonl", *arguments, status=2).stderr


class TestCache:
    COMMAND = ("bench", "run", "mine.jsonl", "-m", "custom:file=counted.py", "--resamples", "0")

    @pytest.fixture(autouse=True)
    def plug_in(self, write):
        write("counted.py", COUNTED)

    def test_only_what_is_new_is_scored(self, examples, save, results):
        save(examples + examples)
        first = results(*self.COMMAND)
        # With all references, only the 24 examples that have several are new.
        assert len(calls()) == 40 + 24
        assert (results(*self.COMMAND), calls()) == (first, [])
        save([{**examples[0], "hypothesis": "changed"}, *examples[1:]])
        results(*self.COMMAND)
        assert calls() == ["changed"]

    def test_changed_code_is_noticed(self, examples, write, results):
        before = results(*self.COMMAND)[0]["value"]
        write("counted.py", COUNTED.replace("return len", "return -len"))
        assert results(*self.COMMAND)[0]["value"] == pytest.approx(-before)

    def test_functions_of_one_name_are_not_confused(self, examples):
        first, second = (
            run_benchmark("mine.jsonl", metrics=function).results[0].value
            for function in (lambda output: len(output), lambda output: -len(output))
        )
        assert first == pytest.approx(-second)

    @pytest.mark.parametrize("metric", ["cider", "nist"])
    def test_weights_follow_the_whole_set(self, examples, save, run, metric):
        run("bench", "run", "mine.jsonl", "-m", metric)
        kept = examples[:21]
        save(kept)
        run("bench", "run", "mine.jsonl", "-m", metric, "-o", "out")
        outputs, references = ([example[field] for example in kept] for field in ("hypothesis", "references"))
        expected = textgauge.score(outputs, references=references, metrics=[metric])[metric].segments
        assert [example["ref_3"][metric] for example in load("out/processed/mine.json").values()] == expected

    def test_an_interrupted_run_resumes(self, examples, run, results, monkeypatch):
        with monkeypatch.context() as patch:
            patch.setenv("FAIL_ON", examples[30]["hypothesis"])
            run(*self.COMMAND, status=130)
        calls()
        resumed = results(*self.COMMAND)
        assert examples[0]["hypothesis"] not in calls()
        assert resumed == results(*self.COMMAND, "--no-cache")

    def test_variants_of_a_formula_share_one_pass(self, examples, write, results):
        write(
            "both.py",
            "import textgauge",
            "class Both(textgauge.Metric):",
            "    _formula_options = ('sign',)",
            "    sign: int = 1",
            "    def score_sums(self, sums): return self.sign * sums[:, 0]",
            "    def statistics(self, batch):",
            "        with open('calls', 'a') as calls: calls.write('call\\n' * len(batch.outputs))",
            "        return [[len(text)] for text in batch.outputs]",
        )
        metrics = "custom:file=both.py,custom:file=both.py:sign=-1"
        rows = results("bench", "run", "mine.jsonl", "-m", metrics)
        assert len(calls()) == 40 + 24
        assert rows[0]["value"] == pytest.approx(-rows[4]["value"])

    def test_a_warm_run_warns_as_a_cold_one_does(self, examples, save, run):
        save([{**examples[0], "references": ["?"]}, *examples[1:]])
        cold, warm = (run("bench", "run", "mine.jsonl") for _ in range(2))
        assert "finds no word in the reference" in cold.stderr
        assert (warm.stdout, warm.stderr) == (cold.stdout, cold.stderr)

    @pytest.mark.parametrize(
        "damage", [lambda _: b"", lambda b: b[: len(b) // 3], lambda b: b"\x40" * len(b)]
    )
    def test_damage_costs_only_time(self, examples, results, cache, damage):
        first = results(*self.COMMAND)
        (path,) = cache.glob("*.sqlite")
        path.write_bytes(damage(path.read_bytes()))
        calls()
        assert results(*self.COMMAND) == first
        assert len(calls()) == 40 + 24

    def test_an_unwritable_cache_is_a_warning(self, examples, run, cache):
        cache.write_text("a file")
        assert run(*self.COMMAND).stderr.count("the cache cannot be written") == 1

    def test_no_cache_leaves_nothing(self, examples, run, cache):
        run(*self.COMMAND, "--no-cache")
        assert not cache.exists()

    @pytest.mark.slow
    def test_two_processes_fill_it_together(self, examples, run):
        command = [sys.executable, "-m", "textgauge", *self.COMMAND]
        both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        first, second = (process.communicate()[0] for process in both)
        calls()
        assert first == second == run(*self.COMMAND).stdout
        assert calls() == []


def test_two_processes_give_what_one_gives(data, run, tmp_path):
    asked = [
        "bench",
        "run",
        "pascal50s",
        "wmt19-kk-en",
        "--data",
        data / "nlg",
        "-m",
        "chrf,abstractness1",
        "--no-cache",
        "--resamples",
        20,
        "-f",
        "json",
    ]
    command = [sys.executable, "-m", "textgauge", *map(str, asked), "--threads", "2", "-o", tmp_path]
    two = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(two.stdout) == json.loads(run(*asked, "--threads", 1).stdout)
    assert len(list(tmp_path.glob("correlation/*"))) == 4


def test_beametrics_names_for_metrics_will_do(examples, results):
    def rows(metrics):
        return results("bench", "run", "mine.jsonl", "-m", metrics, "--resamples", 0)

    assert rows("sacrebleu,rouge,repetition_2") == rows("bleu,rouge1,rouge2,rougel,rougelsum,repetition2")
