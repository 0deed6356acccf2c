"""The built-in loaders: on small samples of our own in each layout, and on the real files."""

import json
import lzma
import pickle
import shutil
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from scipy.stats import pearsonr

from textgauge import InputError, InputWarning
from textgauge.bench.catalogue import find_datasets
from textgauge.bench.datasets.summeval import TWELVE

SUMMEVAL = ["coherence", "consistency", "fluency", "relevance"]
ASPECTS = ["fluency", "meaning", "simplicity"]
WMT19 = {
    0: {
        "src": "s",
        "ref": "r",
        "better": {"sys": "a", "sys_name": "A"},
        "worse": {"sys": "b", "sys_name": "B"},
    }
}


def load(name, data=".", **options):
    (located,) = find_datasets([name], data=[data])
    return located.load(**{"warn": pytest.fail, **options})


def seen(examples):
    return [
        (example.hypothesis, list(example.references), example.source, *example.scores.values())
        for example in examples
    ]


def test_asset_standardises_within_each_worker(write):
    # The worker's mean is 50, with a standard deviation of 10.
    rows = [
        f"src,{text},{n},{aspect},w,{r}" for text, n, r in [("a", 1, 60), ("b", 0, 40)] for aspect in ASPECTS
    ]
    header = "original,simplification,original_sentence_id,aspect,worker_id,rating"
    write("asset/human_ratings/human_ratings.csv", header, *rows)
    for k in range(10):
        write(f"asset/dataset/asset.test.simp.{k}", f"zero{k}", f"one{k}")
    assert seen(load("asset"))[0] == ("a", [f"one{k}" for k in range(10)], "src", 1, 1, 1)
    assert load("asset", original=True)[1].scores["meaning"] == pytest.approx(-0.1)


def test_the_later_asset_file_counts_human_rows_for_the_workers_only(write):
    rows = [
        f"s,a,3,{kind},{aspect},{r},w,\"['x', 'y']\""
        for kind, r in [("system", 60), ("human", 40)]
        for aspect in ASPECTS
    ]
    header = "source,simplification,sentence_id,simplification_type,aspect,rating,worker_id,references"
    write("raw/simplification_absolute_ratings.csv", header, *rows)
    assert seen(load("SimplificationLikertSystem")) == [("a", ["x", "y"], "s", 1, 1, 1)]
    assert find_datasets(data=["."])[0].card().examples == 1


def test_muss_is_in_its_final_form(write):
    record = {
        "source": "s",
        "hypothesis": "h",
        "references": ["r"],
        "simplicity": 1,
        "adequacy": 2,
        "fluency": 3,
    }
    write("muss.json", json.dumps({"k": record | {"length": 9}}))
    assert seen(load("muss")) == [("h", ["r"], "s", 1, 2, 3)]


def test_okvqa_reverses_two_of_its_scales(write):
    record = {"source_question": "q", "hypothesis": "h", "references": ["r"]}
    record |= {"possibility": [0, 0, 0, 1], "obviousness": [10, 30], "correctness": [0, 1]}
    write("OkVQA.json", json.dumps({"k": record}))
    assert seen(load("okvqa")) == [("h", ["r"], "q", 0.75, 20, 1.5)]
    write("OkVQA.json", json.dumps({"k": record | {"correctness": [3]}}))
    with pytest.raises(InputError, match=r"OkVQA\.json: key 'k' > 'correctness': found \[3\]"):
        load("okvqa")


def test_webnlg_is_the_same_in_both_layouts(write):
    write(
        "a/webnlg2017/all_data_final_averaged.csv",
        "mr,team,text,fluency,grammar,semantics",
        "x<br>y,webnlg,g,3,3,3",
        "x<br>y,t,h,1,2,3",
    )
    write("a/webnlg2017/MRs.txt", "z", "x<br>y")
    for k, text in enumerate(["r", "", "s"]):
        write(f"a/webnlg2017/gold-sample-reference{k}.lex", "other", text)
    record = {"source": "x<br>y", "hypothesis": "h", "references": ["r", "s", ""]}
    write("b/webnlg-data.json", json.dumps([record | {"fluency": 1, "grammar": 2, "semantics": 3}]))
    assert seen(load("webnlg", "a")) == seen(load("webnlg", "b")) == [("h", ["r", "s"], ["x", "y"], 1, 2, 3)]


def test_captions_are_the_same_in_both_layouts(write):
    write("a/flickr8k/Flickr8k.token.txt", "i#0\tr", "i#1\ts", "j#0\th")
    write("a/flickr8k/ExpertAnnotations.txt", "i\ti#1\t4\t4\t4", "i\tj#0\t1\t1\t4")
    pair = {"image": "i", "captions": ["a", "b"], "label": 1, "references": ["r"]}
    write("a/pascal50s/pascal_50s.json", json.dumps({"HC": [pair]}))
    flickr = {"candidate": ["h"], "reference": [["r", "s"]], "score": np.array([2.0])}
    pascal = {"candidate": ["a", "b"], "reference": [["r"], ["r"]], "score": [np.int64(0), 1]}
    write("b/captioning_human_judgments.pkl", pickle.dumps({"flickr8k": flickr, "pascal50s": pascal}))
    for folder in "ab":
        assert seen(load("flickr8k", folder)) == [("h", ["r", "s"], None, 2)]
        assert seen(load("pascal50s", folder)) == [("a", ["r"], None, 0), ("b", ["r"], None, 1)]


def test_summeval_is_the_experts_mean_in_each_layout(write):
    experts = [dict.fromkeys(SUMMEVAL, rating) for rating in (1, 4)]
    record = {"id": "d", "model_id": "M8", "decoded": "h", "text": "s", "references": ["r"]}
    line = json.dumps(record | {"expert_annotations": experts})
    write("a/summeval.model_annotations.aligned.paired.jsonl", line)
    summaries = {"M8": {"sys_summ": "h", "scores": dict.fromkeys(SUMMEVAL, np.float64(2.5))}}
    article = {"src": "s", "ref_summs": ["r"], "sys_summs": summaries}
    write("b/summeval/bartscore_version/data.pkl", pickle.dumps({"d": article}))
    for name in TWELVE:
        write(f"b/{name}", line)
    for example in load("summeval", "a")[0], load("summeval", "b")[0], load("summeval-12", "b")[11]:
        assert (*seen([example])[0], example.system, example.input) == (
            "h",
            ["r"],
            "s",
            *[2.5] * 4,
            "M8",
            "d",
        )
    assert [located.dataset.name for located in find_datasets(data=["b"])] == ["summeval"]


def test_multi_summeval_loads_from_a_folder_or_an_archive(write):
    for language in "DE ES FR RU TR EN ZH ID".split():
        name = "000007" if language == "ZH" else "7"
        write(f"a/Multi_SummEval/{language}/score.csv", "id,model,focus,coverage", "7,PG,0.5,-1")
        write(f"a/Multi_SummEval/{language}/gold/{name}", " r ", "s")
        write(f"a/Multi_SummEval/{language}/pred_PG/{name}", "h")
    shutil.make_archive("b/multi_summeval/resulting_data", "xztar", "a", "Multi_SummEval")
    examples = load("multi-summeval", "a")
    assert seen(examples) == [("h", ["r s"], None, 0.5, -1)] * 8
    assert (examples[6].key, examples[6].language) == ("ZH.0", "zh")
    assert load("multi-summeval", "b") == examples


def test_realsumm_finds_its_article_in_both_layouts(write):
    summary = {"system_summary": "<t> h . </t> <t> i </t>", "scores": {"litepyramid_recall": 0.5}}
    content = pickle.dumps(
        {1: {"doc_id": 1, "ref_summ": "<t> r </t>", "system_summaries": {"bart": summary}}}
    )
    for group in "abs", "ext":
        write(f"a/realsumm/scores_dicts/{group}.pkl", content)
        write(f"b/realsum/REALSumm_scores_dicts_{group}.pkl", content)
    write("a/realsumm/selected_docs_for_human_eval/abs/ptr_generator/src.txt", "other", "10586")
    write("b/realsum/cnndm.src.txt", *range(11490))
    assert load("realsumm", "a") == load("realsumm", "b")
    assert seen(load("realsumm", "a")) == [("h . i", ["r"], "10586", 0.5)] * 2


def test_efficientqa_has_a_lenient_and_a_strict_label(write):
    labels = {
        "def_correct_predictions": ["x"],
        "poss_correct_predictions": ["y"],
        "def_incorrect_predictions": ["z"],
    }
    write("NQ-open.efficientqa.test.1.1.jsonl", json.dumps({"question": "q", "answer": ["a", "b"], **labels}))
    expected = [("x", 1, 1), ("y", 1, 0), ("z", 0, 0)]
    assert seen(load("efficientqa")) == [(text, ["a", "b"], "q", *scores) for text, *scores in expected]


def test_a_family_gives_the_members_present_and_names_the_others(write):
    write("a/raw/WMT/de-en/data.pkl", pickle.dumps(WMT19))
    write("b/nlg/wmt19/kk-en/data.converted.json.xz", lzma.compress(json.dumps(WMT19).encode()))
    with pytest.warns(InputWarning, match="bench fetch wmt19-fi-en wmt19-gu-en"):
        datasets = find_datasets(["wmt19", "TranslationWMT2019_de_en"], data=["a", "b"])
    assert [located.dataset.name for located in datasets] == ["wmt19-de-en", "wmt19-kk-en"]
    assert datasets[0].load() == datasets[1].load()
    assert seen(datasets[0].load()) == [("a", ["r"], "s", 1), ("b", ["r"], "s", 0)]


def test_direct_assessments_must_be_parallel(write):
    for part, text in {"human": "-0.5", "mt-system": "h", "reference": "r", "source": "s"}.items():
        name = write(f"wmt/wmt16-daseg/DAseg.newstest2016.{part}.en-ru", text)
    assert (seen(examples := load("wmt16-daseg")), examples[0].language) == ([("h", ["r"], "s", -0.5)], "ru")
    write(name, "s", "t")
    with pytest.raises(InputError, match=r"source\.en-ru: there are 2 lines, but .* has 1"):
        load("wmt16-en-ru")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "there is no data set in the cache"),
        (["asset"], "To get it: textgauge bench fetch asset$"),
        (["okvqa"], "OkVQA.json"),
        (["sumeval"], "Did you mean 'summeval'"),
        (["."], "Put --data before it"),
    ],
)
def test_an_absent_set_is_an_error_with_a_remedy(monkeypatch, tmp_path, names, message):
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=message):
        find_datasets(names)


def test_the_list_and_the_cards_cover_absent_sets(write, results):
    write("WMT/de-en/data.pkl", pickle.dumps(WMT19))
    rows = {row["dataset"]: row for row in results("bench", "list", "--data", ".")}
    assert [name for name, row in rows.items() if row["present"]] == ["wmt19-de-en"]
    assert "muss.json" in rows["muss"]["how_to_get"]
    sizes = {card["dataset"]: card["examples"] for card in results("bench", "cards", "--data", ".")}
    assert (list(sizes), sizes["wmt19-de-en"], sizes["muss"]) == (list(rows), 2, 150)


def test_the_real_sets_are_as_their_cards_say(data):
    datasets = find_datasets(data=[data]) + find_datasets(["summeval-12"], data=[data / "nlg"])
    assert len(datasets) == 23
    for located in datasets:
        located.load(warn=pytest.fail)
        assert located.card() == located.dataset.card


def test_real_summeval_has_the_same_scores_in_both_releases(data):
    sixteen = {(example.input, example.system): example.scores for example in load("summeval", data)}
    assert len({system for _, system in sixteen}) == 16
    for example in load("summeval-12", data):
        assert example.scores == pytest.approx(sixteen[example.input, example.system])


def test_real_realsumm_has_its_published_mean(data):
    assert (
        round(fmean(example.scores["litepyramid_recall"] for example in load("realsumm", data)), 6)
        == 0.461623
    )


@pytest.mark.parametrize(("original", "expected"), [(False, [42.3, 59.8, 36.0]), (True, [42.1, 59.8, 36.1])])
def test_real_asset_gives_the_known_correlations_with_bleu(data, original, expected):
    examples = load("asset", data, original=original)
    bleu = [sacrebleu.corpus_bleu([e.hypothesis], [[text] for text in e.references]).score for e in examples]
    values = [pearsonr(bleu, [example.scores[aspect] for example in examples])[0] for aspect in ASPECTS]
    assert [round(100 * value, 1) for value in values] == expected
