import csv
import io
import json
import re
from itertools import combinations

import pytest

from textgauge.core.errors import InputError, InputWarning
from textgauge.formats.ratings import read_judgments
from textgauge.stats.agreement import inter_annotator, intra_annotator
from textgauge.stats.ranking.comparisons import by_language_pair, count_comparisons
from textgauge.wmt.rank import rank_systems

HEADER = "srclang,trglang,srcIndex,segmentId,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID"
# segment, judge, and the ranks of the outputs
SCREENS = [
    (segment, judge, {"good": 1, "fair+twin": 2, "poor": 3 if segment % 4 or judge == "j1" else 2})
    for segment in range(1, 21)
    for judge in ("j1", "j2")
]


def rows(screens=SCREENS, languages="deu,eng", expand=False):
    for number, (segment, judge, ranks) in enumerate(screens, 1):
        entries = [
            (name, ranks[group]) for group in ranks for name in (group.split("+") if expand else [group])
        ]
        for (a, rank_a), (b, rank_b) in combinations(entries, 2):
            yield f"{languages},{segment},{segment},{judge},{a},{rank_a},{b},{rank_b},{number}"


def xml(screens=SCREENS):
    yield '<wmt16-results><HIT hit-id="1" source-language="deu" target-language="eng">'
    for segment, judge, ranks in screens:
        yield f'<ranking-task id="{segment}"><ranking-result user="{judge}">'
        for group, rank in ranks.items():
            yield f'<translation system="{group.replace("+", ",")}" rank="{rank}"/>'
        yield "</ranking-result></ranking-task>"
    yield "</HIT></wmt16-results>"


def test_rows_carry_scores_clusters_and_agreement(write, results):
    ranked = results("wmt", "rank", write("r.csv", HEADER, *rows()), "--method", "expected-wins")
    assert [(r["system"], r["score"], r["cluster"], r["best_rank"], r["worst_rank"]) for r in ranked] == [
        ("good", 1, 1, 1, 1),
        ("fair", 0.5, 2, 2, 3),
        ("twin", 0.5, 2, 2, 3),
        ("poor", 0, 3, 4, 4),
    ]
    # Both judges make 60 comparisons, and differ in the 5 that Bob calls ties.
    chance = (5 / 120) ** 2 + 2 * (115 / 240) ** 2
    for row in ranked:
        assert (row["language_pair"], row["method"]) == ("de-en", "expected-wins")
        assert (row["agree"], row["comparable"], row["ties"], row["total"]) == (55, 60, 5, 120)
        assert row["kappa"] == pytest.approx((55 / 60 - chance) / (1 - chance))
        assert row["intra_kappa"] is None
        assert "twice" in row["intra_kappa_reason"]


def test_expanded_collapsed_and_xml_files_give_the_same_scores(write):
    files = (
        write("e.csv", HEADER, *rows(expand=True)),
        write("c.csv", HEADER, *rows()),
        write("r.xml", *xml()),
    )
    (expanded,), (collapsed,), (whole,) = (rank_systems(file, runs=100) for file in files)
    assert [system.cluster for system in whole.systems] == [1, 2, 2, 3]
    assert expanded.systems == collapsed.systems == whole.systems
    assert collapsed.inter_annotator == whole.inter_annotator


def test_language_pairs_are_ranked_separately_or_picked(write, results):
    upset = [(segment, "cat", {"good": 2, "poor": 1}) for segment in range(1, 30)]
    file = write("r.csv", HEADER, *rows(upset, "fin,eng"), *rows())
    both = results("wmt", "rank", file, "--runs", 100)
    assert [(r["language_pair"], r["system"]) for r in both if r["cluster"] == 1] == [
        ("de-en", "good"),
        ("fi-en", "poor"),
    ]
    assert results("wmt", "rank", file, "--runs", 100, "-l", "fi-en") == both[4:]
    assert results("wmt", "rank", file, "--runs", 100, "-l", "fi-en", "--seed", 1) != both[4:]


def test_tsv_reads_back_as_human_scores_of_systems(write, run):
    stray = [(1, "cat", {"x": 1, "y": 2})]
    text = run("wmt", "rank", write("r.csv", HEADER, *rows(SCREENS + stray)), "--format", "tsv").stdout
    written = {row["system"]: row["score"] for row in csv.DictReader(io.StringIO(text), delimiter="\t")}
    values = read_judgments([write("human.tsv", text.encode())], warn=print).values
    assert written.pop("x") == written.pop("y") == ""
    assert {(v.key.language_pair, v.key.system, v.key.segment): v.value for v in values} == {
        ("de-en", system, None): float(score) for system, score in written.items()
    }


def test_text_has_a_table_of_systems_and_one_of_agreement(write, run):
    text = run("wmt", "rank", write("r.csv", HEADER, *rows()), "--method", "expected-wins").stdout
    assert re.search(r"^ +2 +fair +0\.500 +2-3 +120$", text, re.MULTILINE)
    assert re.search(r"de-en +inter-annotator +0\.845 +0\.917 +0\.461 +55 +60 +5 +120$", text, re.MULTILINE)
    assert "de-en intra-annotator kappa is undefined: no named judge" in text


@pytest.mark.parametrize(
    ("screens", "options", "warning"),
    [
        (SCREENS[:2], [], "fewer than 20 comparisons for good"),
        (SCREENS, ["--runs", 10], "10 runs cannot give sound rank ranges"),
        (SCREENS, ["--method", "expected-wins"], "no win either way between fair and twin"),
        ([*SCREENS, (1, "cat", {"x": 1, "y": 2})], [], "no score for each of x, y: no chain"),
        ([(n, "j1", {"a+b+c": 1, "d+e+f": 2}) for n in range(1, 6)], [], "inflates kappa"),
    ],
)
def test_doubtful_results_come_with_a_warning(screens, options, warning, write, run):
    file = write("r.csv", HEADER, *rows(screens, expand=True))
    (given,) = json.loads(run("wmt", "rank", file, *options, "--format", "json").stdout)["warnings"]
    assert warning in given


def test_the_function_warns_and_keeps_its_warnings(write):
    file = write("r.csv", HEADER, *rows())
    assert rank_systems(file)[0].warnings == ()
    with pytest.warns(InputWarning, match="5 runs") as caught:
        (result,) = rank_systems(file, runs=5)
    assert list(result.warnings) == [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must"),
        ({"runs": 2.5}, "runs must"),
        ({"seed": -1}, "seed must"),
        ({"method": "elo"}, "trueskill"),
    ],
)
def test_bad_options_are_refused(options, message, write):
    with pytest.raises(InputError, match=message):
        rank_systems(write("r.csv", HEADER, *rows()), **options)


def test_a_file_of_scores_is_refused(write, run):
    file = write("human.tsv", "system\tsegment\tscore", "a\t1\t70", "b\t1\t60")
    assert "no rankings in human.tsv" in run("wmt", "rank", file, status=2).stderr


@pytest.fixture(scope="module")
def folder(data):
    return data / "wmt/wmt16-rr"


def read(path):
    groups = by_language_pair(read_judgments([str(path)], warn=print).rankings)
    return {pair: rankings for (_, pair), rankings in groups.items()}


@pytest.fixture(scope="module")
def campaign(folder):
    return read(folder / "wmt16.xml.gz")


def published_agreement(folder):
    """For each pair, the inter-annotator row and the intra-annotator row."""
    codes = {"Czech": "cs", "English": "en", "German": "de", "Russian": "ru"}
    codes |= {"Finnish": "fi", "Romanian": "ro", "Turkish": "tr"}
    published = {}
    text = (folder / "wmt16.scores.readme.txt").read_text("utf-8")
    for source, target, numbers in re.findall(r"^ +(\w+)-(\w+) (.*)", text, re.MULTILINE):
        published.setdefault(f"{codes[source]}-{codes[target]}", []).append(list(map(float, numbers.split())))
    return published


def agreement_rows(rankings):
    return [
        [*(round(x, 3) for x in (a.observed, a.expected, a.kappa)), a.agree, a.comparable, a.ties, a.total]
        for a in (inter_annotator(rankings), intra_annotator(rankings))
    ]


def test_the_xml_gives_all_of_wmt16s_published_agreement(folder, campaign):
    assert len(campaign) == 12
    assert {
        pair: agreement_rows(pair_rankings) for pair, pair_rankings in campaign.items()
    } == published_agreement(folder)


@pytest.mark.parametrize(("name", "pair"), [("deu-eng", "de-en"), ("eng-rus", "en-ru")])
def test_wmt16s_three_forms_agree(name, pair, folder, campaign):
    collapsed = read(folder / f"collapsed/wmt16.collapsed.{name}.csv.xz")[pair]
    assert agreement_rows(collapsed) == published_agreement(folder)[pair]

    expected = count_comparisons(read(folder / f"wmt16.{name}.csv.xz")[pair])
    # A screen with a single output makes no pair, so the collapsed file has no trace of it.
    single = [ranking for ranking in campaign[pair] if len(ranking.entries) == 1]
    for form in campaign[pair], collapsed + single:
        counted = count_comparisons(form)
        assert counted.wins.tolist() == expected.wins.tolist()
        assert counted.ties.tolist() == expected.ties.tolist()


@pytest.mark.parametrize("name", ["deu-eng", "tur-eng"])
def test_trueskill_gives_wmt16s_official_ranking(name, folder):
    official = [
        (line.split()[0], float(line.split()[1]), cluster)
        for cluster, lines in enumerate(
            re.split(r"\++\n", (folder / f"results/wmt16.{name}.txt").read_text()), 1
        )
        for line in lines.splitlines()
    ]
    (result,) = rank_systems(folder / f"wmt16.{name}.csv.xz", resample="wmt")
    assert [(s.system, s.cluster) for s in result.systems] == [(system, c) for system, _, c in official]
    # A run's scores have a standard deviation of 0.05 to 0.08, so two means of 1,000 runs differ with a
    # standard error of about 0.003.
    assert [s.score for s in result.systems] == pytest.approx([score for _, score, _ in official], abs=0.01)


def clusters_of(file, **options):
    (result,) = rank_systems(file, runs=1000, **options)
    return [system.cluster for system in result.systems]


@pytest.mark.parametrize("method", ["trueskill", "expected-wins"])
def test_a_lead_in_seven_of_twelve_documents_is_no_difference(method, write):
    # The sign test gives p = .77 on the documents, and .0004 on their 480 lines.
    screens = [(line, "j", {"a": 1 + (line > 280), "b": 2 - (line > 280)}) for line in range(1, 481)]
    file = write("r.csv", HEADER, *rows(screens))
    documents = write("documents.txt", *(f"story {line // 40}" for line in range(480)))
    assert clusters_of(file, method=method, documents_file=documents) == [1, 1]
    assert clusters_of(file, method=method) == [1, 1]
    assert clusters_of(file, method=method, resample="segment") == [1, 2]


@pytest.mark.parametrize("method", ["trueskill", "expected-wins"])
def test_the_pairs_of_one_ranking_are_drawn_together(method, write):
    # One system is first in 20 rankings and last in 10: p = .1. As 120 pairs, p = .0003.
    others = {"b": 2, "c": 2, "d": 2, "e": 2}
    screens = [(line, "j", {"a": 1 if line <= 20 else 3, **others}) for line in range(1, 31)]
    file = write("r.csv", HEADER, *rows(screens))
    assert clusters_of(file, method=method, resample="segment") == [1] * 5
    if method == "expected-wins":
        assert clusters_of(file, method=method, resample="wmt") == [1, 2, 2, 2, 2]


@pytest.mark.parametrize(("lines", "expected"), [(5, [1, 1]), (6, [1, 2])])
@pytest.mark.filterwarnings("ignore::textgauge.InputWarning")
def test_unanimous_rankings_part_systems_when_the_sign_test_does(lines, expected, write):
    screens = [(line, "j", {"a": 1, "b": 2}) for line in range(1, lines + 1)]
    assert clusters_of(write("r.csv", HEADER, *rows(screens))) == expected


def test_the_unit_is_named_and_leaves_the_scores_alone(write, run, results):
    command = ["wmt", "rank", write("r.csv", HEADER, *rows()), "--runs", 100]
    documents = ["--documents", write("documents.txt", *(f"story {line // 2}" for line in range(20)))]
    rankings = [results(*command, *options) for options in ([], documents, ["--resample", "wmt"])]
    assert [ranking[0]["resample"] for ranking in rankings] == ["segment", "document", "wmt"]
    assert len({tuple(row["score"] for row in ranking) for ranking in rankings}) == 1
    assert "Resampled: 10 documents." in run(*command, *documents).stdout


def test_an_expanded_file_has_no_kappa(write, results):
    screens = [(line, judge, {"a+b+c": 1, "d+e+f": 2}) for line in range(1, 6) for judge in "xy"]
    row = results("wmt", "rank", write("r.csv", HEADER, *rows(screens, expand=True)), "--runs", 100)[0]
    assert row["kappa"] is None
    assert "expanded" in row["kappa_reason"]
