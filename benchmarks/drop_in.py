"""A Python loop over segments, through the drop-in and through sacreBLEU."""

from collections.abc import Callable, Iterator
from functools import partial

import sacrebleu

from benchmarks.harness import Figure, agree, race, speedup
from benchmarks.scoring import Texts, load
from textgauge.compat import sacrebleu as drop_in


def _loop(function: Callable, outputs: Texts, references: Texts) -> list[float]:
    return [
        function(output, [reference]).score for output, reference in zip(outputs, references, strict=True)
    ]


def _fresh(function: Callable, corpus: tuple[Texts, Texts]) -> Callable[[], object]:
    """New string objects, which carry no cached hash or encoding."""
    return partial(_loop, function, *([text.encode().decode() for text in texts] for texts in corpus))


def loops() -> Iterator[Figure]:
    for pair, must, goal in (("de-en", 10, 30), ("en-de", None, None)):
        corpus = load(pair)
        for name in ("sentence_bleu", "sentence_chrf"):
            work = f"a loop of {name.replace('_', ' ')}, {pair}"
            functions = getattr(drop_in, name), getattr(sacrebleu, name)
            for ours, theirs in zip(*(_loop(function, *corpus) for function in functions), strict=True):
                agree(work, ours, theirs, tolerance=0)
            ours, theirs = race([partial(_fresh, function, corpus) for function in functions])
            yield speedup(work, ours, "sacreBLEU", theirs, must, goal)


BENCHMARKS = {"drop-in": loops}
