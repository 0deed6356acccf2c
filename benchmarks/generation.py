"""SARI on ASSET, and CIDEr on Flickr8k.

Hugging Face's SARI script is not on the package index. Set HF_EVALUATE to a checkout of huggingface/evaluate.
"""

import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock, patch

import sacrebleu  # noqa: F401  (These two must stay loaded when the stand-ins below are removed.)
import sacremoses  # noqa: F401
from pycocoevalcap.cider.cider import Cider
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import textgauge
from benchmarks.harness import DATA, Figure, agree, race, speedup
from textgauge.bench.catalogue import find_datasets
from textgauge.tokenizers.captions import caption_words

Scores = Callable[..., Sequence[float]]


def ours(
    metric: str, outputs: list[str], references: list[list[str]], sources: list[str] | None = None
) -> Sequence[float]:
    results = textgauge.score(
        outputs, references=references, sources=sources, metrics=metric, normalize="none"
    )
    return results[metric].segments


def on_new_strings(score: Scores, *texts: object) -> Callable[[], Scores]:
    """New string objects carry no cached hash, and equal ones are not the same."""
    return lambda: partial(score, *json.loads(json.dumps(texts)))


def compared(work: str, our_scorer: Callable[[], Scores], name: str, peer: Callable[[], Scores]) -> Figure:
    for scores in zip(our_scorer()(), peer()(), strict=True):
        agree(work, *scores)
    times = race([our_scorer, peer])
    return speedup(work, times[0], name, times[1], 10, None)


def sari() -> Iterator[Figure]:
    checkout = os.environ.get("HF_EVALUATE", "")
    if not checkout or not (script := Path(checkout, "metrics/sari/sari.py")).is_file():
        print("skipped: set HF_EVALUATE to a checkout of huggingface/evaluate", file=sys.stderr)
        return
    # Only the class around its functions needs these two libraries, and it would add to the peer's time.
    with patch.dict(sys.modules, datasets=MagicMock(), evaluate=MagicMock(Metric=object)):
        peer = runpy.run_path(str(script))
    sources, outputs, *streams = (
        (DATA / f"nlg/asset/dataset/asset.test.{name}").read_text("utf-8").splitlines()
        for name in ("orig", *(f"simp.{k}" for k in range(10)))
    )
    groups = list(zip(*streams, strict=True))

    def theirs(outputs: list[str], groups: list[list[str]], sources: list[str]) -> list[float]:
        for tokenizer in (Tokenizer13a, TokenizerRegexp):
            tokenizer.__call__.cache_clear()
        cut = peer["normalize"]
        return [
            100 * peer["SARIsent"](cut(source), cut(output), list(map(cut, group)))
            for source, output, group in zip(sources, outputs, groups, strict=True)
        ]

    our_scorer, peers = (
        on_new_strings(scorer, outputs, groups, sources) for scorer in (partial(ours, "sari"), theirs)
    )
    yield compared("SARI, ASSET", our_scorer, "Hugging Face", peers)


def cider() -> Iterator[Figure]:
    """The peer's own tokenizer needs Java, so it is given tokens, and only we pay for making them."""
    examples = find_datasets(["flickr8k"], data=[DATA])[0].load()
    outputs, groups = (
        [example.hypothesis for example in examples],
        [example.references for example in examples],
    )
    candidates = {index: [caption_words(text.lower())] for index, text in enumerate(outputs)}
    references = {
        index: [caption_words(text.lower()) for text in group] for index, group in enumerate(groups)
    }
    our_scorer = on_new_strings(partial(ours, "cider"), outputs, groups)
    peer = on_new_strings(lambda *texts: Cider().compute_score(*texts)[1], references, candidates)
    yield compared("CIDEr, Flickr8k", our_scorer, "pycocoevalcap", peer)


BENCHMARKS = {"sari": sari, "cider": cider}
