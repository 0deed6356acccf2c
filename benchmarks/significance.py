"""The speed of the paired bootstrap."""

import logging
from collections.abc import Iterator
from functools import cache

import sacrebleu
from sacrebleu.significance import PairedTest

import textgauge
from benchmarks.harness import DATA, Figure, agree, race, speedup
from textgauge.core.corpus import Corpus, whole_corpus
from textgauge.formats.corpus import read_corpus


@cache
def ten_systems() -> Corpus:
    news = DATA / "wmt/wmt16-news/sgm"
    systems = sorted(map(str, (news / "system-outputs/de-en").iterdir()))
    reference = news / "references/newstest2016-deen-ref.en.sgm.xz"
    return whole_corpus(list(read_corpus(systems, [str(reference)], warn=print)))


def bootstrap() -> Iterator[Figure]:
    corpus = ten_systems()
    references = list(map(str, corpus.references or ()))
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
    scores = {}

    def ours() -> None:
        results = textgauge.score_systems(corpus.outputs, references=references, metrics="bleu,chrf")
        scores["ours"] = [row.score for row in textgauge.compare_systems(results, resamples=1000)]

    def theirs() -> None:
        metrics = {
            "bleu": sacrebleu.BLEU(references=[references]),
            "chrf": sacrebleu.CHRF(references=[references]),
        }
        _, results = PairedTest(list(corpus.outputs.items()), metrics, None, "bs", n_samples=1000)()
        scores["theirs"] = [result.score for name in ("BLEU", "chrF2") for result in results[name]]

    times = race([lambda: ours, lambda: theirs], rounds=2, budget=1)
    for our_score, other in zip(scores["ours"], scores["theirs"], strict=True):
        agree("paired bootstrap", our_score, other)
    yield speedup("paired bootstrap, 10 systems, BLEU + chrF", times[0], "sacreBLEU", times[1], 100, 300)


BENCHMARKS = {"bootstrap": bootstrap}
