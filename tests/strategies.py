"""Texts that are hard on tokenizers, and token sequences that are hard on kernels."""

import random

from hypothesis import strategies as st

PIECES = [
    *"ab9 0  .,.,--'\"&<>;/(?",
    *["'s", "'s ", "it", "The", "x" * 15, "x" * 16, "long" * 9, "-\n", "\n-", "\n", "<skipped>", "<SKIPPED>"],
    *["&amp;", "&quot;", "&lt;", "&gt;", "amp;", "lt;", "3.5", "1,000", "..."],
    *"\t\r\x0b\x0c\x1c\x1f\x00\x7f\x85\xa0\u2003\u2028\u3000\u200b",
    *"éÉßΣσİıKǅ\u0301я٣²½€±„“—…·©渡轮。、・，（ー〆あカ한ไ\u2a6d\u2a6e\u9fbc\U00020000\U0001f600\U00010400\ud800",
]
odd_texts = st.lists(
    st.one_of(*[st.sampled_from(PIECES)] * 6, st.characters(exclude_characters="\ufeff")), max_size=40
).map("".join)
real_texts = odd_texts.filter(str.strip)


@st.composite
def corpora(draw, texts=odd_texts, references=real_texts, most_references=3):
    """Outputs, and for each some references, which share pieces with it so that n-grams match."""
    outputs = draw(st.lists(texts, min_size=1, max_size=4))
    groups = []
    for output in outputs:
        others = draw(st.lists(references, min_size=1, max_size=most_references))
        cuts = [draw(st.integers(0, len(output))) for _ in others]
        groups.append([output[cut:] + other + output[:cut] for cut, other in zip(cuts, others, strict=True)])
    return outputs, groups


def token_pair(seed, longest):
    """An output made from a reference by edits and moves, often with sizes around a multiple of 64."""
    rng = random.Random(seed)
    edges = [
        size + step
        for size in range(0, longest + 1, 64)
        for step in (-1, 0, 1)
        if 0 <= size + step <= longest
    ]
    size = rng.choice(edges) if rng.random() < 0.3 else rng.randint(0, longest)
    alphabet = rng.choice([2, 5, 30, 1000, 1000])

    def words(count):
        return [f"w{rng.randrange(alphabet)}" for _ in range(count)]

    reference = words(size)
    output = list(reference)
    for _ in range(rng.randint(0, 3 + size // 6)):
        start, span = rng.randint(0, len(output)), rng.choice([1, 1, 1, 2, 3, 5, 12, 12, 40])
        kind = rng.randrange(4)
        if kind == 0:
            del output[start : start + span]
        elif kind == 1:
            output[start:start] = words(span)
        elif kind == 2:
            output[start : start + 1] = words(1)
        else:
            moved, output[start : start + span] = output[start : start + span], []
            target = max(0, start + rng.randint(-60, 60))
            output[target:target] = moved
    if rng.random() < 0.15:
        output = rng.sample(output, min(len(output), rng.randint(1, 6)))
    return (output, reference) if rng.random() < 0.8 else (reference, output)
