import random
from pathlib import Path

import numpy as np
import pytest
from oracles import close
from scipy.stats import kendalltau, pearsonr, spearmanr

import textgauge
from textgauge import InputError, Key, Scores
from textgauge.meta.system_names import match_systems

RANDOM = np.random.default_rng(0)
HUMAN = RANDOM.integers(0, 101, (4, 30)).astype(float)
GOOD, POOR = HUMAN + RANDOM.normal(0, 10, HUMAN.shape), RANDOM.normal(50, 10, HUMAN.shape)
SYSTEMS = ["a.11", "b.12", "c.13", "d.14"]


def rows_of(table, systems=SYSTEMS):
    rows = [
        (system, index + 1, value)
        for system, scores in zip(systems, table.tolist(), strict=False)
        for index, value in enumerate(scores)
    ]
    return random.Random(int(table.sum())).sample(rows, len(rows))


@pytest.fixture
def plain(write):
    def plain(name, table, systems=SYSTEMS):
        return write(
            name, "system,segment,score", *(",".join(map(str, row)) for row in rows_of(table, systems))
        )

    plain("human.csv", HUMAN), plain("good.csv", GOOD), plain("poor.csv", POOR)
    return plain


def wmt_file(write, name, table, test_set="newstest2016", pair="de-en"):
    lines = (
        f"{name.split('.')[0]}\t{pair}\t{test_set}\t{system}\t{index}\t{value}"
        for system, index, value in rows_of(table)
    )
    return write(name, *lines)


def r(first, second):
    return pearsonr(np.ravel(first), np.ravel(second)).statistic


def test_rows_are_joined_by_key_and_come_in_the_order_asked(plain, results):
    rows = results(
        "meta",
        "poor.csv",
        "good.csv",
        "--human",
        "human.csv",
        "--statistic",
        "kendall,pearson",
        "--statistic",
        "spearman",
    )
    expected = [
        f(HUMAN.ravel(), table.ravel()).statistic
        for table in (POOR, GOOD)
        for f in (kendalltau, pearsonr, spearmanr)
    ]
    assert [row["value"] for row in rows] == close(expected)
    keys = {
        "metric": "poor",
        "level": "segment",
        "group": "none",
        "statistic": "kendall",
        "n": 120,
        "test_set": None,
    }
    assert keys.items() <= rows[0].items()


def test_groups_average_and_the_system_level_takes_means(plain):
    by_item, by_system = textgauge.correlate(
        "good.csv", human="human.csv", statistics="pearson", groups="item,system"
    )
    assert by_item.value == close(np.mean([r(HUMAN[:, index], GOOD[:, index]) for index in range(30)]))
    assert by_system.value == close(np.mean([r(HUMAN[index], GOOD[index]) for index in range(4)]))
    rows = textgauge.correlate("good.csv", human="human.csv", statistics="pearson", level="system")
    assert (rows[0].value, rows[0].n) == (close(r(HUMAN.mean(1), GOOD.mean(1))), 4)
    assert "means of the segment scores" in rows.notes[0]


def test_the_level_follows_the_files(plain, write):
    write("systems.csv", "system,score", "a.11,1", "b.12,3", "c.13,2", "d.14,9")
    for scores, human in (("systems.csv", "human.csv"), ("good.csv", "systems.csv")):
        assert {row.level for row in textgauge.correlate(scores, human=human)} == {"system"}
        with pytest.raises(InputError, match="no segment level"):
            textgauge.correlate(scores, human=human, level="segment")


def test_what_does_not_match_is_counted_and_named(plain):
    plain("some.csv", GOOD[:, :28], ["a.11", "b.12", "c.13", "other"])
    rows = textgauge.correlate("some.csv", human="human.csv", statistics="pearson")
    assert (rows[0].value, rows[0].n) == (close(r(HUMAN[:3, :28], GOOD[:3, :28])), 84)
    text = " ".join(rows.warnings)
    assert all(part in text for part in ("1 system (d.14)", "1 system (other)", "6 outputs (a.11 29"))
    aliased = textgauge.correlate(
        "some.csv", human="human.csv", statistics="pearson", aliases={"other": "d.14"}, exclude="a*"
    )
    assert aliased[0].value == close(r(HUMAN[1:, :28], GOOD[1:, :28]))


def test_no_match_is_an_error_that_shows_both_sides(plain, write, run):
    assert "a.11" in run("meta", plain("x.csv", GOOD, "wxyz"), "--human", "human.csv", status=2).stderr
    write("ids.csv", "system,segment,score", "a.11,doc::1,3", "b.12,doc::1,4")
    assert "doc::1" in run("meta", "ids.csv", "--human", "human.csv", status=2).stderr


@pytest.mark.parametrize(
    ("judged", "scored", "matches"),
    [
        ("newstest2016.KIT.4482.de-en", "KIT.4482", True),
        ("KIT.4482", "out/newstest2016.KIT.4482.de-en.sgm.xz", True),
        ("newstest2016.PJATK.4520.cs-en", "newstest2016.cs-en.PJATK.xz", True),
        ("MSRA.MASS.6945", "newstest2019.MSRA.MASS.6945.lt-en", True),
        ("Nemo", "newstest2021.en-de.hyp.NVIDIA-NeMo.de.xz", True),
        ("ref-C", "newstest2021.en-de.ref.C.de", True),
        ("Claude-3.5", "Claude-3.5.txt.xz", True),
        ("Online-A", "Online-A.6", True),
        ("HUMAN-B", "refB", True),
        ("Human-A.0", "Human-A", True),
        ("Online-A.6", "Online-A.7", False),
        ("Claude-3.5", "Claude-3", False),
        ("MSRA.MASS.6931", "MSRA.MASS.6954", False),
    ],
)
def test_a_name_matches_in_its_known_spellings_only(judged, scored, matches):
    assert match_systems([judged], [scored], {}).scored_name == ({judged: scored} if matches else {})


def test_a_spelling_that_fits_two_systems_matches_neither():
    assert match_systems(["MASS.6931", "MASS.6954"], ["MASS"], {}).scored_name == {}


def test_direction_is_applied_exactly_once(plain, write, run, results):
    outputs = {"a.11": ["x y", "z"], "b.12": ["x q", "z"], "c.13": ["q q", "q"]}
    files = [write(name, *texts) for name, texts in outputs.items()]
    write(
        "own.json", run("score", *files, "-r", write("r", "x y", "z"), "-m", "ter", "-f", "json").stdout_bytes
    )
    write(
        "negated",
        *(f"TER de-en t {name} {-edits / 3}" for name, edits in zip(outputs, (0, 1, 3), strict=True)),
    )
    write("ter.csv", "system,score", "a.11,0", "b.12,1", "c.13,3")
    write("loss.csv", "system,score", "a.11,0", "b.12,1", "c.13,3")
    write("people.csv", "system,score", "a.11,3", "b.12,2", "c.13,0")
    arguments = ["--human", "people.csv", "--statistic", "pearson"]
    rows = [results("meta", file, *arguments)[0] for file in ("own.json", "negated", "ter.csv")]
    rows += results("meta", "loss.csv", *arguments, "--lower-is-better", "loss")
    assert [row["value"] for row in rows] == close([1] * 4)
    assert (
        "already negated" in run("meta", "negated", *arguments, "--lower-is-better", "TER", status=2).stderr
    )


def test_undefined_is_null_with_a_reason(plain, results, run):
    (constant,) = results(
        "meta", plain("flat.csv", np.ones((4, 30))), "--human", "human.csv", "--statistic", "pearson"
    )
    assert constant["value"] is None
    assert (
        constant["reason"] in run("meta", "flat.csv", "--human", "human.csv", "--statistic", "pearson").stdout
    )
    (no_pair,) = results("meta", "good.csv", "--human", plain("mqm.csv", HUMAN / 10), "--preset", "wmt20")
    assert (no_pair["value"], no_pair["n"]) == (None, 0)
    assert "threshold" in no_pair["reason"]


def test_a_bare_column_must_be_as_long_as_the_scores(write, results, run):
    write("m.txt", 1, 2, 4), write("h.txt", 2, 1, 5), write("long.txt", 2, 1, 5, 7)
    assert results("meta", "m.txt", "--human", "h.txt")[0]["value"] == close(r([1, 2, 4], [2, 1, 5]))
    assert "3 lines and the judgments have 4" in run("meta", "m.txt", "--human", "long.txt", status=2).stderr


@pytest.mark.slow
def test_judgments_that_fit_two_language_pairs_need_one_named(plain, write, run, results):
    files = [wmt_file(write, "m.de", GOOD), wmt_file(write, "m.cs", POOR, pair="cs-en")]
    assert "-l" in run("meta", *files, "--human", "human.csv", status=2).stderr
    assert results("meta", *files, "--human", "human.csv", "-l", "cs-en")[0]["value"] == close(r(HUMAN, POOR))


def test_metrics_of_different_test_sets_are_not_read_as_one(plain, write):
    files = [wmt_file(write, "one", GOOD), wmt_file(write, "two", POOR, test_set="ittest2016")]
    with pytest.raises(InputError, match="--test-set"):
        textgauge.correlate(files, human="human.csv")


def test_two_different_scores_for_one_key_are_an_error(plain, write):
    with pytest.raises(InputError, match="two different scores"):
        textgauge.correlate(
            [wmt_file(write, "m.one", GOOD), wmt_file(write, "m.two", POOR)], human="human.csv"
        )


def rankings(write, test_set="newstest2016"):
    """Each pair of systems on each segment, ranked as in HUMAN."""
    header = (
        "srclang,trglang,srcIndex,segmentId,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID"
    )
    names = [f"{test_set}.{system}.de-en" for system in SYSTEMS]
    rows = [
        f"deu,eng,{index + 1},{index + 1},j,{names[a]},{1 + (HUMAN[a, index] < HUMAN[b, index])},"
        f"{names[b]},{1 + (HUMAN[b, index] < HUMAN[a, index])},{index}"
        for index in range(30)
        for a in range(4)
        for b in range(a)
    ]
    return write("rankings.csv", header, *rows)


@pytest.mark.parametrize(
    ("track", "test_set", "kind"),
    [
        ("RRsysNews", "newstest2016", "rankings"),
        ("RRsysIT", "ittest2016", "rankings"),
        ("DAsysNews", "newstest2016", "systems"),
        ("RRsegNews", "newstest2016", "rankings"),
        ("DAsegNews", "newstest2016", "human.csv"),
        ("HUMEseg", "himltest", "human.csv"),
    ],
)
@pytest.mark.slow
def test_each_track_uses_its_own_scores_before_the_general_ones(plain, write, results, track, test_set, kind):
    level = "system" if "sys" in track else "segment"
    write(
        "systems",
        "RAW.SCR Z.SCR N SYS N.ALL",
        *(f"{m} {m / 10} 30 {s} 30" for s, m in zip(SYSTEMS, HUMAN.mean(1), strict=True)),
    )
    human = rankings(write, test_set) if kind == "rankings" else kind
    if level == "system":
        sets = ((f"{track}+{test_set}", HUMAN), (test_set, -HUMAN))
        files = [
            write(
                "m",
                *(
                    f"m de-en {name} {s} {m}"
                    for name, scores in sets
                    for s, m in zip(SYSTEMS, scores.mean(1), strict=True)
                ),
            )
        ]
    else:
        files = [
            wmt_file(write, "m.own", HUMAN, f"{track}+{test_set}"),
            wmt_file(write, "m.any", -HUMAN, test_set),
        ]
    (row,) = results("meta", *files, "--human", human, "--preset", "wmt16")
    assert (row["track"], row["level"], row["test_set"]) == (track, level, test_set)
    # TrueSkill is no linear function of the means.
    assert row["value"] > 0.5 if (kind, level) == ("rankings", "system") else row["value"] == close(1)


def test_wmt23_pools_accuracy_over_the_language_pairs(write):
    human = [
        "system,score,language_pair",
        "a,1,en-de",
        "b,2,en-de",
        "c,3,en-de",
        "refA,0,en-de",
        "a,1,zh-en",
        "b,2,zh-en",
    ]
    metric = [*human[:5], "a,2,zh-en", "b,1,zh-en"]
    rows = textgauge.correlate(write("m.csv", *metric), human=write("h.csv", *human), preset="wmt23")
    accuracies = {row.language_pair: row.value for row in rows if row.statistic == "accuracy"}
    assert accuracies == close({"en-de": 1, "zh-en": 0, "en-de,zh-en": 3 / 4})


@pytest.mark.parametrize("test", ["williams", "permutation"])
@pytest.mark.slow
def test_intervals_tests_and_clusters_are_seeded_and_tell_good_from_poor(plain, results, test):
    arguments = [
        "meta",
        "poor.csv",
        "good.csv",
        plain("copy.csv", GOOD),
        "--human",
        "human.csv",
        "--statistic",
        "pearson",
        "--ci",
        "--test",
        test,
    ]
    poor, good, copy = rows = results(*arguments)
    assert [row["cluster"] for row in rows] == [2, 1, 1]
    assert poor["high"] < good["low"] < good["value"] < good["high"]
    assert dict(zip(good["compared_with"], good["p_values"], strict=True))["poor"] < 0.01
    assert (copy["low"], rows) == (good["low"], results(*arguments))
    assert results(*arguments, "--seed", 1)[1]["low"] != good["low"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistics": "pierson"}, "Did you mean 'pearson'"),
        ({"dimensions": "fluency"}, "no dimension"),
        ({"level": "system,segment"}, "only one level"),
        ({"preset": "wmt16,wmt23"}, "only one preset"),
        ({"threshold": 5}, "no effect"),
        ({"level": "system", "groups": "item"}, "no effect"),
        ({"reference_set": "refB"}, "no scores have"),
        ({"hybrids": 10, "level": "segment"}, "whole systems"),
        ({"lower_is_better": "god"}, "Did you mean 'good'"),
    ],
)
@pytest.mark.slow
def test_a_bad_option_is_an_error(plain, options, message):
    with pytest.raises(InputError, match=message):
        textgauge.correlate("good.csv", human="human.csv", **options)


def test_scores_and_judgments_may_be_objects():
    scores = Scores(
        metric="m", values={Key(system=name): value for name, value in zip("abc", (1, 2, 4), strict=True)}
    )
    judged = [
        textgauge.Judgment(Key(system=name), value, judge=judge)
        for name, value, judge in zip("aabc", (0, 2, 5, 3), "xyxx", strict=True)
    ]
    row = textgauge.correlate(scores, human=textgauge.Judgments(values=judged))[0]
    assert row.value == close(r([1, 2, 4], [1, 5, 3]))


@pytest.mark.parametrize("format", ["text", "tsv", "markdown", "latex"])
@pytest.mark.slow
def test_every_format_shows_the_value(plain, run, format):
    assert (
        f"{r(HUMAN, GOOD):.8f}"[:4]
        in run(
            "meta", "good.csv", "poor.csv", "--human", "human.csv", "--test", "auto", "-f", format, "-w", 6
        ).stdout
    )


@pytest.mark.slow
def test_the_page_is_self_contained_and_keeps_names_as_text(plain, write, run):
    name = "<script>$x$</script>"
    write(
        "odd.csv", "metric,system,segment,score", *(",".join(map(str, (name, *row))) for row in rows_of(POOR))
    )
    run(
        "meta", "good.csv", "odd.csv", "--human", "human.csv", "--statistic", "pearson", "--html", "page.html"
    )
    page = Path("page.html").read_text("utf-8")
    assert "<script" not in page
    assert page.count("&lt;script&gt;$x$") == 4  # the table, its plot, the matrix and a scatter plot
    assert (page.count("<svg"), page.count('class="significant"')) == (3, 1)
    assert "src=" not in page
    assert (
        "also an input"
        in run("meta", "good.csv", "--human", "human.csv", "--html", "human.csv", status=2).stderr
    )


def test_means_on_both_sides_are_over_the_same_outputs(plain, write):
    kept = [row for row in rows_of(HUMAN) if row[0] == "a.11" or row[1] <= 10]
    write("ragged.csv", "system,segment,score", *(",".join(map(str, row)) for row in kept))
    for scores, human in (("human.csv", "ragged.csv"), ("ragged.csv", "human.csv")):
        rows = textgauge.correlate(scores, human=human, level="system")
        assert rows[0].value == close(1)
        assert any("different segments (10 to 30" in warning for warning in rows.warnings)


@pytest.mark.parametrize("options", [{}, {"level": "system"}, {"hybrids": 10}])
def test_ids_from_0_against_ids_from_1_are_refused(plain, write, options):
    write(
        "zero.csv",
        "system,segment,score",
        *(f"{name},{index - 1},{value}" for name, index, value in rows_of(GOOD)),
    )
    with pytest.raises(InputError, match="from 0"):
        textgauge.correlate("zero.csv", human="human.csv", **options)


def test_a_missing_value_counts_in_a_bare_columns_length(write):
    write("h.txt", 2, 1, 5, 7)
    assert textgauge.correlate(write("last.txt", 1, 2, 4, "NA"), human="h.txt")[0].n == 3
    with pytest.raises(InputError, match="3 lines"):
        textgauge.correlate(write("short.txt", 1, "NA", 4), human="h.txt")


def test_a_threshold_is_in_raw_points_while_other_statistics_use_z_scores(plain, write):
    rows = (
        f"{system} {index} {value} {(value / 100) ** 2} 1 {index}" for system, index, value in rows_of(HUMAN)
    )
    write("da", "SYS SEGID RAW.SCR Z.SCR N SID", *rows)
    tau, pearson = textgauge.correlate("good.csv", human="da", preset="wmt20", statistics="tau-wmt12,pearson")
    assert (tau.dimension, tau.n) == ("raw", (HUMAN[:, None] - HUMAN >= 25).sum())
    assert (pearson.dimension, pearson.value) == ("z", close(r(HUMAN**2, GOOD)))


def test_human_penalties_can_be_declared_and_metrics_of_one_file_name_are_told_apart(plain):
    files = [plain("a/scores.csv", GOOD), plain("b/scores.csv", POOR)]
    rows = textgauge.correlate(files, human="human.csv", statistics="pearson", lower_is_better="score")
    assert {row.metric: row.value for row in rows} == close(
        {"a/scores": -r(HUMAN, GOOD), "b/scores": -r(HUMAN, POOR)}
    )


def test_idle_names_and_uneven_coverage_get_warnings(plain):
    files = ["good.csv", plain("few.csv", GOOD[:3])]
    text = " ".join(
        textgauge.correlate(files, human="human.csv", exclude="z*", aliases={"x": "a.11"}).warnings
    )
    assert all(part in text for part in ("z* fits no system", "--alias names x", "not strictly comparable"))


def test_a_warning_says_which_metric_and_segments_it_is_about(plain):
    (warning,) = textgauge.correlate(plain("short.csv", GOOD[:, :29]), human="human.csv").warnings
    assert (warning.kind, warning.metric, set(warning.segments)) == ("unscored-output", "short", {"30"})


def test_scores_of_one_output_may_repeat_across_files_if_they_agree(plain, write):
    files = [wmt_file(write, "m.one", GOOD[:3]), wmt_file(write, "m.all", GOOD)]
    (row,) = textgauge.correlate(files, human="human.csv", statistics="pearson")
    assert (row.value, row.n) == (close(r(HUMAN, GOOD)), HUMAN.size)


def test_qualities_from_0_to_1_are_not_taken_for_mqm_penalties():
    def judged(*values):
        keys = (Key(system=str(system)) for system in range(len(values)))
        return textgauge.Judgments(values=list(map(textgauge.Judgment, keys, values, ["mqm"] * len(values))))

    scores = Scores(metric="m", values={Key(system=str(system)): system for system in range(4)})
    assert textgauge.correlate(scores, human=judged(0.5, 0, 0.75, 1))[0].value == close(
        r([0, 1, 2, 3], [0.5, 0, 0.75, 1])
    )
    with pytest.raises(InputError, match="look like penalties"):
        textgauge.correlate(scores, human=judged(0.5, 0, 0, 1))
