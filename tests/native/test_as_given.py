"""The drop-in's two entry points, against n-grams counted in Python. `make sanitize` runs these."""

from collections import Counter
from functools import reduce
from operator import or_

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge._native import Kernel, Split, Texts, Tokenizer, count_corpus, count_segment

AT_SPACES = Tokenizer(Split.WHITESPACE, lowercase=True)


def ngrams(text, order):
    words = text.lower().split()
    return Counter(tuple(words[start : start + order]) for start in range(len(words) - order + 1))


@given(st.lists(st.text("aAΣ  ", max_size=30), min_size=2, max_size=4), st.sampled_from([1, 400]))
def test_blank_references_count_like_any_other(texts, repeats):
    output, *references = texts = [text * repeats for text in texts]
    size, *sizes = (len(text.split()) for text in texts)
    pooled = [(ngrams(output, n) & reduce(or_, (ngrams(r, n) for r in references))).total() for n in (1, 2)]
    row = [size, min(sizes, key=lambda other: (abs(other - size), other)), *pooled]
    counts, flags = count_segment(AT_SPACES, Kernel.POOLED_NGRAMS, 2, texts)
    assert (counts, flags) == ([*row, size, max(size - 1, 0)], int(0 in sizes))
    corpus = Texts([output]), Texts(references), [0, len(references)]
    assert count_corpus(AT_SPACES, Kernel.POOLED_NGRAMS, 2, *corpus, 2).tolist() == [row]

    pairs = [[size, len(r.split()), (ngrams(output, 1) & ngrams(r, 1)).total()] for r in references]
    assert count_segment(AT_SPACES, Kernel.NGRAMS, 1, texts)[0] == [count for pair in pairs for count in pair]
    assert count_corpus(AT_SPACES, Kernel.NGRAMS, 1, *corpus, 2).tolist() == pairs


@pytest.mark.parametrize("offsets", [[], [0, 1], [0, 1, 1], [1, 2, 3], [0, 2, 1], [0, 1, 3]])
def test_offsets_must_give_each_output_references(offsets):
    with pytest.raises(ValueError, match="references of its own"):
        count_corpus(AT_SPACES, Kernel.TER, 0, Texts(["a", "b"]), Texts(["a", "b"]), offsets, 1)
