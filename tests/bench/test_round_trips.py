"""Users' own files through `bench run -o`, and that folder through `bench run` and `bench tables` again."""

import json
from pathlib import Path

import pytest

from textgauge import InputError, InputWarning
from textgauge.bench.catalogue import find_datasets
from textgauge.bench.run import run_benchmark
from textgauge.bench.tables import bench_tables

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

# By length, people prefer the longer output in two pairs of three.
RECORDS = [
    {"hypothesis": "a " * length, "references": ["a b"], "fluency": score}
    for length, score in [(2, 1), (1, 0), (9, 1), (8, 0), (3, 1), (7, 0)]
]
PAIRS = f"""from textgauge.bench.dataset import *
def load(loading):
    return [
        Example(key=str(at), hypothesis=r["hypothesis"], references=["a b"], scores={{%r: r["fluency"]}})
        for at, r in enumerate({RECORDS!r})
    ]
SET = Dataset(name=%r, card=Card(task=%r), load=load, design=%r)"""


def bench(name, metric="length", **options):
    return run_benchmark(name, metrics=metric, resamples=0, cache=False, **options)


@pytest.fixture
def own(write):
    def saved(name="mine.jsonl", records=RECORDS, **more):
        write(name, *(json.dumps(record | more) for record in records))
        return name

    return saved


@pytest.mark.parametrize(("name", "task"), [("mine", ""), ("pascal50s", "captioning")])
def test_a_processed_file_keeps_its_pairs_when_it_is_run_again(write, name, task):
    write("set.py", PAIRS % ("score", name, task, "pairs"))
    bench("set.py", output="out")
    with pytest.raises(InputError, match="also an input"):
        bench(f"out/processed/{name}.json", output="out")
    again = bench(f"out/processed/{name}.json", output="again")
    assert {row.statistic: row.value for row in again.results} == pytest.approx(
        {"accuracy": 2 / 3, "pearson": 1 / 3, "kendall": 1 / 3}
    )
    assert json.loads(Path(f"again/processed/{name}.about.json").read_text())["design"] == "pairs"


def test_a_processed_translation_set_keeps_its_languages(write):
    write("set.py", PAIRS % ("adequacy", "wmt16-en-ru", "translation", "ratings"))
    bench("set.py", output="out")
    (located,) = find_datasets(["out/processed/wmt16-en-ru.json"])
    assert (located.dataset.source_language, list(located.dataset.card.languages)) == ("en", ["ru"])


def test_a_file_named_like_a_set_of_the_paper_does_not_fill_its_column(own):
    bench(own("asset.jsonl"), output="out")
    (table,) = bench_tables("out", statistics="pearson").tables
    assert (table.kind, table.columns[0].short_name) == ("further", "asset (own)")


def test_the_page_never_replaces_a_description(own, run):
    bench(own(), output="out")
    about = Path("out/processed/mine.about.json")
    before = about.read_bytes()
    assert "also an input" in run("bench", "tables", "out", "--html", about, status=2).stderr
    assert about.read_bytes() == before


@pytest.mark.parametrize("name", [".mine.jsonl", "mine.about.jsonl"])
def test_a_set_that_the_tables_would_pass_over_is_not_written(own, name):
    with pytest.raises(InputError, match="Rename it"):
        bench(own(name), output="out")


def test_a_missing_extra_value_is_written_as_json(own):
    bench(own(note=float("nan")), output="out")
    records = json.loads(Path("out/processed/mine.json").read_text(), parse_constant=pytest.fail)
    assert records["1"]["note"] is None


def test_an_empty_column_is_explained(own):
    bench(own(fluency=3), output="out")
    with pytest.warns(InputWarning, match="no metric has a value for fluency"):
        bench_tables("out")


@pytest.mark.parametrize("nested", [{"meaning": 3}, [{"meaning": 3}, {"meaning": 4}]])
def test_nested_scores_are_not_passed_over_silently(own, nested):
    assert "inside 'ratings' are no dimensions" in bench(own(ratings=nested)).warnings[0]


def test_references_under_another_name_are_pointed_out(own):
    assert "If 'target' holds them" in bench(own(references=[], target="a b")).warnings[0]


def test_the_remedy_for_an_unnamed_language_is_one_that_the_benchmark_has(own):
    notes = " ".join(bench(own(references=["猫坐在垫子上面"]), "bleu").warnings)
    assert "field 'language'" in notes
    assert "-l," not in notes
