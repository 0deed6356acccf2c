"""Synthetic judged translations: about 33 for each source, of about 25 words, all edits of each other."""

import random
from collections.abc import Iterator
from itertools import accumulate

from textgauge.core.entries import PERFECT, Entry, Target

_SYLLABLES = [onset + vowel for onset in "b d f g k l m n r s st t w z".split() for vowel in "aeiouü"]


def entries(targets: int) -> Iterator[Entry]:
    """Always the same for one size. A source's first target is perfect, and scores fall with the edits."""
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices(_SYLLABLES, k=1 + min(3, rank // 80))) for rank in range(20_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count: int) -> list[str]:
        return draw.choices(vocabulary, cum_weights=zipf, k=count)

    sources = max(1, targets * 3 // 100)
    for number in range(sources):
        count = targets // sources + (number < targets % sources)
        length = draw.randint(15, 35)
        reference = words(length)
        scores = {" ".join(reference): PERFECT}
        made = [(reference, 0)]
        while len(scores) < count:
            # Systems share mistakes, so a translation is a few edits away from an earlier one.
            parent, edits = draw.choice(made)
            edited, new = list(parent), words(draw.randint(1, 4))
            for word in new:
                at, kind = draw.randrange(len(edited)), draw.random()
                edited[at : at + (kind > 0.2)] = [] if kind > 0.8 and len(edited) > 1 else [word]
            edits += len(new)
            made.append((edited, edits))
            score = round(PERFECT - 12 * edits / length + draw.gauss(0, 1))
            scores.setdefault(" ".join(edited), min(PERFECT, max(0.0, float(score))))
        own = tuple(Target(at, *pair) for at, pair in enumerate(scores.items()))
        yield Entry(number, " ".join(words(length)), (), own[:count])
