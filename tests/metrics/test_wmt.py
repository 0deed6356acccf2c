"""Real translations: equal to the peers, and to the published figures."""

import csv

import pytest
from oracles import assert_equals_jiwer, assert_equals_rouge_score, assert_equals_sacrebleu, close, lines

import textgauge

SETS = {
    "de-en": ("wmt16-news/sgm/system-outputs/de-en/*online-F*", "wmt16-news/sgm/references/*deen*"),
    "en-fi": ("wmt16-enfi-two-refs/mt/basic/constrained*", "wmt16-enfi-two-refs/sgm/*ref*"),
    **{
        pair: (f"wmt21-news/txt/system-outputs/*{pair}.hyp.Online-G*", f"wmt21-news/txt/references/*{pair}*")
        for pair in ("en-de", "en-zh", "en-ja")
    },
}


def load(data, pair, step=1):
    (output,), references = (sorted((data / "wmt").glob(pattern)) for pattern in SETS[pair])
    return lines(output)[::step], list(zip(*map(lines, references), strict=True))[::step]


@pytest.mark.parametrize(
    ("pair", "name", "options", "step"),
    [
        ("de-en", "bleu", {}, 1),
        ("de-en", "bleu", {"tokenize": "intl", "lowercase": True}, 1),
        ("de-en", "chrf", {"word_order": 2}, 1),
        ("de-en", "ter", {}, 1),
        ("de-en", "ter", {"normalized": True, "case_sensitive": True}, 10),
        ("en-fi", "bleu", {}, 1),
        ("en-fi", "chrf", {}, 3),
        ("en-fi", "ter", {"no_punct": True}, 5),
        ("en-de", "bleu", {}, 1),
        ("en-de", "chrf", {"word_order": 2, "whitespace": True}, 2),
        ("en-de", "ter", {}, 8),
        ("en-zh", "bleu", {"tokenize": "zh"}, 1),
        ("en-zh", "chrf", {}, 1),
        ("en-zh", "ter", {"normalized": True, "asian_support": True}, 40),
        ("en-ja", "bleu", {"tokenize": "ja-mecab"}, 1),
        ("en-ja", "bleu", {"tokenize": "char"}, 1),
        ("en-ja", "chrf", {"eps_smoothing": True}, 1),
    ],
)
def test_scores_equal_sacrebleu(data, pair, name, options, step):
    assert_equals_sacrebleu(name, options, *load(data, pair, step))


@pytest.mark.parametrize("name", ["wer", "cer"])
@pytest.mark.parametrize("pair", ["de-en", "en-zh"])
def test_error_rates_equal_jiwer(data, pair, name):
    outputs, references = load(data, pair)
    assert_equals_jiwer(name, outputs, [texts[0] for texts in references])


def test_rouge_equals_rouge_score_on_sentences_and_on_paragraphs(data):
    assert_equals_rouge_score(*load(data, "en-de", 2), stem=False)
    outputs, references = load(data, "de-en", 2)
    paragraphs = [slice(start, start + 5) for start in range(0, len(outputs), 5)]
    joined = [["\n".join(texts[0] for texts in references[part])] for part in paragraphs]
    assert_equals_rouge_score(["\n".join(outputs[part]) for part in paragraphs], joined, stem=True)


@pytest.mark.parametrize(
    ("system", "cased", "uncased", "ter"),
    [
        ("uedin-nmt.4313", 38.6, 39.9, 48.1),
        ("uedin-pbmt.4336", 35.1, 36.4, 52.5),
        ("jhu-pbmt.4530", 34.5, 35.8, 53.1),
        ("uedin-syntax.4271", 34.4, 35.9, 53.3),
        ("KIT.4482", 33.9, 35.3, 52.9),
        ("jhu-syntax.4517", 31.0, 32.3, 57.1),
    ],
)
def test_the_published_wmt16_figures_come_out(data, results, system, cased, uncased, ter):
    news = data / "wmt/wmt16-news/sgm"
    output = news / f"system-outputs/de-en/newstest2016.{system}.de-en.sgm.xz"
    rows = results(
        "score",
        output,
        "-r",
        news / "references/newstest2016-deen-ref.en.sgm.xz",
        "-m",
        "bleu,bleu:lowercase=true,ter",
    )
    assert [round(row["score"], 1) for row in rows] == [cased, uncased, ter]


def published_wmt21(data, pair):
    with (data / "wmt/wmt21-news/automatic-scores.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["pair"] == pair]
    return {(row["system"], row["metric"]): float(row["score"]) for row in rows}


@pytest.mark.parametrize("reference", ["A", "all"])
@pytest.mark.parametrize(("pair", "tokenize"), [("en-de", None), ("en-zh", None), ("en-ja", "char")])
def test_the_published_wmt21_figures_come_out_for_every_system(data, pair, tokenize, reference):
    text = data / "wmt/wmt21-news/txt"
    outputs = [f"{path.name.split('.')[3]}={path}" for path in text.glob(f"system-outputs/*.{pair}.*")]
    references = sorted(text.glob(f"references/*.{pair}.ref.{'?' if reference == 'all' else reference}.*"))
    results = textgauge.score_files(
        outputs,
        reference_files=references,
        metrics="bleu,chrf",
        language=pair,
        tokenize=tokenize,
        normalize="none",
    )
    published = published_wmt21(data, pair)
    assert len(results) >= 15
    for system, by_metric in results.items():
        assert [by_metric[name].score for name in by_metric] == close(
            [published[system, f"{name}-{reference}"] for name in by_metric]
        )


def test_one_wmt_xml_file_gives_the_published_figures(data, results):
    rows = results(
        "score",
        data / "wmt/wmt21-news/xml/newstest2021.ru-en.all.xml.xz",
        "-m",
        "bleu,chrf",
        "--normalize=none",
    )
    published = published_wmt21(data, "ru-en")
    assert len(rows) == 20
    assert [row["score"] for row in rows] == close(
        [published[row["system"], f"{row['metric']}-all"] for row in rows]
    )
