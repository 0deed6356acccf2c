import json
import random
from pathlib import Path

import pytest
from sacrebleu import sentence_chrf
from scipy.stats import pearsonr

import textgauge
from textgauge import InputError, InputWarning
from textgauge.tuning.data import TrainingOutput, TrainingSet
from textgauge.tuning.features import segment_groups

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

rng = random.Random(0)
WORDS = [f"{a}{b}" for a in ("ka", "mi", "su", "to", "ne") for b in ("lon", "rak", "vit", "bem")]
REFERENCES = [" ".join(rng.choices(WORDS, k=rng.randint(5, 12))) for _ in range(120)]
OUTPUTS = [" ".join(rng.choice([w, w, "xx"]) for w in text.split()) for text in REFERENCES]
CHRF = [sentence_chrf(o, [r]).score for o, r in zip(OUTPUTS, REFERENCES, strict=True)]
# A relation that the fit can recover exactly.
HUMAN = [chrf - 3 * len(output.split()) for chrf, output in zip(CHRF, OUTPUTS, strict=True)]
FIT = ["-m", "chrf,length", "-o", "fit.json"]


def from_lists(outputs=OUTPUTS, **options):
    return textgauge.tune(outputs, **{"references": REFERENCES, "judgments": HUMAN} | options)


def predictions(file="fit.json"):
    return textgauge.score(OUTPUTS, references=REFERENCES, metrics=file)[file].segments


@pytest.fixture
def files(write):
    return [write("out", *OUTPUTS), "-r", write("ref", *REFERENCES), "--human", write("human", *HUMAN)]


def test_a_bare_column_is_fitted_and_each_input_is_measured_beside_it(files, results):
    tuned, chrf, length, *_ = results("tune", *files, *FIT)
    assert predictions() == pytest.approx(HUMAN, abs=0.01)
    assert (tuned["metric"], tuned["n"], tuned["value"]) == ("tuned", 120, pytest.approx(1))
    assert chrf["value"] == pytest.approx(pearsonr(CHRF, HUMAN).statistic)
    assert length["value"] > 0 > length["weight"]
    assert json.loads(Path("fit.json").read_text())["fitted"]["cross_validated"] == tuned["value"]


def test_lists_with_gaps_blanks_and_penalties(write):
    penalties = [None, *(-value for value in HUMAN[1:])]
    options = {"judgments": penalties, "lower_is_better": True, "metrics": "chrf,length"}
    tuning = from_lists([*OUTPUTS[:-1], ""], file="fit.json", **options)
    assert (tuning.fitted.outputs, len(tuning.warnings)) == (118, 2)
    assert predictions() == pytest.approx(HUMAN, abs=0.01)


def test_several_files_of_examples_are_pooled(write, results):
    rows = list(zip(OUTPUTS, REFERENCES, HUMAN, strict=True))
    write("a.jsonl", *(json.dumps({"hypothesis": o, "reference": r, "q": h}) for o, r, h in rows[:50]))
    write("b.csv", "hypothesis,reference,q", *(f"{o},{r},{h}" for o, r, h in rows[50:]))
    agreement = results("tune", "a.jsonl", "b.csv", *FIT)
    assert {row["data"]: row["n"] for row in agreement} == {None: 120, "a.jsonl": 50, "b.csv": 70}
    assert predictions() == pytest.approx(HUMAN, abs=0.01)


def test_judgments_are_joined_by_key_not_by_order(files, write, run):
    write(
        "human", "system,segment,score", *(f"out,{index + 1},{HUMAN[index]}" for index in range(119, 0, -2))
    )
    run("tune", *files, *FIT)
    assert predictions() == pytest.approx(HUMAN, abs=0.01)


def test_a_database_supplies_the_texts(write, run):
    lines = [
        (f"SOURCE s{index}", f"TARGET {round(CHRF[index] / 11)} {OUTPUTS[index]}") for index in range(120)
    ]
    run("db", "import", "team.db", write("judged", *(line for pair in lines for line in pair)))
    texts = ["-s", write("src", *(f"s{index}" for index in range(120))), "-r", write("ref", *REFERENCES)]
    run("tune", "--human", "team.db", *texts, *FIT)
    assert predictions() == pytest.approx([chrf / 11 for chrf in CHRF], abs=0.3)


def test_rankings_give_a_metric_that_orders_pairs_as_the_judges_did(write):
    rivals = [" ".join(text.split()[:4]) for text in REFERENCES]
    theirs = [sentence_chrf(o, [r]).score - 3 * 4 for o, r in zip(rivals, REFERENCES, strict=True)]
    leads = [a - b if abs(a - b) > 3 else 0 for a, b in zip(HUMAN, theirs, strict=True)]
    rankings = [
        textgauge.Ranking(
            textgauge.Key(segment=str(index)), ((1 + (lead < 0), ("a",)), (1 + (lead > 0), ("b",)))
        )
        for index, lead in enumerate(leads, 1)
    ]
    tuning = textgauge.tune(
        [write("a", *OUTPUTS), write("b", *rivals)],
        reference_files=write("ref", *REFERENCES),
        human=textgauge.Judgments(rankings=rankings),
        metrics="chrf,length",
    )
    tuned, chrf, _ = tuning.agreement
    assert (tuned.statistic, tuned.value, tuned.n) == ("tau-wmt14", 1, sum(map(bool, leads)))
    assert chrf.value < 1


def test_a_source_or_a_reference_ties_outputs_together_across_sets():
    long = "a reference of more than twenty letters"
    first = [
        TrainingOutput("o", ["yes"], "Eins zwei", "1"),
        TrainingOutput("o", [long], "drei", "2"),
        TrainingOutput("o", ["r"], "vier", "3"),
    ]
    second = [
        TrainingOutput("o", ["other"], "eins  zwei", "3"),
        TrainingOutput("o", [long], "trois", "4"),
        TrainingOutput("o", ["r"], None, "5"),
        TrainingOutput("o", ["yes"], "another question", "1"),
    ]
    sets = [
        TrainingSet(name="", language=None, dimension="", outputs=rows, gold=None) for rows in (first, second)
    ]
    assert segment_groups(sets).tolist() == [0, 1, 2, 0, 1, 2, 3]


def test_a_useless_combination_and_few_judgments_get_warnings():
    with pytest.warns(InputWarning) as caught:
        from_lists(OUTPUTS[:30], references=REFERENCES[:30], judgments=CHRF[:30], metrics="chrf,ter")
    few, beaten = (str(warning.message) for warning in caught)
    assert few.startswith("30 distinct segments are few")
    assert "does not beat chrf" in beaten


@pytest.mark.parametrize("moved", [["fits", "lib"], ["fits/fit.json"], ["fits/fit.json", "lib/n.py"]])
def test_files_are_found_after_a_move(write, moved):
    write("lib/n.py", "def n(output): return len(output.split())")
    from_lists(metrics="chrf,custom:file=lib/n.py", file="fits/fit.json")
    Path("new/home").mkdir(parents=True)
    for path in map(Path, moved):
        path.rename(Path("new/home", path.name))
    (file,) = Path("new").rglob("fit.json")
    assert predictions(str(file)) == pytest.approx(HUMAN, abs=0.01)


def test_a_tuned_input_and_a_changed_file_within_it(write):
    write("n.py", "def n(output): return len(output.split())")
    from_lists(metrics="ter,custom:file=n.py:name=n", file="inner.json", language="en")
    from_lists(metrics="tuned:file=inner.json:name=inner", file="fit.json")
    with pytest.raises(InputError, match="also an input"):
        from_lists(metrics="fit.json", file="n.py")
    write("n.py", "def n(output): return 2 * len(output)")
    with pytest.warns(InputWarning, match="its input inner: its input n: the content"):
        predictions()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judgments": HUMAN[1:]}, "120 outputs and 119 judgments"),
        ({"judgments": ["good"] * 120}, "judgment 1 is 'good'"),
        ({"judgments": [1] * 120}, "judged the same"),
        ({"references": ["one and the same"] * 120}, "1 distinct segment"),
        ({"references": None}, "needs references"),
        ({"metrics": "sari"}, "needs the source"),
        ({"metrics": lambda output: 1}, "custom:file=FILE"),
        ({"folds": 1}, "folds must be"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        from_lists(**options)


def test_files_that_do_not_belong_together_are_refused(files, write, run):
    assert "also an input" in run("tune", *files, "-o", "human", status=2).stderr
    assert "Write {pair}" in run("tune", *files, "-l", "de,en", status=2).stderr
    for code in ("en", "zh"):
        write(f"out.{code}", *OUTPUTS), write(f"human.{code}", *HUMAN)
    several = ["tune", "out.{pair}", "-r", "ref", "-l", "en,zh", "--force", "--human"]
    assert "name no language pair" in run(*several, "human", status=2).stderr
    assert "differently for these sets, in tokenize" in run(*several, "human.{pair}", status=2).stderr
    assert "Latin script" in run(*several[:-2], "--human", "human.{pair}", status=2).stderr
    write("human", *HUMAN[1:])
    assert "must be parallel" in run("tune", *files, status=2).stderr


def test_the_four_pairs_of_wmt15_in_one_call(data, write, results):
    stem, pairs = f"{data}/wmt/wmt15-daseg/newstest2015", "cs-en,de-en,fi-en,ru-en"
    texts = [stem + ".mt-system.{pair}", "-r", stem + ".reference.{pair}", "--human", stem + ".human.{pair}"]
    tuned, *rest = results("tune", *texts, "-l", pairs, "-m", "chrf,cder,length")
    assert tuned["n"] == 2000
    assert tuned["value"] > max(row["value"] for row in rest[:3])
    outputs, references, human = (
        Path(f"{stem}.{kind}.fi-en").read_text().splitlines() for kind in ("mt-system", "reference", "human")
    )
    chrf = [sentence_chrf(o, [r]).score for o, r in zip(outputs, references, strict=True)]
    agreement = next(row for row in rest if (row["metric"], row["data"]) == ("chrf", "newstest2015 fi-en"))
    assert agreement["value"] == pytest.approx(pearsonr(chrf, list(map(float, human))).statistic)


def test_mqm_weights_change_the_penalties_that_are_fitted(write, results):
    header = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity"
    severities = ["Major" if chrf < 50 else "Minor" if chrf < 65 else "No-error" for chrf in CHRF]
    sources = [f"Quelle {text.upper()}" for text in REFERENCES]
    rows = (
        f"mt\td\t{line}\t{line}\tr\t{source}\t{output}\t{'No-error' if severity == 'No-error' else 'Other'}\t"
        + severity
        for line, (source, output, severity) in enumerate(zip(sources, OUTPUTS, severities, strict=True), 1)
    )
    files = ["--human", write("mqm.tsv", header, *rows), "-s", write("src", *sources)]
    files += ["-r", write("ref", *REFERENCES), "-m", "chrf"]
    for options, major in (([], 5), (["--mqm-weights", "major=2"], 2)):
        penalties = [{"Major": major, "Minor": 1}.get(severity, 0) for severity in severities]
        _, chrf, *_ = results("tune", *files, *options)
        assert chrf["value"] == pytest.approx(-pearsonr(CHRF, penalties).statistic)
    with pytest.raises(InputError, match="--mqm-weights is for files"):
        from_lists(mqm_weights="major=2")


def test_a_file_in_a_folder_of_judgments_is_not_overwritten(write, run):
    judgments = write("wmt23/human-scores/de-en.da.seg.score", *(f"out\t{value}" for value in HUMAN))
    before = Path(judgments).read_bytes()
    arguments = ["tune", write("out", *OUTPUTS), "-r", write("ref", *REFERENCES), "--human", "wmt23", "-o"]
    assert "also an input" in run(*arguments, judgments, status=2).stderr
    assert Path(judgments).read_bytes() == before
    for _ in range(2):  # The second run replaces the first one's fit.
        run(*arguments, "wmt23/fit.json")
