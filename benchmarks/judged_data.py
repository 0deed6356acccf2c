"""Synthetic judged translations of about 25 words, as EvalTrans's entries and as files of keyed judgments."""

import random
from collections.abc import Callable, Iterator
from itertools import accumulate

from textgauge.core.entries import PERFECT, Entry, Target

_SYLLABLES = [onset + vowel for onset in "b d f g k l m n r s st t w z".split() for vowel in "aeiouü"]
SYSTEMS = 20
_JUDGES = 12
_CATEGORIES = ["Accuracy/Mistranslation", "Fluency/Grammar", "Style/Awkward", "Terminology/Inconsistent"]


def _word_drawer(draw: random.Random) -> Callable[[int], list[str]]:
    """Return a function that draws so many words from a made-up vocabulary, by Zipf's law."""
    vocabulary = ["".join(draw.choices(_SYLLABLES, k=1 + min(3, rank // 80))) for rank in range(20_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    return lambda count: draw.choices(vocabulary, cum_weights=zipf, k=count)


def entries(targets: int) -> Iterator[Entry]:
    """Yield sources with about 33 targets each, all edits of each other, and always the same for one size.

    A source's first target is perfect, and scores fall with the edits.
    """
    draw = random.Random(0)
    words = _word_drawer(draw)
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
                index, kind = draw.randrange(len(edited)), draw.random()
                edited[index : index + (kind > 0.2)] = [] if kind > 0.8 and len(edited) > 1 else [word]
            edits += len(new)
            made.append((edited, edits))
            score = round(PERFECT - 12 * edits / length + draw.gauss(0, 1))
            scores.setdefault(" ".join(edited), min(PERFECT, max(0.0, float(score))))
        listed = tuple(Target(index, *pair) for index, pair in enumerate(scores.items()))
        yield Entry(number, " ".join(words(length)), (), listed[:count])


def _keyed_outputs(count: int, draw: random.Random) -> Iterator[tuple[str, int, str, str, list[str]]]:
    """Yield a system, segment, judge, source and output, system by system as in WMT's files."""
    words = _word_drawer(draw)
    sources = [" ".join(words(draw.randint(15, 35))) for _ in range(count // SYSTEMS)]
    for system in range(SYSTEMS):
        for segment, source in enumerate(sources, 1):
            judge = f"rater{draw.randrange(_JUDGES)}"
            yield f"system{system}", segment, judge, source, words(draw.randint(15, 35))


def table_lines(judgments: int) -> Iterator[str]:
    """Yield a plain table in which each judgment has a key and an output of its own."""
    draw = random.Random(0)
    yield "system\tsegment\tjudge\tscore\tscale\tsource\toutput\n"
    for system, segment, judge, source, output in _keyed_outputs(judgments, draw):
        yield f"{system}\t{segment}\t{judge}\t{draw.randint(0, 100)}\tda\t{source}\t{' '.join(output)}\n"


def mqm_lines(judgments: int) -> Iterator[str]:
    """Yield raw MQM, which has a row for each error. A judgment has up to two, and one on average."""
    draw = random.Random(0)
    yield "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"
    for system, segment, judge, source, output in _keyed_outputs(judgments, draw):
        row = f"{system}\tdoc{segment // 20}\t{segment % 20 + 1}\t{segment}\t{judge}\t{source}"
        errors = draw.sample(range(len(output)), draw.randint(0, 2))
        for error in errors:
            marked = " ".join([*output[:error], f"<v>{output[error]}</v>", *output[error + 1 :]])
            yield f"{row}\t{marked}\t{draw.choice(_CATEGORIES)}\t{draw.choice(['Minor', 'Major'])}\n"
        if not errors:
            yield f"{row}\t{' '.join(output)}\tNo-error\tNo-error\n"
