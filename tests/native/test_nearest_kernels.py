"""The search for the nearest judged sentence, against plain twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search_twins import UNIT, nearest_row, weighted_distance
from twins import edit_distance

from textgauge._native_nearest import Costs, align, distances, nearest

WORDS = ["a", "b", "c", "é", "語", "\0", "a-word-of-more-than-15-bytes", "a-word-of-more-than-15-bytez"]

word = st.sampled_from(WORDS)
# Long sentences leave the one-word kernel, and their many words overflow the 128-bit sets.
long_sentence = st.builds(
    lambda size, shift, tail: [f"w{shift + position}" for position in range(size)] + tail,
    st.sampled_from([62, 64, 65, 135]),
    st.integers(0, 3),
    st.lists(word, max_size=2),
)
sentence = st.one_of(*[st.lists(word, max_size=6)] * 3, long_sentence)
short_sentence = st.lists(word, max_size=7)
edit = st.tuples(word | st.just(""), word | st.just("")).filter(lambda pair: pair[0] != pair[1])
cost_table = st.dictionaries(edit, st.integers(0, 3 * UNIT), max_size=20)


def encode(sentences):
    return "\n".join(map(" ".join, sentences)).encode()


def groups_of(sentences):
    stored = st.lists(st.tuples(sentences, st.sampled_from([0.0, 2.5, 7.0, 10.0])), max_size=5)
    return st.lists(st.tuples(stored, st.lists(sentences, max_size=2)).filter(any), min_size=1, max_size=3)


def check_nearest(groups, table, threads):
    expected = []
    for stored, sought in groups:
        others = [
            (stored[:position] + stored[position + 1 :], words) for position, (words, _) in enumerate(stored)
        ]
        expected += [nearest_row(*case, table) for case in [(stored, words) for words in sought] or others]
    rows = nearest(
        [encode([words for words, _ in stored] + sought) for stored, sought in groups],
        [(len(stored), len(sought)) for stored, sought in groups],
        np.array([score for stored, _ in groups for _, score in stored]),
        10.0,
        None if table is None else Costs(UNIT, table),
        threads,
    )
    np.testing.assert_array_equal(rows, expected)


@given(groups_of(sentence), st.integers(1, 3))
def test_the_nearest_are_those_of_a_full_search(groups, threads):
    check_nearest(groups, None, threads)


@given(groups_of(short_sentence), cost_table)
def test_the_weighted_nearest_are_those_of_a_full_search(groups, table):
    check_nearest(groups, table, 1)


@given(st.lists(sentence, min_size=1, max_size=3), st.integers(0, 1))
def test_distances_are_levenshteins(sentences, first):
    expected = [[edit_distance(one, other) for other in sentences] for one in sentences[first:]]
    assert distances(encode(sentences), first).tolist() == expected


@given(short_sentence, short_sentence, cost_table)
def test_an_alignment_is_a_cheapest_way_that_keeps_most_words(old, new, table):
    ((distance, steps),) = align(encode([old, new]), [(0, 1)], Costs(UNIT, table))
    assert (distance, -steps.count("=")) == weighted_distance(old, new, table)
    before, after = list(old), list(new)
    pairs = [("" if step == "i" else before.pop(0), "" if step == "d" else after.pop(0)) for step in steps]
    assert before == after == []
    assert [step == "=" for step in steps] == [one == other for one, other in pairs]
    assert sum(table.get(pair, UNIT) for pair in pairs if pair[0] != pair[1]) == distance


@pytest.mark.parametrize(("sizes", "scores"), [([(1, 0)], 1), ([(2, 1)], 2), ([(2, 0)], 1), ([], 0)])
def test_sizes_that_do_not_fit_are_refused(sizes, scores):
    with pytest.raises(ValueError, match=r"sizes|score"):
        nearest([b"a\nb"], sizes, np.zeros(scores), 10.0, None, 1)
