import lzma
import random
from itertools import pairwise

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

import textgauge
from textgauge import InputError, Key, Scores

TESTS = ["bootstrap", "randomization"]


def sentences(count, seed=0):
    words = random.Random(seed)
    return [
        " ".join(words.choices("a b c d e f g h i j k l".split(), k=words.randint(4, 14)))
        for _ in range(count)
    ]


def damaged(texts, share, seed):
    chance = random.Random(seed)
    return [" ".join("x" if chance.random() < share else word for word in text.split()) for text in texts]


def table(**systems):
    values = {
        Key(system=name, segment=str(index)): float(v)
        for name, scores in systems.items()
        for index, v in enumerate(scores, 1)
    }
    return Scores(metric="m", values=values, higher_is_better=True)


@pytest.fixture
def files(write):
    references = sentences(60)
    write("ref", *references)
    for name, share, seed in [("good", 0.1, 1), ("twin", 0.1, 1), ("fair", 0.3, 2), ("poor", 0.6, 3)]:
        write(name, *damaged(references, share, seed))
    write("docs", *(f"d{index // 6}\t{'news' if index < 36 else 'talk'}" for index in range(60)))
    return references


@pytest.mark.parametrize("test", TESTS)
def test_two_copies_of_a_system_give_p_of_one(files, results, test):
    rows = results("compare", "good", "twin", "-r", "ref", "-m", "bleu,chrf,ter,rougel,nist", "--test", test)
    assert [row["p_value"] for row in rows] == [None, 1] * 5
    assert {(row["baseline"], row["cluster"]) for row in rows} == {("good", 1)}


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("size", [10, 100])
@pytest.mark.slow
def test_a_twentieth_of_equal_systems_are_called_different(test, size):
    generator = np.random.default_rng(0)
    called = 0
    for seed in range(1000):
        first, second = generator.beta(2, 5, size) + generator.beta(2, 5, (2, size))
        called += textgauge.compare_systems(
            table(a=first, b=second), test=test, ci=False, resamples=399, seed=seed
        )[1].significant
    assert 30 <= called <= 70  # 50, with a standard deviation of 7


@pytest.mark.slow
def test_resampling_documents_holds_the_level_where_resampling_segments_does_not(write):
    write("docs", *(f"d{index // 10}" for index in range(200)))
    generator = np.random.default_rng(0)
    called = {"segment": 0, "document": 0}
    for _ in range(200):
        first, second = np.repeat(generator.normal(size=(2, 20)), 10, axis=1) + generator.normal(
            size=(2, 200)
        )
        for unit in called:
            comparison = textgauge.compare_systems(
                table(a=first, b=second), documents_file="docs", resample=unit, resamples=399
            )
            called[unit] += comparison[1].significant
    assert called["document"] <= 19  # 10, with a standard deviation of 3
    assert called["segment"] >= 50  # The variance is 5.5 times what it assumes, which gives 40%.


@pytest.mark.parametrize("test", TESTS)
def test_three_segments_prove_nothing(test):
    # All three favour the same system with a chance of 2 x (1/2)^3.
    assert textgauge.compare_systems(table(a=[1, 2, 3], b=[2, 3, 4]), test=test)[1].p_value >= 0.25


def test_p_values_and_intervals_on_real_systems_are_near_sacrebleus(data):
    folder = data / "wmt/wmt16-news/txt"
    references, first, second = (
        lzma.decompress((folder / name).read_bytes()).decode().split("\n")[:400]
        for name in (
            "references/newstest2016-csen-ref.en.xz",
            "system-outputs/cs-en/newstest2016.cs-en.jhu-pbmt.xz",
            "system-outputs/cs-en/newstest2016.cs-en.uedin-nmt.xz",
        )
    )
    systems = {"first": first, "second": second}
    results = textgauge.score_systems(systems, references=references, metrics="bleu")

    def peer(kind):
        test = PairedTest(list(systems.items()), {"": sacrebleu.BLEU()}, [references], kind, n_samples=10_000)
        return test()[1]["BLEU"][1]

    ours = textgauge.compare_systems(results, test="randomization", resamples=10_000, resample="segment")[1]
    assert ours.p_value == pytest.approx(peer("ar").p_value, abs=0.02)
    assert 0.02 < ours.p_value < 0.98
    ours = textgauge.compare_systems(results, resamples=10_000, resample="segment")[1]
    assert ours.p_value == pytest.approx(peer("ar").p_value, abs=0.02)
    assert (ours.high - ours.low) / 2 == pytest.approx(peer("bs").ci, rel=0.05)


def test_a_seed_repeats_a_result_whatever_else_is_compared(files, results):
    def fair(*arguments):
        rows = results("compare", "good", "fair", *arguments, "-r", "ref")
        return next(
            (row["low"], row["high"]) for row in rows if (row["system"], row["metric"]) == ("fair", "bleu")
        )

    labelled = ("--documents", "docs")
    assert fair(*labelled) == pytest.approx(fair("poor", "-m", "chrf,bleu", *labelled, "--by", "domain"))
    assert fair() != fair("--seed", 1)


def test_all_pairs_are_corrected_and_clustered_in_each_metrics_direction(files, results):
    rows = results(
        "compare", "poor", "good", "fair", "twin", "-r", "ref", "-m", "bleu,ter,length", "--all-pairs"
    )
    for metric in ("bleu", "ter"):
        by_pair = {(row["baseline"], row["system"]): row for row in rows if row["metric"] == metric}
        assert {system: row["cluster"] for (_, system), row in by_pair.items()} == {
            "good": 1,
            "twin": 1,
            "fair": 2,
            "poor": 3,
        }
        assert len(by_pair) == 16
        assert by_pair["good", "poor"]["p_value"] == by_pair["poor", "good"]["p_value"] == 1 / 1001
        assert by_pair["good", "poor"]["p_adjusted"] == pytest.approx(6 / 1001)
        assert by_pair["good", "poor"]["difference"] == -by_pair["poor", "good"]["difference"]
    assert {row["cluster"] for row in rows if row["metric"] == "length"} == {None}


def test_the_table_says_which_way_a_difference_goes(files, run):
    lines = run("compare", "poor", "good", "fair", "-r", "ref", "-m", "bleu,ter", "--baseline", "fair").stdout
    verdicts = [
        (line.split()[0], line.split()[-1])
        for line in lines.split("\n")
        if line[:4] in ("poor", "good", "fair")
    ]
    assert verdicts == [("poor", "worse"), ("good", "better"), ("fair", "baseline")] * 2


def test_many_pairs_get_enough_resamples_or_a_warning():
    systems = table(
        **{f"s{index}": np.random.default_rng(index).normal(10 * index, 1, 30) for index in range(20)}
    )
    assert {row.cluster for row in textgauge.compare_systems(systems, all_pairs=True)} == set(range(1, 21))
    # 190 pairs x 1/1001 is above .05.
    assert "too few" in textgauge.compare_systems(systems, all_pairs=True, resamples=1000).warnings[0]


@pytest.mark.parametrize(("by", "ends"), [("domain", [0, 36, 60]), ("document", range(0, 61, 6))])
def test_a_breakdown_has_each_groups_corpus_score_and_their_mean(files, results, by, ends):
    outputs = damaged(files, 0.3, 2)
    expected = [sacrebleu.corpus_bleu(outputs[a:b], [files[a:b]]).score for a, b in pairwise(ends)]
    whole, *groups, macro = results(
        "score", "fair", "-r", "ref", "-m", "bleu", "--documents", "docs", "--by", by, "--ci"
    )
    assert whole["score"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [files]).score)
    assert [row["score"] for row in groups] == pytest.approx(expected)
    assert (macro["scope"], macro["score"]) == ("macro", pytest.approx(np.mean(expected)))
    assert all(row["low"] < row["score"] < row["high"] for row in (whole, *groups, macro))


@pytest.mark.parametrize("test", TESTS)
def test_the_macro_average_weighs_domains_alike(write, test):
    write("docs", *(f"d{index}\t{'big' if index < 400 else 'small'}" for index in range(440)))
    noise = np.random.default_rng(0).normal(0, 0.1, 440)
    gain = np.where(np.arange(440) < 400, -0.1, 1.0)  # nothing on the whole, and .45 by domain
    comparison = textgauge.compare_systems(
        table(a=np.zeros(440), b=gain + noise - noise.mean()), documents_file="docs", by="domain", test=test
    )
    assert comparison[1].p_value > 0.9
    assert comparison[-1].difference == pytest.approx(0.45, abs=0.03)
    assert comparison[-1].p_value < 0.002


@pytest.mark.parametrize("format", ["json", "tsv"])
def test_scores_with_intervals_and_groups_are_still_read_as_scores(files, run, results, write, format):
    arguments = ("good", "fair", "-r", "ref", "-m", "rougel", "--documents", "docs")
    more = ("--segments", "--ci", "--by", "domain", "--format", format)
    write("saved", run("score", *arguments, *more).stdout.encode())
    for saved, direct in zip(
        results("compare", "--scores", "saved", "--documents", "docs"),
        results("compare", *arguments),
        strict=True,
    ):
        assert [saved[key] for key in ("score", "low", "p_value")] == pytest.approx(
            [direct[key] for key in ("score", "low", "p_value")]
        )


def test_saved_statistics_give_the_corpus_score_and_saved_segment_scores_say_that_they_do_not(
    files, run, results, write
):
    arguments = ("good", "fair", "-r", "ref", "-m", "bleu")
    write(
        "s.json",
        run("score", *arguments, "--segments", "--statistics", "s.npz", "-f", "json").stdout.encode(),
    )
    scores = [row["score"] for row in results("compare", "--scores", "s.npz")]
    assert scores == pytest.approx(
        [sacrebleu.corpus_bleu(damaged(files, *how), [files]).score for how in [(0.1, 1), (0.3, 2)]]
    )
    assert "mean of the segment scores" in run("compare", "--scores", "s.json").stderr


def test_judges_are_averaged_and_penalties_keep_their_sign(write, results):
    rows = [
        f"{system},{index},{judge},{base + index + extra}"
        for system, base in [("z", 10), ("a", 0)]
        for index in range(1, 21)
        for judge, extra in [("j", 0), ("k", 2)]
    ]
    write("human.csv", "system,segment,judge,score", *rows)
    z, a = results("compare", "--scores", "human.csv", "--lower-is-better", "score")
    assert (z["system"], z["score"], z["cluster"], z["higher_is_better"]) == ("z", 21.5, 2, False)
    assert (a["baseline"], a["score"], a["cluster"], a["n"]) == ("z", 11.5, 1, 20)


def test_bare_columns_are_one_system_each(write, results, run):
    write("old.txt", 1, 2, 3, 4)
    write("new.txt", 2, 4, 6, "nan")
    rows = results("compare", "--scores", "old.txt", "--scores", "new.txt")
    assert [(row["system"], row["score"], row["n"]) for row in rows] == [("old", 2.5, 4), ("new", 4, 3)]
    assert rows[1]["difference"] == 4 - 2  # on the three segments that both have
    write("short.txt", 1, 2, 3)
    assert (
        "differ in their length"
        in run("compare", "--scores", "old.txt", "--scores", "short.txt", status=2).stderr
    )


def test_mqm_ratings_bring_their_own_documents(data, results):
    rows = results(
        "compare",
        "--scores",
        data / "wmt/wmt21-mqm/mqm_ted_ende.tsv.xz",
        "--by",
        "document",
        "--exclude",
        "metric*",
    )
    whole = {row["system"]: row for row in rows if row["scope"] == "all"}
    assert not any(system.startswith("metric") for system in whole)
    for system, row in whole.items():
        talks = [row for row in rows if row["system"] == system and row["scope"] == "group"]
        assert len(talks) > 1
        assert sum(talk["score"] * talk["n"] for talk in talks) / row["n"] == pytest.approx(row["score"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare good -r ref", "at least two systems"),
        ("compare good fair -r ref --baseline god", "good"),
        ("compare good fair -r ref --by domain", "--documents FILE"),
        ("compare good fair -r ref --resample document", "--documents FILE"),
        ("compare good fair -r ref --resamples 0", "resamples must be"),
        ("compare good fair poor twin -r ref -m chrf++,chrf,bleu --resamples 1000000", "GB"),
        ("compare good fair -r ref --exclude fair", "no effect without --scores"),
        ("compare --scores good -r ref", "no effect with --scores"),
        ("compare good --scores fair", "either"),
        ("compare good fair -r ref --html ref", "also an input"),
        ("compare good fair -r ref --documents docs --html docs", "also an input"),
        ("score good -r ref --seed 3", "no effect without --ci"),
    ],
)
def test_mistakes_are_named(files, run, arguments, message):
    assert message in run(*arguments.split(), status=2).stderr


def test_results_that_cannot_be_paired_are_refused():
    texts = sentences(5)
    first = textgauge.score(texts, references=texts)
    for other, message in [
        (textgauge.score(texts[:4], references=texts[:4]), "different segments"),
        (textgauge.score(texts, references=texts, lowercase=True), "in two ways"),
        (textgauge.score(texts, references=texts, metrics="bleu"), "was scored with"),
        (textgauge.score(texts, references=texts, segments=False), "segments=True"),
    ]:
        with pytest.raises(InputError, match=message):
            textgauge.compare_systems({"first": first, "other": other})
    with pytest.raises(InputError, match="score_systems"):
        textgauge.compare_systems({"first": texts, "other": texts})


@pytest.mark.parametrize("by", ["domain", "document"])
def test_wmts_canary_line_is_no_group_of_the_macro_average(write, by):
    write("x.docs", "canary\tcanary", *["news\tn"] * 2, *["talk\tt"] * 2)
    scores = table(a=[100, 10, 20, 30, 40], b=[100, 0, 20, 30, 30])
    rows = textgauge.compare_systems(scores, by=by, documents_file="x.docs")
    assert "canary" in rows.method
    macro = [row for row in rows if row.scope == "macro"]
    assert [(row.score, row.n) for row in macro] == [((15 + 35) / 2, 4), ((10 + 30) / 2, 4)]
    assert macro[1].p_value is not None


def test_a_saved_metric_without_a_direction_gets_none_unless_it_is_given(files, run, results, write):
    scoring = "score good poor -r ref -m length --segments --statistics s.npz --format json"
    write("s.json", run(*scoring.split()).stdout)
    for file in ("s.json", "s.npz"):
        for flags, direction in [((), None), (("--lower-is-better", "length"), False)]:
            rows = results("compare", "--scores", file, *flags)
            assert {row["higher_is_better"] for row in rows} == {direction}


def test_systems_are_excluded_as_in_meta_and_a_slip_is_named():
    scores = table(a=[1, 2], b=[2, 4], Human=[5, 6])
    with pytest.warns(textgauge.InputWarning, match="--exclude reff fits no system"):
        rows = textgauge.compare_systems(scores, exclude=["human*", "reff"])
    assert [row.system for row in rows] == ["a", "b"]


def test_wmts_score_files_bring_their_own_documents(write, results):
    cells = [("d1", 1, 1), ("d1", 2, 3), ("d2", 1, 8)]
    lines = (f"m\tde-en\tnews\tnews\t{s}\t{doc}\t{index}\t{v}" for s in "ab" for doc, index, v in cells)
    rows = results("compare", "--scores", write("m.seg.score", *lines), "--by", "document")
    assert {row["group"]: row["score"] for row in rows if row["scope"] == "group"} == {"d1": 2, "d2": 8}


def test_labels_for_more_segments_than_were_scored_are_refused(write):
    with pytest.raises(InputError, match="has 3 lines, and the segments end at 2"):
        textgauge.compare_systems(table(a=[1, 2], b=[2, 4]), documents_file=write("docs", "x", "y", "z"))


def test_uncorrected_p_values_are_not_called_corrected(files, run):
    command = "compare good fair poor -r ref -m chrf --all-pairs --correction".split()
    assert "chrf: p-values" in run(*command, "none").stdout
    assert "chrf: corrected p-values" in run(*command, "holm").stdout
