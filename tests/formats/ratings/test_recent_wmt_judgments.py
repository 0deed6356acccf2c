"""WMT's judgments from 2022 on: MQM's weights by year, Appraise's exports, and the crowd's ratings."""

import json
import lzma
import tarfile
from collections import defaultdict
from statistics import mean

import pytest

from textgauge.core.errors import InputError
from textgauge.formats.ratings import holds_judgments, read_judgments, read_scores
from textgauge.formats.ratings.mtme import documents_files

MQM = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"
SIDE_BY_SIDE = "wmt23-mqm-sxs/*.xz"
LIVONIAN = "wmt22-appraise/*SegLvlLivSrc*"


@pytest.fixture
def recent(data):
    return lambda pattern: sorted(map(str, (data / "wmt-recent").glob(pattern)))


def system_means(judgments, dimension, digits=3):
    """Means over segments of the means over judges."""
    cells = defaultdict(lambda: defaultdict(list))
    for rating in judgments.values:
        if rating.dimension == dimension:
            cells[rating.key.system][rating.key.segment].append(rating.value)
    return {system: round(mean(map(mean, cell.values())), digits) for system, cell in cells.items()}


def unpacked(path):
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return file.read()


def errors(*kinds):
    return MQM + "".join(f"A\td\t1\t1\tr\ts\tt\t{category}\t{severity}\n" for category, severity in kinds)


@pytest.mark.parametrize(
    ("name", "kinds", "weights", "penalty"),
    [
        ("mqm_newstest2021_ende.tsv", [("Source issue", "Major"), ("Other", "Minor")], None, 6),
        ("mqm_generalMT2022_ende.tsv", [("Source issue", "Major"), ("Other", "Minor")], None, 6),
        ("mqm_generalMT2023_ende.tsv", [("Source issue", "Major"), ("Other", "Minor")], None, 1),
        ("a.tsv", [("Accuracy/Creative Reinterpretation", "Minor"), ("Other", "Major")], None, 5),
        ("mqm_generalMT2024_enes.tsv", [("Other", "critical"), ("Fluency/Punctuation", "minor")], None, 5.1),
        ("a.tsv", [("Missed", "HOTW-test"), ("Other", "critical")], None, 5),
        ("a.tsv", [("Other", "critical"), ("Other", "Minor")], "critical=10", 11),
        ("mqm_generalMT2023_ende.tsv", [("Source issue", "Major")], "2020", 5),
        ("a.tsv", [("Style/Awkward", "Minor"), ("Style", "Major")], "2020, minor/style=0.5", 5.5),
        ("a.tsv", [("Non-translation!", "Neutral"), ("Non-translation!", "Major")], None, 25),
    ],
)
def test_mqm_has_the_weights_of_its_year(write, warnings, name, kinds, weights, penalty):
    judgments = read_judgments([write(name, errors(*kinds))], mqm_weights=weights, warn=warnings.append)
    assert [rating.value for rating in judgments.values] == [-penalty]


@pytest.mark.parametrize("name", ["a.tsv", "mqm_generalMT2022_enru.tsv"])
def test_a_critical_error_needs_a_weight_where_no_year_gives_one(write, name):
    with pytest.raises(InputError, match=r"line 2: the severity 'Critical' .*--mqm-weights"):
        read_judgments([write(name, errors(("Other", "Critical")))], warn=pytest.fail)


@pytest.mark.parametrize("weights", ["2019", "major", "major=-5", "=5", "major=nan"])
def test_bad_weights_are_refused(write, weights):
    with pytest.raises(InputError, match="is no MQM weight"):
        read_judgments([write("a", errors(("Other", "Minor")))], mqm_weights=weights, warn=pytest.fail)


def test_mqm_is_read_inside_an_archive(write, warnings):
    write("mqm_generalMT2023_ende.tsv", errors(("Source issue", "Major"), ("Other", "Minor")))
    write("._mqm_generalMT2023_ende.tsv", b"\0\5\26\7")
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        for name in ("._mqm_generalMT2023_ende.tsv", "mqm_generalMT2023_ende.tsv"):
            archive.add(name)
    assert holds_judgments("a.tar.gz", encoding=None)
    (judgment,) = read_judgments(["a.tar.gz"], warn=warnings.append).values
    assert (judgment.key.language_pair, judgment.value) == ("en-de", -1)


def test_wmt23_mqm_has_its_means_and_finds_its_lines(recent, warnings):
    (folder,) = recent("mt-metrics-eval-v2/wmt23")
    judgments = read_judgments(
        recent(SIDE_BY_SIDE), documents_files=documents_files(folder), warn=warnings.append
    )
    expected = {"ONLINE-W": -2.719, "GPT4-5shot_with_refA": -2.863, "refA": -3.096, "ONLINE-A": -3.924}
    expected |= {"Lan-BridgeMT": -7.797, "NLLB_MBR_BLEU": -10.384}
    assert system_means(judgments, "mqm").items() >= expected.items()
    (warning,) = warnings
    assert "the MQM weights of 2023" in warning
    assert not any(span.severity == "HOTW-test" for rating in judgments.values for span in rating.spans)
    sources = unpacked(f"{folder}/sources/en-de.txt.xz").split("\n")
    assert all(
        text.source.split()[:2] == sources[int(key.segment) - 1].split()[:2]
        for key, text in judgments.texts.items()
    )
    assert (len(judgments.documents), judgments.counts_rated_only) == (104, False)


def test_mqm_that_counts_only_rated_segments_needs_the_documents_for_its_lines(write):
    header = "system\tdoc\tdocSegId\tglobalSegId\trater\tcategory\tseverity\n"
    path = write("a.tsv", header + "A\tnews_b:en-de\t2\t1\tr\tOther\tMinor\n")
    assert read_judgments([path], warn=pytest.fail).counts_rated_only
    placed = read_judgments([path, write("en-de.docs", "news\ta\nnews\tb\nnews\tb\n")], warn=pytest.fail)
    assert [rating.key[1:] for rating in placed.values] == [("en-de", "A", "3")]
    with pytest.raises(InputError, match="lacks segment 2 of the judged document 'news_b'"):
        read_judgments([path, write("en-de.docs", "news\ta\nnews\tb\n")], warn=pytest.fail)


@pytest.mark.parametrize(
    "header",
    [
        "",
        "username,system,itemId,itemType,srcLang,trgLang,score,timeStart,timeEnd\n",
        "annotator,system,segment,class,source,target,score,start,end\n",
    ],
)
def test_appraise_leaves_out_control_items_and_keeps_pairs_apart(recent, write, header):
    path = write("scores.csv", header + unpacked(*recent(LIVONIAN)))
    judgments = read_judgments([path], language_pair="en-liv", warn=pytest.fail)
    systems = ["refA", "TAL-SJTU", "HuaweiTSC", "TartuNLP", "Liv4ever", "NiuTrans"]
    raw, z = (system_means(judgments, dimension) for dimension in ("raw", "z"))
    assert [raw[name] for name in systems] == [74.354, 46.224, 36.891, 36.284, 33.782, 17.867]
    assert [z[name] for name in systems] == [1.255, 0.215, -0.147, -0.175, -0.262, -0.853]
    assert judgments.main_dimensions == ("raw",)
    assert {rating.key[1] for rating in read_judgments([path], warn=pytest.fail).values} == {
        "en-liv",
        "liv-en",
    }


@pytest.mark.parametrize(("part", "table"), [("", ""), ("Doc", "_Doc"), ("Seg", "_Seg")])
def test_the_sign_language_task_has_its_published_results(recent, data, part, table):
    judgments = read_judgments(recent(f"wmt23-slt-appraise/WMT23SLT{part}*.xz"), warn=pytest.fail)
    results = (data / "wmt-recent/wmt23-slt-appraise/results.txt").read_text().replace("\\", "")
    rows = [row.split() for row in results.split(f"WMT23SLT{table}.results")[1].split("\n")[2:7]]
    assert system_means(judgments, "raw", 1) == {row[1]: float(row[3]) for row in rows}
    assert system_means(judgments, "z") == {row[1]: float(row[4]) for row in rows}
    assert all(key.segment.startswith(f"{name}::") for key, name in judgments.documents.items())


def test_items_of_an_excerpt_count_from_its_start_and_documents_scores_are_left_out(write):
    rows = [(0, 10, False, 1), (1, 20, False, 2), (1, 30, False, 3), (13, 90, True, 4)]
    text = "".join(f"u,A,{item},TGT,eng,ces,{score},d#3-13,{flag},0,{t}\n" for item, score, flag, t in rows)
    values = read_judgments([write("a.csv", text)], warn=pytest.fail).values
    assert [(j.key.segment, j.value) for j in values if j.dimension == "raw"] == [("d::3", 10), ("d::4", 30)]


@pytest.mark.parametrize(
    ("export", "protocol"),
    [("240315rc5ESA", "ESA-1"), ("240315rc5MQM", "MQM-1"), ("240520rc6GEMBA", "ESAAI-2")],
)
def test_the_esa_study_has_its_published_cells(recent, warnings, export, protocol):
    judgments = read_judgments(recent(f"wmt23-esa/{export}*"), warn=warnings.append)
    published = read_judgments(recent(f"wmt23-esa/en-de.{protocol}.seg*"), warn=pytest.fail)
    ours, theirs = ({j.key[1:]: j.value for j in metric.values} for metric in (judgments, published))
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert len(warnings) == (protocol == "MQM-1")


def test_items_that_are_numbered_in_batches_need_the_batches(write):
    def batch(line, *more):
        item = {"_item": f"A | {line} | d", "documentID": "d#A", "sourceText": "s", "targetText": "t"}
        return {"items": [item | {"itemID": number} for number in (7, *more)]}

    path = write("a.csv", "".join(f"u,wmt23.A,{n},TGT,eng,deu,50,d#A,False,[],0,1\n" for n in (7, 8)))
    with pytest.raises(InputError, match="the batches are missing"):
        read_judgments([path], warn=pytest.fail)
    given = write("tasks.json", json.dumps([batch(0), batch(40, 8)]))
    assert [j.key for j in read_judgments([path, given], warn=pytest.fail).values] == [
        ("wmt23", "en-de", "A", "41")
    ]
    with pytest.raises(InputError, match="several batches have all items of u"):
        read_judgments([path, write("tasks.json", json.dumps([batch(0, 8), batch(40, 8)]))], warn=pytest.fail)


@pytest.mark.parametrize("name", ["ad-seg-scores-lv-en*", "ad-lven-good-stnd-redup*"])
def test_wmt22_ratings_give_the_published_system_scores(recent, name):
    judgments = read_judgments(recent(f"wmt22-da/{name}"), warn=pytest.fail)
    published = read_judgments(recent("wmt22-da/ad-sys-scores-lv-en*"), warn=pytest.fail)
    assert system_means(judgments, "z", 9) == system_means(published, "z", 9)
    lines = {int(rating.key.segment) for rating in judgments.values}
    assert (min(lines), max(lines)) == (1, 420)  # The test set has 420 lines.


@pytest.mark.parametrize(("named", "pair", "count"), [("de-en", "de-en", 9), ("lv-en", "liv-en", 5)])
def test_all_wmt22_systems_join_their_automatic_scores(recent, named, pair, count):
    judged = read_judgments(recent(f"wmt22-da/ad-sys-scores-{named}.csv"), warn=pytest.fail)
    scores = read_scores(*recent("wmt22-news/automatic-scores*"), language_pair=pair, warn=pytest.fail)
    (bleu,) = (rating for rating in scores if rating.metric == "bleu-A")
    assert len(bleu.values.keys() & {rating.key for rating in judged.values}) == len(bleu.values) == count


def test_versions_are_no_numbers_of_submissions(write):
    values = read_judgments([write("a", "SYS Z.SCR\nClaude-3.5 1\nGPT-4.1 2\n")], warn=pytest.fail).values
    assert [rating.key.system for rating in values] == ["Claude-3.5", "GPT-4.1"]


@pytest.mark.parametrize("other", ["wmt16.xml.gz", "collapsed/wmt16.collapsed.deu-eng.csv.xz"])
def test_one_campaign_in_two_forms_is_refused(data, other):
    paths = [str(data / "wmt/wmt16-rr" / name) for name in ("wmt16.deu-eng.csv.xz", other)]
    with pytest.raises(InputError, match="again, in the same or another form"):
        read_judgments(paths, language_pair="de-en", warn=pytest.fail)
