"""The paired tests: their speed, and how often they call equal systems different."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import sacrebleu
from sacrebleu.significance import PairedTest

import textgauge
from benchmarks.harness import DATA, Figure, agree, race, speedup
from textgauge.compare.settings import Test, Unit
from textgauge.formats.corpus import read_corpus
from textgauge.model.corpus import Corpus, whole_corpus

TRIALS = 2000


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
        _, found = PairedTest(list(corpus.outputs.items()), metrics, None, "bs", n_samples=1000)()
        scores["theirs"] = [result.score for name in ("BLEU", "chrF2") for result in found[name]]

    times = race([lambda: ours, lambda: theirs], rounds=2, budget=1)
    for own, other in zip(scores["ours"], scores["theirs"], strict=True):
        agree("paired bootstrap", own, other)
    yield speedup("paired bootstrap, 10 systems, BLEU + chrF", times[0], "sacreBLEU", times[1], 100, 300)


def _share_called_different(test: Test, unit: Unit, size: int) -> float:
    """Each trial draws a test set, and deals two real systems' outputs at random to two new, equal ones."""
    corpus = ten_systems()
    two = dict(list(corpus.outputs.items())[:2])
    first, second = (
        own["bleu"]
        for own in textgauge.score_systems(two, references=corpus.references, metrics="bleu").values()
    )
    both = first.statistics + second.statistics
    labels = np.array(corpus.documents if unit == "document" else range(len(corpus)))
    units = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    random = np.random.default_rng(0)
    called = 0
    for seed in range(TRIALS):
        drawn = [units[at] for at in random.integers(len(units), size=size)]
        owner = np.repeat(np.arange(size), list(map(len, drawn)))
        coins, segments = random.integers(2, size=size)[owner], np.concatenate(drawn)
        systems = {
            str(side): textgauge.Results(
                [
                    replace(
                        first,
                        statistics=(own := both[segments + len(corpus) * (coins ^ side)]),
                        score=own.score,
                        documents=list(map(str, owner)),
                    )
                ]
            )
            for side in (0, 1)
        }
        found = textgauge.compare_systems(
            systems, test=test, ci=False, resample=unit, resamples=1000, seed=seed
        )
        called += bool(found[1].significant)
    return 100 * called / TRIALS


def level() -> Iterator[Figure]:
    warnings.simplefilter("ignore", textgauge.InputWarning)
    tests: tuple[Test, ...] = ("bootstrap", "randomization")
    sets: tuple[tuple[int, Unit], ...] = (
        (20, "segment"),
        (200, "segment"),
        (3000, "segment"),
        (20, "document"),
    )
    for test in tests:
        for size, unit in sets:
            share = _share_called_different(test, unit, size)
            # Three standard deviations of so many trials are 1.5 points.
            yield Figure(
                f"equal systems called different, {test}",
                f"{size:,} {unit}s",
                "5% expected",
                share,
                "%",
                3.5,
                at_most=6.5,
            )


BENCHMARKS = {"bootstrap": bootstrap, "level": level}
