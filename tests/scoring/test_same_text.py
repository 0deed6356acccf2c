"""The same text gets the same score, however it is written and in whatever order its lines come."""

import unicodedata
import warnings

import pytest
from oracles import close, lines
from sacrebleu.metrics import BLEU, CHRF, TER

import textgauge
from textgauge import InputWarning, Scorer, mbr, pairwise, score, score_segment
from textgauge.compat import sacrebleu as drop_in

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

TEXTS = ["Yöllä lautta lähtee kello kaksi.", "여객선은 정오에 오래된 부두에서 출발합니다."]
METRICS = (
    "bleu,chrf++,ter,wer,cer,rouge2,rougelsum,meteor,nist,sentbleu,per,cder,wordf,character,sari,cider,"
    "lcsf1:focus=.+,exact-match,answer-f1,length,repetition1,abstractness1"
)
SPELLINGS = {
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "byte-order mark": lambda text: text.replace(" ", " \ufeff"),
    "colours": lambda text: f"\x1b[1;32m{text}\x1b(B\x1b[m",
    "link": lambda text: f"\x1b]8;;file:a\x1b\\{text}\x1b]8;;\x07",
    "zero-width space": lambda text: text.replace(" ", "\u200b "),
    "direction marks": lambda text: f"\u2067\u200f{text}\u2069",
    "soft hyphens": "\xad".join,
    "stray joiners": "\u200d".join,
    "hidden between a letter and its accent": lambda text: "\u2060".join(unicodedata.normalize("NFD", text)),
}


def scores(results):
    return {label: result.score for label, result in results.items()}


@pytest.mark.parametrize("side", ["outputs", "references", "sources"])
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.slow
def test_every_metric_scores_another_spelling_as_the_plain_one(spelling, side):
    plain = {"outputs": TEXTS, "references": TEXTS, "sources": [f"{text} ..." for text in TEXTS]}
    expected = score(**plain, metrics=METRICS)
    results = score(**plain | {side: list(map(SPELLINGS[spelling], plain[side]))}, metrics=METRICS)
    assert scores(results) == scores(expected)
    assert (results["bleu"].score, results["ter"].score) == (100, 0)
    (notice,) = set(results.warnings) - set(expected.warnings)
    assert f"2 segments of {side}" in notice
    assert "--normalize none" in notice
    assert all("normalize=clean" in result.signature for result in results.values())


def test_the_finnish_reference_equals_its_decomposed_form(data, write, run, results):
    texts = lines(data / "wmt/wmt16-enfi-two-refs/txt/newstest2016-enfi.fi.xz")
    files = write("out.txt", *map(SPELLINGS["NFD"], texts)), "-r", write("ref.txt", *texts)
    assert [row["score"] for row in results("score", *files)] == [100, 100, 0]
    assert run("score", *files).stderr.count("sacreBLEU's number") == 1


def test_none_and_released_signatures_give_sacrebleus_numbers_and_so_does_the_drop_in():
    outputs = [f"\u200bİki gemi {SPELLINGS['NFD'](text)}" for text in TEXTS]
    references = [f"iki gemi {text}" for text in TEXTS]
    expected = [peer().corpus_score(outputs, [references]).score for peer in (BLEU, CHRF, TER)]
    as_given = score(outputs, references=references, language="tr", normalize="none")
    assert list(scores(as_given).values()) == close(expected)
    released = (
        "ter:tokenize=tercom:normalized=false:no_punct=false:asian_support=false:lowercase=true:"
        "normalize=none:nrefs=1:version=0.1.0"
    )
    assert score(outputs, references=references, language="tr", metrics=released)[released].score == close(
        expected[2]
    )
    assert drop_in.corpus_bleu(outputs, [references]).score == close(expected[0])
    # NFC alone leaves the zero-width space.
    assert score_segment("a\u200b b", references="a b", metric="wer:normalize=nfc") == 50


def test_scorers_decoding_and_custom_metrics_get_clean_text():
    decomposed = list(map(SPELLINGS["NFD"], TEXTS))
    assert Scorer(references=decomposed)(TEXTS[1:], indices=[1])["chrf"].score == 100
    for metric, perfect in (("chrf", 100), ("ter", 0)):
        assert pairwise(decomposed, against=TEXTS, metric=metric).diagonal().tolist() == [perfect] * 2
    assert pairwise(decomposed, against=TEXTS, normalize="none")[1, 1] < 5
    # The two spellings of the second text outvote the first, and the choice is returned as it was given.
    (choice,) = mbr([[TEXTS[0], decomposed[1], TEXTS[1]]])
    assert choice.text == decomposed[1]
    assert score(decomposed, references=TEXTS, metrics=lambda output, reference: output == reference)[
        "<lambda>"
    ].segments == [1, 1]


def test_a_metrics_components_follow_its_normalization():
    class Doubled(textgauge.Metric):
        def components(self):
            return ["wer"]

        def statistics(self, batch):
            return [(2 * value, 1) for value in batch.components["wer"]]

    pair = {"outputs": ["a\u200b b"], "references": ["a b"], "metrics": Doubled}
    assert [score(**pair, normalize=form)["doubled"].score for form in (None, "none")] == [0, 100]


@pytest.mark.parametrize(
    "text",
    [
        "می\u200cروم",  # Persian
        "CD\u200cها",
        "क्\u200dष क्\u200cष",  # a half form, and a visible virama
        "അവന്\u200d വന്നു",  # Malayalam's chillu
        "ශ්\u200dරී",  # Sinhala
        "👩\u200d🔬 ❤\ufe0f\u200d🔥",
        "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",  # Wales
        "葛\U000e0100 ᠬᠠᠷ\u180eᠠ",  # variants of letters
        "10፡30 ነው፡፡",  # a time, and a full stop
        "x² ﬁ Ａ\xa0b",
    ],
)
def test_what_can_be_seen_or_has_a_meaning_stays(text):
    seen = []
    with warnings.catch_warnings(action="error", category=InputWarning):
        score([text], metrics=lambda output: seen.append(output) or 0)
    assert seen == [text]


def test_a_joiner_that_changes_nothing_and_khmers_hidden_spaces_go():
    assert score_segment("می\u200c\u200cروم\u200c خانه", references="می\u200cروم خانه", metric="cer") == 0
    assert score_segment("ខ្ញុំ\u200bទៅ\u200bផ្សារ", references="ខ្ញុំទៅផ្សារ", metric="wer", language="km") == 0


def test_a_text_with_nothing_to_see_is_blank():
    results = score(
        ["a b", "\u200b"], references=[["a b c d", "\u200b"], ["e"]], metrics="ter,ter:normalize=none"
    )
    # 2 + 1 edits. The references have 4 + 1 words, or (4 + 1) / 2 + 1 if U+200B is one.
    assert list(scores(results).values()) == close([100 * 3 / 5, 100 * 3 / 3.5])
    assert any("(segment 2): the output is empty" in warning for warning in results.warnings)


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("می\u200cروم", "می\u200cخورم"),
        ("צה״ל", "חו״ל"),
        ("col·legi", "col·lapse"),
        ("ա՞յո", "ա՞ս"),
        ("a ❤️", "b ❤️"),
    ],
)
def test_rouge_cuts_no_word_at_a_joiner_or_an_inner_mark(output, reference):
    assert score_segment(output, references=reference, metric="rouge1") == 0


@pytest.mark.parametrize("separator", ["፡", " ፡ ", "፡ "])
def test_the_ethiopic_wordspace_separates_words(separator):
    output, reference = "እኔ ወደ ገበያ ዛሬ ሄድኩ", "እኔ ወደ ቤት ዛሬ ሄድኩ"
    for texts in ((output, reference), (output.replace(" ", separator), reference)):
        assert score_segment(texts[0], references=texts[1].replace(" ", separator), metric="wer") == 20


@pytest.mark.parametrize(
    ("language", "output", "reference"),
    [
        ("en-tr", "İki gemi Irmak boyunca gitti", "iki gemi ırmak boyunca gitti"),
        ("azj_Latn", "İKİ QIZ", "iki qız"),
        ("ga", "ár nAthair", "ár n-athair"),
        ("lt", "Ìr", "i\u0307\u0300r"),
        ("el", "ΟΔΌΣ", "οδός"),
        ("en", "I SING", "i sing"),
    ],
)
def test_lower_case_follows_the_language(language, output, reference):
    pair = {"outputs": [output], "references": [reference]}
    perfect = {"wer": 0, "cer": 0, "ter": 0, "chrf": 100, "rouge1": 100, "exact-match": 100}
    results = score(**pair, metrics=list(perfect), language=language, lowercase=True)
    assert scores(results) == close(perfect)
    signatures = [result.signature for result in results.values()]
    assert list(scores(score(**pair, metrics=signatures)).values()) == close(list(perfect.values()))


def test_lower_case_follows_the_language_after_a_tokenizer_that_reads_capitals():
    assert score_segment("İki Irmak", references="iki ırmak", metric="per:lowercase=true", language="tr") == 0


def test_turkish_keeps_its_two_letters_i_apart():
    assert score_segment("KIR", references="kir", metric="ter", language="tr") == 100


@pytest.mark.parametrize(
    ("output", "reference", "exact", "squad"),
    [
        ("3.5", "35", 0, 100),
        ("-5", "5", 0, 100),
        ("1/2", "12", 0, 100),
        (".5", "5", 0, 100),
        ("10:30", "1030", 0, 100),
        ("C++", "C", 0, 100),
        ("C#", "C", 0, 100),
        ("5%", "$5", 0, 100),
        ("", "A", 0, 100),
        ("the", "A", 0, 100),
        ("vitamin", "Vitamin A", 0, 100),
        ("B", "A, B", 0, 100),
        ("?", "!", 0, 100),
        ("(a).", "A", 100, 100),
        ("**The** Hague", "the Hague", 100, 100),
        ('"The Hague."', "Hague", 100, 100),
        ("1,000,000.5", "1000000.5", 100, 100),
        ("It is -3.5.", "it is −3.5", 100, 0),
        ("COVID-19", "covid19", 100, 100),
        ("5 %", "5%", 100, 100),
    ],
)
def test_answers_lose_only_what_does_not_change_them(output, reference, exact, squad):
    results = score([output], references=[reference], metrics="exact-match,exact-match:rules=squad")
    assert list(scores(results).values()) == [exact, squad]


def test_a_number_is_one_word_of_an_answer():
    assert score_segment("3.5 km", references="3.7 km", metric="answer-f1") == 50


def test_rouge_lsum_finds_the_sentences_of_a_single_line():
    reference = "It rained. We left."
    for output in ("We left. It rained.", "We left. It rained.\n", "We left\nIt rained"):
        assert score_segment(output, references=reference, metric="rougelsum") == 100


def test_length_cuts_unspaced_text_without_a_reference():
    assert score(["今天天气很好我们去公园", "We left."], metrics="length")["length"].segments == [11, 3]
    assert score_segment("好好好", metric="repetition1") == 2


PAIRS = {
    "en": ("the ferry leaves at noon, number {}", "the boat leaves at noon, number {}"),
    "zh": ("渡轮中午从旧码头出发{}", "渡轮下午从旧码头出发{}"),
    "th": ("เรือออกตอนเที่ยงวันนี้{}", "เรือออกตอนเย็นวันนี้{}"),
}


@pytest.mark.parametrize(
    ("counts", "tokenizer"),
    [
        ({"en": 4200, "zh": 4300}, "zh"),
        ({"zh": 1100, "en": 4000}, "mixed"),
        ({"zh": 4100, "th": 4100}, "char"),
        ({"zh": 2, "en": 30}, "tercom"),
    ],
)
@pytest.mark.slow
def test_the_tokenizer_does_not_depend_on_the_order_of_lines(write, results, counts, tokenizer):
    pairs = [[text.format(n) for text in PAIRS[code]] for code, count in counts.items() for n in range(count)]
    outputs, references = zip(*pairs, strict=True)
    expected = score(outputs, references=references, metrics="ter", tokenize=tokenizer)["ter"]
    for step in (1, -1):
        streamed = score(iter(outputs[::step]), references=iter(references[::step]), metrics="ter")["ter"]
        files = write("out.txt", *outputs[::step]), "-r", write("ref.txt", *references[::step])
        (row,) = results("score", *files, "-m", "ter")
        assert (streamed.score, row["score"]) == (expected.score, expected.score)
        assert streamed.signature == row["signature"] == expected.signature


@pytest.mark.parametrize("given", [list, iter])
def test_mbr_takes_the_script_from_all_segments(given):
    segments = [[PAIRS["en"][0]] * 2100] * 2 + [[PAIRS["zh"][0]] * 2100] * 3
    for step in (1, -1):
        assert "tokenize=zh" in mbr(given(segments[::step]), metric="bleu")[0].signature


def test_a_language_whose_script_is_not_known_follows_the_references():
    assert "tokenize=char" in score(["မႂ်ႇသုင်ၶႃႈ"], references=["မႂ်ႇသုင်"], language="shn")["bleu"].signature
