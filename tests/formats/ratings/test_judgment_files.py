import json
import lzma
from collections import Counter, defaultdict
from itertools import combinations
from statistics import correlation, mean

import pytest

from textgauge.core.annotations import Span
from textgauge.core.errors import InputError
from textgauge.core.judgments import JudgedText, Judgment, Ranking
from textgauge.core.key import Key
from textgauge.formats.ratings import read_judgments

A, B, C = (f"news2016.{name}.0.de-en" for name in ["a", "b+lm", "c"])
PAIRS = (
    "srclang,trglang,srcIndex,segmentId,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID\r\r\n"
)
MQM = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"


@pytest.fixture
def judgments(write, warnings):
    def judgments(*contents, name="file", **options):
        paths = [write(name + "+" * index, content) for index, content in enumerate(contents)]
        return read_judgments(paths, warn=warnings.append, **options)

    return judgments


@pytest.fixture
def published(data, warnings):
    def published(pattern, **options):
        paths = sorted(map(str, (data / "wmt").glob(pattern)))
        return read_judgments(paths, warn=warnings.append, **options)

    return published


def esa(score, *, time=1, system="A", kind="TGT", target="jpn", document="test-en-news_x.1", spans=()):
    cell = json.dumps(list(spans)).replace('"', '""')
    return f'j,{system},4,{kind},eng,{target},{score},{document},False,"{cell}",0,{time}\r\n'


def means(pairs):
    groups = defaultdict(list)
    for group, value in pairs:
        groups[group].append(value)
    return {group: mean(values) for group, values in groups.items()}


def test_a_csv_row_is_a_ranking_in_the_order_written(judgments):
    loaded = judgments(PAIRS + f"deu,eng,7,7,j1,{C},4,{A}+{B},1,9\r\r\n")
    assert loaded.rankings == [Ranking(Key("news2016", "de-en", None, "7"), ((4, (C,)), (1, (A, B))), "j1")]


def test_unranked_systems_of_five_are_left_out(judgments, warnings):
    header = "srclang,trglang,srcIndex,documentId,segmentId,judgeId,"
    header += ",".join(
        [*(f"system{n}Number,system{n}Id" for n in "12345"), *(f"system{n}rank" for n in "12345")]
    )
    row = "Czech,English,3,-1,3,j,-1,a,-1,b,-1,c,-1,d,-1,e,"
    loaded = judgments(f"{header}\n{row}2,-1,1,2,-1\n{row}-1,-1,-1,-1,-1\n")
    assert loaded.rankings == [
        Ranking(Key(None, "cs-en", None, "3"), ((2, ("a",)), (1, ("c",)), (2, ("d",))), "j")
    ]
    assert not warnings


def test_rankings_keep_their_documents(judgments):
    header = "srcIndex,documentId,system1Id,system1rank,system2Id,system2rank\n"
    assert judgments(f"{header}1,d,a,1,b,2\n2,-1,a,1,b,2\n").documents == {Key(segment="1"): "d"}


def test_an_xml_result_is_one_ranking(judgments, warnings):
    loaded = judgments(
        '<?xml version="1.0" encoding="UTF-8"?><r><HIT source-language="deu" target-language="eng">'
        f'<ranking-task id="7"><ranking-result user="j"><translation system="{C}" rank="2"/>'
        f'<translation system="{A},{B}" rank="1"/></ranking-result><ranking-result user="k" skipped="true"/>'
        "</ranking-task></HIT></r>".encode("utf-16")
    )
    assert loaded.rankings == [Ranking(Key("news2016", "de-en", None, "7"), ((2, (C,)), (1, (A, B))), "j")]
    assert not warnings


def test_trueskill_files_of_several_pairs_are_merged(judgments):
    loaded = judgments(f"{A} 0.5 (1.0, 1.0)\n+++++\n{B} -0.5 (2.0, 2.0)\n", "t.x.1.cs-en 0.1 (1.0, 1.0)\n")
    assert [(*j.key, j.value) for j in loaded.values] == [
        ("news2016", "de-en", A, None, 0.5),
        ("news2016", "de-en", B, None, -0.5),
        ("t", "cs-en", "t.x.1.cs-en", None, 0.1),
    ]
    assert loaded.main_dimensions == ("trueskill",)


@pytest.mark.parametrize(
    ("text", "segment", "values"),
    [
        ("SYS SEGID RAW.SCR Z.SCR N SID\nA d.1::2 75.0 0.5 1 571\n", "d.1::2", {"z": 0.5, "raw": 75}),
        ("RAW.SCR Z.SCR N SYS N.ALL\n75 0.5 7 A 9\n", None, {"z": 0.5, "raw": 75}),
        ("RAW.SCR;Z.SCR;SYS\n75;0,5;A\n", None, {"z": 0.5, "raw": 75}),
        ("SYS SID RAW.SCR Z.SCR\nA 3 75 0.5\n", "3", {"z": 0.5, "raw": 75}),
        ("SID SYS SCR N \n0 A 0.5 10 \n", "1", {"z": 0.5}),
        ("LP HUMAN SYSTEM\nen-de 0.5 A\n", None, {"z": 0.5}),
        ("LP SYSTEM HUMAN BLEU LP\nen-de A 0.5 30 -\n", None, {"z": 0.5}),
    ],
)
def test_direct_assessment_has_standardised_scores_as_its_main(judgments, text, segment, values):
    loaded = judgments(text, name="ad-scores-en-de.csv")
    assert loaded.values == [
        Judgment(Key(None, "en-de", "A", segment), v, name) for name, v in values.items()
    ]
    assert (loaded.main_dimensions, set(loaded.scales)) == (("z",), set(values))


@pytest.mark.parametrize(("header", "end"), [("all,atomic,struct,P,S,C,H,E,A,L\n", ""), ("", ",")])
def test_hume_counts_segments_with_or_without_a_header(judgments, header, end):
    loaded = judgments(header + f"0.5{',1' * 9}{end}\n0.25{',0' * 9}{end}\n", name="himl.en-cs.uccascores")
    assert loaded.values == [
        Judgment(Key(None, "en-cs", None, s), v, "hume") for s, v in [("1", 0.5), ("2", 0.25)]
    ]


def test_mqm_errors_are_weighed_for_each_rater(judgments):
    loaded = judgments(
        MQM + 'A\td\t1\t9\tr1\tsay it\t"😀 <v>sag</v>\tAccuracy/Mistranslation\tMajor\n'
        'A\td\t1\t9\tr2\tsay it\t"😀 sag\tNo-error\tNo-error\n'
        'A\td\t1\t9\tr1\tsay <v>it</v>\t"😀 sag\tAccuracy/Omission\tMinor\n'
        'A\td\t1\t9\tr1\tsay it\t<v>"</v>😀 sag\tFluency/Punctuation\tMinor\n'
        'B\td\t1\t9\tr1\tsay it\tx <v>y"\tFluency/Punctuation\tMajor\n'
        "C\td\t1\t9\tr1\tsay it\tz\tNon-translation!\tMajor\n"
    )
    assert [(j.key.system, j.judge, j.value) for j in loaded.values] == [
        ("A", "r1", -6.1),
        ("A", "r2", 0),
        ("B", "r1", -5),
        ("C", "r1", -25),
    ]
    assert loaded.values[0].spans[:2] == (
        Span(3, 6, "Accuracy/Mistranslation", "Major"),
        Span(4, 6, "Accuracy/Omission", "Minor", in_source=True),
    )
    assert [[span[:2] for span in j.spans] for j in loaded.values[1:]] == [[], [(2, 4)], [(None, None)]]
    assert loaded.texts[Key(None, None, "A", "9")] == JudgedText("say it", '"😀 sag')
    assert loaded.documents == {Key(segment="9"): "d"}


def test_averaged_mqm_mixes_tabs_and_spaces(judgments, warnings):
    loaded = judgments("system mqm_avg_score seg_id\nA\tNone 1\nA\t-1.5 2\n", name="mqm_ted_ende.tsv")
    assert loaded.values == [Judgment(Key("ted", "en-de", "A", "2"), -1.5, "mqm")]
    assert not warnings


def test_esa_drops_what_wmt_drops(judgments, warnings):
    spans = [{"start_i": 2, "end_i": 2, "severity": "minor"}, {"start_i": "missing", "end_i": "missing"}]
    dropped = [{"kind": "BAD"}, {"system": "ende-tutorial1"}]
    dropped += [{"document": name} for name in ["canary", "d#dup", "d#incomplete"]]
    loaded = judgments(esa(80, spans=spans) + "".join(esa(0, time=2, **change) for change in dropped))
    key = Key(None, "en-ja", "A", "5")
    assert loaded.values == [Judgment(key, 80, "esa", "j", (Span(2, 3, None, "minor"), Span(None, None)))]
    assert loaded.documents == {key._replace(system=None): "test-en-news_x.1"}
    assert loaded.domains == {key._replace(system=None): "news"}
    assert not warnings


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_esa_rating_counts_whatever_the_order_of_files(judgments, order):
    loaded = judgments(*[esa(10, time=9) + esa(20, time=100), esa(30, time=50)][::order])
    assert [j.value for j in loaded.values] == [20]


def test_a_language_pair_selects_fills_in_or_is_an_error(judgments):
    loaded = judgments(esa(1) + esa(2, target="zho"), "3\n", language_pair="eng-zho")
    assert [(j.key.language_pair, j.value) for j in loaded.values] == [("en-zh", 2), ("en-zh", 3)]
    with pytest.raises(InputError, match="file: there is nothing for de-en, only for en-ja, en-zh"):
        judgments(esa(1) + esa(2, target="zho"), language_pair="de-en")


@pytest.mark.parametrize("path", ["wmt23", "wmt23/human-scores"])
def test_a_folder_of_mt_metrics_eval_prefers_experts(write, warnings, path):
    write("wmt23/human-scores/en-de.mqm.seg.score", "A\tNone\nA\t-5\n")
    write("wmt23/human-scores/en-de.da-sqm.sys.score", "A\t80\n")
    write("wmt23/human-scores/cs-uk.da-sqm.sys.score", "A\t70\n")
    write("wmt23/documents/en-de.docs", "news\td1\nspeech\td2\n")
    loaded = read_judgments([path], language_pair="en-de", warn=warnings.append)
    key = Key("wmt23", "en-de", "A")
    assert loaded.values == [Judgment(key, 80, "da-sqm"), Judgment(key._replace(segment="2"), -5, "mqm")]
    assert (loaded.main_dimensions, loaded.domains[Key("wmt23", "en-de", None, "2")]) == (("mqm",), "speech")
    write("wmt23/documents/en-de.docs", "news\td1\n")
    with pytest.raises(InputError, match="each system has 2 lines"):
        read_judgments([path], warn=warnings.append)


def test_a_judge_s_latest_row_counts_and_all_dimensions_are_main(judgments, warnings):
    loaded = judgments(
        "system,segment,judge,dimension,score,higher_is_better\n"
        "A,1,j,fluency,1,\nA,1,k,fluency,2,\nA,1,j,errors,3,false\nA,1.0,j,fluency,4,\n"
    )
    assert [j[1:4] for j in loaded.values] == [(4, "fluency", "j"), (2, "fluency", "k"), (3, "errors", "j")]
    assert [loaded.scales[name].higher_is_better for name in loaded.main_dimensions] == [True, False]
    assert warnings[0].startswith("file, line 5: a judge rated the same output again")


def test_repeats_without_a_judge_are_all_kept(judgments, warnings):
    assert [j.value for j in judgments("system,segment,score\nA,1,1\nA,1,1\nA,1,2\n").values] == [1, 1, 2]
    assert "(2 times in all)" in warnings[0]


def test_a_file_given_twice_counts_once(write, warnings):
    write("r", PAIRS + "deu,eng,7,7,j,a,1,b,2,9\n")
    assert len(read_judgments(["r", "./r"], warn=warnings.append).rankings) == 1


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["A sentence of text.\n"], "no format of judgments"),
        (["m de-en t A 1\n"], "a metric's scores"),
        ([PAIRS], "no judgments"),
        ([PAIRS + "deu,eng,7,7,j,a,best,b,2,9\n"], "line 2: the rank is 'best'"),
        ([PAIRS + "deu,eng,7,7,j,a,0,b,2,9\n"], "line 2: .*runs from 1"),
        ([PAIRS + "deu,eng,0,0,j,a,1,b,2,9\n"], "line 2: the srcIndex is '0'"),
        (['<!DOCTYPE r [<!ENTITY e "x">]>\n<r><HIT id="&e;"/></r>'], "line 1: entities are never"),
        (["<r>\n<HIT>"], "line 2: the XML is not well-formed"),
        (["a 1 (1.0, 1.0)\nb 2\n"], "line 2: the row is not SYSTEM SCORE"),
        (["1,2,3,4,5,6,7,8,9,10\n2,2,3,4,5,6,7,8,9,10\n"], "not a row of HUME"),
        ([MQM + "A\td\t1\t1\tr\ts\tt\tOther\tAwful\n"], "line 2: the severity 'Awful'"),
        ([MQM + "A\td\t1\t1\tr\ts\n"], "line 2: the row has 6 fields"),
        ([MQM + "".join(f"A\t{d}\t1\t1\tr\ts\tt\tOther\tMinor\n" for d in "de")], "line 3: .*document 'e'"),
        (["system mqm_avg_score seg_id\nA 5 1\n"], "line 2: .*negated"),
        ([esa(1) + "j,A,4\n"], "line 2: the row has 3 fields"),
        ([esa(101)], "from 0 to 100"),
        ([esa(1, spans=[3])], "spans are not a JSON list"),
        (["1\n2\n", "1\n3\n"], r"file\+, line 2: score is 3.0 for segment '2', but 2.0 in file, line 2"),
    ],
)
def test_bad_judgments_are_refused_with_the_cause(judgments, texts, message):
    with pytest.raises(InputError, match=message):
        judgments(*texts)


def test_the_three_forms_of_wmt16_rankings_hold_the_same_pairs(published):
    def pairs(loaded):
        return Counter(
            (ranking.key, *pair)
            for ranking in loaded.rankings
            for pair in combinations(sorted((s, rank) for rank, group in ranking.entries for s in group), 2)
        )

    expanded = pairs(published("wmt16-rr/wmt16.deu-eng.csv.xz"))
    assert expanded.total() == 20937
    assert pairs(published("wmt16-rr/wmt16.xml.gz", language_pair="de-en")) == expanded
    collapsed = published("wmt16-rr/collapsed/*deu-eng*")
    assert len(collapsed.rankings) == 12926
    assert pairs(collapsed).keys() <= expanded.keys()


def test_published_mqm_means(published):
    news, ted, raw = (
        means((j.key.system, -j.value) for j in published(f"wmt21-mqm/mqm_{name}.tsv.xz").values)
        for name in ["newstest2021_ende.avg_seg_scores", "ted_ende.avg_seg_scores", "ted_ende"]
    )
    loaded = [news["ref-C"], news["Facebook-AI"], ted["Nemo"], ted["eTranslation"]]
    assert [round(value, 3) for value in loaded] == [0.511, 1.052, 2.141, 1.969]
    raw["ref-A"] = raw.pop("ref")
    assert raw == pytest.approx(ted, rel=1e-12)


@pytest.mark.parametrize(
    ("pair", "expected"),
    [("en-ja", {"refA": 93.0, "IKUN-C": 83.7}), ("en-zh", {"GPT-4": 90.3, "IKUN-C": 81.4})],
)
def test_wmt24_esa_counts_and_means_of_domain_means(published, data, pair, expected):
    loaded = published("wmt24-esa/esa_*", language_pair=pair)
    cells = means((j.key, j.value) for j in loaded.values)
    assert list(Counter(key.system for key in cells).values()) == [634] * 13
    domains = means(((k.system, loaded.domains[k._replace(system=None)]), v) for k, v in cells.items())
    systems = means((system, value) for (system, _), value in domains.items())
    assert {name: round(systems[name], 1) for name in expected} == expected
    lines = (
        lzma.decompress((data / f"wmt/wmt24-esa/documents/{pair}.docs.xz").read_bytes()).decode().split("\n")
    )
    assert all(lines[int(k.segment) - 1] == f"{loaded.domains[k]}\t{d}" for k, d in loaded.documents.items())


def test_hume_and_its_direct_assessment_are_aligned(published):
    hume = {j.key.segment: j.value for j in published("hume-himl2015/*en-de.uccascores").values}
    direct = published("hume-himl2015/ad-stnd-*en-de.csv").values
    assert (len(hume), len(direct)) == (341, 180)
    assert round(correlation([j.value for j in direct], [hume[j.key.segment] for j in direct]), 4) == 0.5812


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize(
    ("table", "value"),
    [
        ("WorkerId Input.src Input.trg sys_id type sid score\nw de en A SYSTEM 3 70\n", 70),
        ("system mqm_avg_score seg_id\nA -1.5 3\n", -1.5),
    ],
)
def test_wmts_spaced_tables_may_be_saved_with_any_delimiter(judgments, table, value, delimiter):
    (judgment,) = judgments(table.replace(" ", delimiter)).values
    assert (judgment.key.system, judgment.key.segment, judgment.value) == ("A", "3", value)


@pytest.mark.parametrize("span", [{"start": 0, "end": 2**63}, {"start": 0, "end": 1, "category": "\ud800"}])
def test_a_span_that_no_column_can_hold_is_refused(judgments, span):
    with pytest.raises(InputError, match="line 2: the spans are not"):
        judgments(f"system\tscore\tspans\nA\t1\t{json.dumps([span])}\n")


def test_texts_can_be_taken_away_with_their_final_keys(write):
    rows = "A,01,j,1,Haus,house\nA,1,k,2,Haus ,house\nB,1,j,3,Haus,home\n"
    path, parts = write("a.csv", f"system,segment,judge,score,source,output\n{rows}"), []
    judgments = read_judgments([path], language_pair="de-en", take_texts=parts.append, warn=pytest.fail)
    assert (len(judgments.values), len(judgments.texts)) == (3, 0)
    assert [row for part in parts for row in part.rows()] == [
        (None, "de-en", "A", "1", "Haus", "house"),
        (None, "de-en", "B", "1", "Haus", "home"),
    ]
