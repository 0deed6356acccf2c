import re
import signal
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from treebank_twins import ATTRIBUTES, focused, random_tree, subsequence, udapi_tokens, udapi_trees

from textgauge._native_treebank import Reader, Tally, common
from textgauge.formats.conllu import parse_attributes

numbers = st.lists(st.integers(0, 4), max_size=150)
tokens = st.lists(st.sampled_from("abcd,"), max_size=20)


@given(numbers, numbers)
def test_the_subsequence_is_the_twins(predicted, gold):
    assert common(predicted, gold) == subsequence(predicted, gold)


@pytest.mark.parametrize(("short", "long"), [(63, 64), (129, 4096), (130, 4097), (150, 8200), (3, 270_000)])
def test_the_walk_back_crosses_blocks_and_spans(short, long):
    random = Random(long)
    # Most of the long side matches nothing, so the matches are spread over all of it.
    sparse = [random.randint(1, 9) if random.random() < 2 * short / long else 10 for _ in range(long)]
    dense = [random.randint(1, 9) for _ in range(short)]
    assert common(dense, sparse) == subsequence(dense, sparse)
    assert common(sparse, dense) == subsequence(sparse, dense)


@given(tokens, tokens, st.sampled_from([",", "[ab]", ".", "x"]))
def test_the_focused_matches_are_the_twins(predicted, gold, focus):
    tally = Tally(re.compile(focus).fullmatch)
    tally.add(tally.encode(predicted), tally.encode(gold))
    counted = Counter({token: correct for token, _, _, correct in tally.commonest(9)})
    assert counted == Counter(focused(predicted, gold, focus))


def test_words_are_spelt_as_by_udapi_however_the_lines_are_batched():
    random = Random(0)
    text = "".join(random_tree(random) for _ in range(60))
    trees = udapi_trees(text)
    for attributes in [*ATTRIBUTES, *(",".join(random.sample(ATTRIBUTES, 3)) for _ in range(60))]:
        tally, size = Tally(None), random.randint(1, 9)
        reader, count = Reader(tally, parse_attributes(attributes)), text.count("\n")
        lines = text.split("\n")
        batches = ("\n".join(lines[start : start + size]) for start in range(0, count, size))
        ours = [words for batch in batches for _, _, words, _ in reader.read(batch)]
        assert ours == list(map(tally.encode, udapi_tokens(trees, attributes))), attributes


def test_numbers_from_another_tally_are_refused():
    with pytest.raises(ValueError, match="another tally"):
        Tally(None).add(Tally(None).encode(["a"]), b"")


def test_a_signal_stops_a_long_alignment_before_anything_is_counted():
    tally = Tally(None)
    predicted, gold = tally.encode(list("ab") * 500_000), tally.encode(list("ca") * 500_000)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            tally.add(predicted, gold)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert tally.totals() == (0, 0, 0)
    assert tally.add(tally.encode(["b", "a"]), tally.encode(["c", "a"])) == (2, 2, 1)
