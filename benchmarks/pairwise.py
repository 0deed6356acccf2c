"""All pairs of 512 distinct candidates, against fastchrf."""

import random
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial

import fastchrf
import numpy as np

import textgauge
from benchmarks.harness import DATA, Figure, agree, race, speedup
from textgauge.io.text import TextFile

CANDIDATES = 512


def translations() -> list[tuple[str, ...]]:
    """Each WMT21 en-de segment, as every system translated it."""
    systems = []
    for path in sorted((DATA / "wmt/wmt21-news/txt/system-outputs").glob("*.en-de.*")):
        with TextFile(str(path), warn=print) as file:
            systems.append(list(file.lines()))
    return list(zip(*systems, strict=True))


def recombined(texts: tuple[str, ...]) -> list[str]:
    """Like a model's samples: each takes one translation, and some phrases in which a second differs."""
    rng = random.Random(0)
    pool = list(dict.fromkeys(texts))
    while len(pool) < CANDIDATES:
        first, second = rng.choice(pool).split(), rng.choice(texts).split()
        spans = SequenceMatcher(None, first, second).get_opcodes()
        text = " ".join(word for _, a, b, c, d in spans for word in rng.choice([first[a:b], second[c:d]]))
        if text not in pool:
            pool.append(text)
    return pool


def fresh(score: Callable[[list[str]], object], texts: list[str]) -> Callable[[], object]:
    return partial(score, [text.encode().decode() for text in texts])


def theirs(texts: list[str]) -> list[list[float]]:
    return fastchrf.pairwise_chrf([texts], [texts])[0]


def pairwise() -> Iterator[Figure]:
    segments = translations()
    varied = [texts for texts in segments if len(set(texts)) >= 15]
    typical = sorted(varied, key=lambda texts: sum(map(len, texts)))[len(varied) // 2]
    unrelated = list(dict.fromkeys(texts[0] for texts in segments))[:CANDIDATES]
    for kind, texts, targets in (
        ("candidates", recombined(typical), (12, 30)),
        ("unrelated sentences", unrelated, (None, None)),
    ):
        work = f"all pairs of {len(set(texts))} {kind}, chrF"
        agree(work, np.abs(textgauge.pairwise(texts, normalize="none") - theirs(texts)).max(), 0)
        ours, peer = race([partial(fresh, score, texts) for score in (textgauge.pairwise, theirs)])
        yield speedup(work, ours, "fastchrf", peer, *targets)


BENCHMARKS = {"pairwise": pairwise}
