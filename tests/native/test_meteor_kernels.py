from itertools import accumulate, chain

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from search_twins import meteor_alignment

from textgauge._native_meteor import align, stem

PIECES = """a e i o y b d l s t w x * é ß я 猫 😀 \ud800 s ies ied sses eed ed ing at bl iz ll ational alli
logi fulli ness ement ion ive""".split()


@settings(max_examples=3000)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
@example("és")
@example("éies")
@example("aééing")
@example("aéèing")
@example("a*ded")
def test_stems_equal_nltk_in_any_script(word):
    assert stem(word) == PorterStemmer().stem(word)


def integers(values):
    return np.fromiter(values, np.int64)


def flat(lists):
    return integers(chain(*lists)), integers(accumulate(map(len, lists), initial=0))


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.integers(0, 9), max_size=15), min_size=1, max_size=4),
    st.lists(st.integers(0, 5), min_size=10, max_size=10),
    st.lists(st.lists(st.integers(0, 5), max_size=3), min_size=6, max_size=6),
)
def test_alignments_equal_the_plain_search(texts, stems, synonyms):
    pairs = [(a, b) for a in range(len(texts)) for b in range(len(texts))]
    rows = align(*flat(texts), integers(stems), *flat(synonyms), *map(integers, zip(*pairs, strict=True)))
    assert rows.tolist() == [meteor_alignment(texts[a], texts[b], stems, synonyms) for a, b in pairs]


@pytest.mark.parametrize("wrong", range(7))
@pytest.mark.parametrize("number", [-1, 2])
def test_a_number_out_of_range_is_refused(wrong, number):
    arguments = [[0], [0, 1], [0], [0], [0, 1], [0], [0]]
    arguments[wrong][-1] = number
    with pytest.raises(ValueError, match="out of range"):
        align(*map(integers, arguments))
