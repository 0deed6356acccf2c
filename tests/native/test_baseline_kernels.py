import random

import pytest
import twins
from cer import calculate_cer
from strategies import token_pair

from textgauge._native import Information, Kernel, References, Split, Texts, Tokenizer

WORDS = Tokenizer(Split.WHITESPACE)


def count(kernel, outputs, groups, orders=0, *, keep=False, threads=1):
    references = Texts([list(map(" ".join, group)) for group in groups], True)
    information = Information(references, WORDS, orders)
    (tables,), _ = References(references, WORDS, keep, threads).count(
        [Texts(list(map(" ".join, outputs)))], [(kernel, orders)], None, threads, information
    )
    return tables[0].tolist()


def count_pairs(kernel, pairs, **options):
    outputs, references = zip(*pairs, strict=True)
    return [row[2:] for row in count(kernel, outputs, [[text] for text in references], **options)]


def respelt_pairs(number, longest):
    """With words of every length and string width, whose alphabetical order breaks CharacTER's ties."""
    for seed in range(number):
        rng, pair = random.Random(seed), token_pair(seed, longest)
        spellings = {
            word: "".join(rng.choices("abZ\0éя\ud800\uffee\U0001f600", k=rng.choice([1, 2, 3, 5, 15, 16])))
            for word in sorted({*pair[0], *pair[1]})
        }
        yield tuple([spellings[word] for word in text] for text in pair)


@pytest.mark.parametrize(("number", "longest"), [(400, 12), (150, 130), (20, 400)])
def test_cder_equals_the_twin(number, longest):
    pairs = [token_pair(seed, longest) for seed in range(number)]
    assert count_pairs(Kernel.CDER, pairs) == [[twins.cder(*pair)] for pair in pairs]


def test_cder_of_a_long_text_counts_its_jumps():
    reference = [f"w{number // 2}" if number % 2 else "the" for number in range(40_000)]
    # To the second half, back to the start, and on to the end.
    assert count_pairs(Kernel.CDER, [(reference[20_000:] + reference[:20_000], reference)]) == [[3]]


def test_character_equals_the_twin():
    pairs = list(respelt_pairs(200, 10))
    expected = [[twins.character_cost(*pair), len(" ".join(pair[0]))] for pair in pairs]
    assert count_pairs(Kernel.CHARACTER, pairs) == expected


@pytest.mark.parametrize(("number", "longest"), [(1000, 25), (100, 70), (25, 140)])
@pytest.mark.parametrize(("keep", "threads"), [(False, 1), (True, 3)])
def test_character_equals_the_cer_package(number, longest, keep, threads):
    pairs = [pair for pair in respelt_pairs(number, longest) if all(pair)]
    rows = count_pairs(Kernel.CHARACTER, pairs, keep=keep, threads=threads)
    assert [min(1, cost / size) for cost, size in rows] == [calculate_cer(*pair) for pair in pairs]


@pytest.mark.parametrize("longest", [12, 400])
def test_information_equals_the_twin_on_any_number_of_threads(longest):
    outputs, groups = [], []
    for seed, (output, reference) in enumerate(respelt_pairs(60, longest)):
        outputs.append(output)
        groups.append([text or ["a"] for text in (reference, output[::2], output[3:] * 2)[: 1 + seed % 3]])
    rows = count(Kernel.INFORMATION, outputs, groups, 5)
    sizes, means, *bits = map(list, zip(*rows, strict=True))
    assert sizes == list(map(len, outputs))
    assert means == [sum(map(len, group)) / len(group) for group in groups]
    for order in range(1, 6):
        assert bits[order - 1] == pytest.approx(twins.information_bits(outputs, groups, order), abs=1e-9)
    assert count(Kernel.INFORMATION, outputs, groups, 5, keep=True, threads=4) == rows


def test_weights_that_lack_a_matched_ngram_are_refused():
    references = References(Texts(["a b"]), WORDS, False, 1)
    for information in (None, Information(Texts(["b a"]), WORDS, 2), Information(Texts([]), WORDS, 2)):
        with pytest.raises(ValueError, match="weights"):
            references.count([Texts(["a b"])], [(Kernel.INFORMATION, 2)], None, 1, information)
