import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge.report.diff import word_diff


def marked(stretches):
    return "".join(f"[{text}]" if changed else text for text, changed in stretches)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("the [old] ferry leaves.", "the [new fast] ferry leaves."),
        ("it leaves[.]", "it leaves[!]"),
        ("it [doesn't] leave", "it [does] leave"),
        ("spaces  are no difference ,", "spaces are no difference,"),
        ("[all gone]", ""),
        ("渡轮[中午]出发", "渡轮[下周一]出发"),
        # The shared 的 is chance.
        ("这是[我的书]。", "这是[他的笔]。"),
        ("[フェリー]が出る", "[フェンス]が出る"),
        ("用[iPhone]拍", "用[iPad]拍"),
        # A vowel sign stays with its letter, and a word with all its signs.
        ("यह [किताब] है", "यह [किताबें] है"),
        ("เรือ[ที่]ออก", "เรือ[ทุ]ออก"),
        ("هذا [كَتَبَ] هنا", "هذا [كُتُب] هنا"),
    ],
)
def test_the_words_that_differ_are_marked(first, second):
    plain = (text.replace("[", "").replace("]", "") for text in (first, second))
    assert tuple(map(marked, word_diff(*plain))) == (first, second)


TEXTS = st.text("ab '.\n\u0301\u200d的我フש😀", max_size=20) | st.text(max_size=10)


@given(TEXTS, TEXTS)
@pytest.mark.slow
def test_both_texts_stay_whole_and_what_is_unmarked_is_shared(first, second):
    sides = word_diff(first, second)
    assert ["".join(text for text, _ in side) for side in sides] == [first, second]
    shared = ["".join("".join(text.split()) for text, changed in side if not changed) for side in sides]
    assert shared[0] == shared[1]
