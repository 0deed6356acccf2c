import random
import signal

import pytest
import twins

from textgauge._native import AllPairs, Split, Texts, Tokenizer


def count(outputs, references, orders, threads=1):
    index = AllPairs(Texts(list(map(" ".join, references))), Tokenizer(Split.WHITESPACE), orders)
    return [array.tolist() for array in index.count(Texts(list(map(" ".join, outputs))), threads)]


def twin(outputs, references, orders):
    matches = [
        [
            [twins.clipped_matches(output, [reference], order) for reference in references]
            for output in outputs
        ]
        for order in range(1, orders + 1)
    ]
    return [list(map(len, outputs)), list(map(len, references)), matches]


def texts(rng, number, words, longest):
    """A few words are common and most are rare, so that the index has both columns and lists."""
    weights = [1 / rank for rank in range(1, words + 1)]
    vocabulary = [f"w{rank}" for rank in range(words)]
    return [rng.choices(vocabulary, weights, k=rng.randint(0, longest)) for _ in range(number)]


@pytest.mark.parametrize("references", [1, 3, 63, 64, 65, 150])
@pytest.mark.parametrize("words", [2, 200])
def test_matches_equal_the_twin(references, words):
    rng = random.Random(references)
    outputs, references = [[], *texts(rng, 6, words + 1, 30)], texts(rng, references, words, 30)
    assert count(outputs, references, 5) == twin(outputs, references, 5)


def test_more_matches_than_a_byte_holds_on_several_threads():
    pool = [["w0"] * size for size in (254, 255, 256, 511, 900)] + texts(random.Random(0), 6, 3, 900)
    assert count(pool, pool, 2, threads=3) == twin(pool, pool, 2)


def test_references_without_tokens_match_nothing():
    assert count([["a"]], [[], []], 2) == [[1], [0, 0], [[[0, 0]], [[0, 0]]]]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_stops_a_count_that_would_take_minutes():
    text = "ab" * 500_000
    index = AllPairs(Texts([text[:1000]]), Tokenizer(Split.CODE_POINTS), 32)
    outputs = Texts([text] * 5000)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            index.count(outputs, 2)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
