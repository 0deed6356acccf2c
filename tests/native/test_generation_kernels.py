import generation_twins as twins
import pytest
from hypothesis import given
from oracles import close
from strategies import corpora, token_pair

from textgauge._native import IdfWeights, Split, Texts, Tokenizer, sari, variety

WORDS = Tokenizer(Split.WHITESPACE)
SIZES = pytest.mark.parametrize(("number", "longest"), [(150, 6), (60, 40), (6, 700)])


def texts(token_lists):
    return Texts(list(map(" ".join, token_lists)))


def grouped(groups):
    """A blank beside a real text would be dropped."""
    return Texts([["x"] * len(group) for group in groups], True).with_strings(
        [" ".join(text) for group in groups for text in group]
    )


def examples(number, longest):
    """Outputs, sources, and one to three references, which all have phrases in common."""
    outputs, sources = zip(*(token_pair(seed, longest) for seed in range(number)), strict=True)
    groups = [
        [source[2:] + output[:3], outputs[segment - 1], output[1:]][: 1 + segment % 3]
        for segment, (output, source) in enumerate(zip(outputs, sources, strict=True))
    ]
    return outputs, sources, groups


@SIZES
def test_sari_equals_the_twin(number, longest):
    outputs, sources, groups = examples(number, longest)
    rows = sari(texts(outputs), texts(sources), grouped(groups), WORDS).tolist()
    assert rows == list(map(close, map(twins.sari, outputs, sources, groups)))


@SIZES
def test_cider_equals_the_twin(number, longest):
    outputs, _, groups = examples(number, longest)
    scores = IdfWeights(grouped(groups), WORDS).cider(texts(outputs), grouped(groups))[:, 0]
    assert scores.tolist() == close(twins.cider(outputs, groups))


@SIZES
@pytest.mark.parametrize("order", [1, 2, 3, 32])
def test_variety_equals_the_twin(number, longest, order):
    outputs, sources, _ = examples(number, longest)
    rows = variety(texts(outputs), texts(sources), WORDS, order).tolist()
    assert rows == [twins.variety(*pair, order) for pair in zip(outputs, sources, strict=True)]


@given(corpora())
def test_kernels_read_any_text_as_its_tokens(corpus):
    outputs, groups = corpus
    tokenizer = Tokenizer(Split.INTERNATIONAL, lowercase=True)
    made, references, sources = Texts(outputs), Texts(groups, True), Texts([group[-1] for group in groups])
    words = tokenizer.tokenize(made)
    cut = [tokenizer.tokenize(Texts(group)) for group in groups]
    pairs = list(zip(words, cut, strict=True))
    assert variety(made, sources, tokenizer, 2).tolist() == [twins.variety(w, g[-1], 2) for w, g in pairs]
    assert sari(made, sources, references, tokenizer).tolist() == [
        close(twins.sari(w, g[-1], g)) for w, g in pairs
    ]
    scores = IdfWeights(references, tokenizer).cider(made, references)[:, 0]
    assert scores.tolist() == close(twins.cider(words, cut))


def test_columns_of_different_lengths_are_refused():
    one, two = Texts(["a"]), Texts(["a", "b"])
    for call in (
        lambda: sari(two, one, two, WORDS),
        lambda: sari(two, two, one, WORDS),
        lambda: variety(two, one, WORDS, 1),
        lambda: IdfWeights(two, WORDS).cider(two, one),
    ):
        with pytest.raises(ValueError, match="one entry per output"):
            call()
