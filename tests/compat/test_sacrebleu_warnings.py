"""Where sacreBLEU's number misleads, the drop-in gives the same number and says so."""

import unicodedata
import warnings

import pytest
import sacrebleu as theirs

from textgauge import InputWarning
from textgauge.compat import sacrebleu as ours

A, B, C = "the ferry leaves at noon", "bring a warm coat today", "our tickets are still valid"
X, CZECH, CHINESE = "zzz yyy xxx www vvv", "příští pátek přijde můj strýc", "渡轮中午十二点出发"
NFD = unicodedata.normalize("NFD", CZECH)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("corpus_bleu", ([A, X, X], [[A], [B], [C]]), r"first 1 only.*zip\(\*references\)"),
        ("corpus_chrf", ([A, B], [A, B]), r"write \[references\]"),
        ("corpus_ter", (A, [[A]]), r"Write \[output\]"),
        ("corpus_bleu", ([A], [[A, B, C]]), "1 output and references for 3 segments"),
        ("corpus_bleu", ([A, B], [[A, B], [A]]), "from 1 to 2 segments"),
        ("corpus_bleu", ([A, B], [[A, B], [A, ""]]), r"1 of 2 segments \(line 2\): a blank reference"),
        ("sentence_bleu", ("the ferry leaves at", [f"{A} {B}", ""]), "a blank reference"),
        ("corpus_chrf", ([A, ""], [[A, B]]), r"line 2\): the output is empty"),
        ("corpus_bleu", ([f"\ufeff{A}", B], [[A, B]]), "outputs in 1 .* byte-order mark"),
        ("corpus_ter", ([A], [[f"\ufeff{A}"]]), "references in 1 .* byte-order mark"),
        ("sentence_chrf", (f"\ufeff{A}", [A]), "byte-order mark"),
        ("corpus_bleu", ([NFD], [[CZECH]]), "NFC"),
        ("sentence_ter", (CZECH, [NFD]), "NFC"),
        ("corpus_bleu", ([CHINESE], [[CHINESE]]), "without spaces"),
        ("sentence_bleu", (CHINESE, [CHINESE]), "without spaces"),
        ("corpus_ter", ([CHINESE], [[CHINESE]], False, False, True), "without spaces"),
        ("corpus_bleu", (["good evening"], [["good evening"]]), "no 4-grams"),
        ("corpus_bleu", ([A], [[A]], "floor", 2), "floor above 1"),
        ("sentence_bleu", ("船\0です", ["船です"], "exp", None, False, "ja-mecab"), "NUL"),
        ("sentence_ter", ("a a b b " * 9, ["a b " * 20]), "hit a limit"),
        ("corpus_ter", (["a a b b " * 9], [["a b " * 20]]), "hit a limit"),
    ],
)
def test_the_same_number_with_a_warning_at_the_callers_line(function, arguments, message):
    with pytest.warns(InputWarning, match=message) as caught:
        score = getattr(ours, function)(*arguments).score
    assert score == getattr(theirs, function)(*arguments).score
    assert {warning.filename for warning in caught if warning.category is InputWarning} == {__file__}


@pytest.mark.parametrize(
    ("outputs", "references", "message"),
    [
        ([A, None], [[A, B]], "segment 2: the output is None"),
        ([A, B, C], [[A, None, C], [A, B, float("nan")]], "segment 3: a reference is nan"),
        ([A.split()], [[A]], r"segment 1: the output is \['the', .* not as tokens"),
        ([A, B], [[[A], [B]]], r"segment 1: a reference is \[.*\[reference\]\[segment\]"),
    ],
)
def test_what_is_no_text_is_named_with_its_segment(outputs, references, message):
    with pytest.raises(TypeError, match=message):
        ours.corpus_chrf(outputs, references)


def test_sound_input_is_silent(caplog):
    cut = "渡轮 中午 十二 点 出发"
    with warnings.catch_warnings(action="error"):
        ours.corpus_bleu([A, CZECH], [[A, CZECH], [None, B]])
        ours.corpus_bleu([CHINESE], [[CHINESE]], tokenize="zh")
        ours.corpus_bleu([cut], [[cut]], tokenize="none")
        ours.sentence_bleu(cut, [cut])
        ours.sentence_bleu("", [A])
        ours.sentence_chrf(CHINESE, [CHINESE])
        ours.sentence_chrf("नौका दोपहर", ["ज़रूर"])
        ours.sentence_ter(CHINESE, [CHINESE], normalized=True, asian_support=True)
    assert not caplog.records


def test_tokenized_output_is_logged_unless_forced(caplog):
    texts = [f"{A} ."] * 100
    ours.corpus_bleu(texts, [texts], force=True)
    ours.corpus_bleu(texts[1:], [texts[1:]])
    assert not caplog.records
    ours.corpus_bleu(texts, [texts])
    assert [record.name for record in caplog.records] == ["sacrebleu"]
