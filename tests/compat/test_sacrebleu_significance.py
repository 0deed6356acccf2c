"""The same seed gives sacreBLEU's very draws."""

import random

import numpy as np
import pytest
import sacrebleu as theirs
from sacrebleu.significance import PairedTest as TheirTest

from textgauge import InputError, InputWarning
from textgauge.compat import sacrebleu as ours
from textgauge.compat.sacrebleu import _resampling
from textgauge.compat.sacrebleu.significance import PairedTest


def noisy(seed, segments=37):
    words, noise = random.Random(0), random.Random(seed)
    return [
        " ".join(f"w{words.randrange(30)}{'x' * (noise.random() < 0.15)}" for _ in range(9))[
            noise.randrange(9) :
        ]
        for _ in range(segments)
    ]


SYSTEMS = [(f"system {seed}", noisy(seed)) for seed in (1, 2, 3)]
REFERENCES = [noisy(4), noisy(5), noisy(6)]  # With three, TER's mean lengths are not exact in binary.


def metrics(package):
    return {
        "a": package.BLEU(smooth_method="add-k", smooth_value=0.5),
        "b": package.CHRF(),
        "c": package.TER(),
    }


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(_resampling, "_BLOCK_CELLS", 1)


@pytest.mark.parametrize(("kind", "intervals"), [("bs", -1), ("ar", -1), ("ar", 75)])
@pytest.mark.parametrize("seed", [None, "7"])
def test_paired_tests(kind, intervals, seed, monkeypatch):
    if seed:
        monkeypatch.setenv("SACREBLEU_SEED", seed)
    signatures, results = PairedTest(SYSTEMS, metrics(ours), REFERENCES, kind, 150, intervals)()
    their_signatures, expected = TheirTest(SYSTEMS, metrics(theirs), REFERENCES, kind, 150, intervals)()
    assert repr(results) == repr(expected)
    assert len({result.p_value for result in results["BLEU"] + results["TER"]}) > 3
    for name, signature in their_signatures.items():
        assert str(signatures[name]).split("|")[:-1] == str(signature).split("|")[:-1]


@pytest.mark.parametrize("name", ["BLEU", "CHRF", "TER"])
def test_intervals(name):
    mine, expected = (
        getattr(package, name)().corpus_score(SYSTEMS[0][1], REFERENCES, 130) for package in (ours, theirs)
    )
    assert repr((mine._mean, mine._ci, mine)) == repr((expected._mean, expected._ci, expected))


def test_sums_beyond_float32s_whole_numbers_round_as_sacrebleus():
    rows = np.random.default_rng(1).integers(900_000, size=(101, 3))
    (sums,) = _resampling.bootstrap_sums([rows], 40, np.random.default_rng(2))
    picks = np.random.default_rng(2).choice(101, size=(40, 101))
    assert (sums == [sample.sum(0) for sample in rows.astype(np.float32)[picks]]).all()


@pytest.mark.parametrize("kind", ["bs", "ar"])
def test_two_copies_of_a_system_are_significant_with_a_warning(kind):
    systems = [SYSTEMS[0], ("copy", SYSTEMS[0][1])]
    with pytest.warns(InputWarning, match=r"'copy', BLEU: p = 0.0100 .* With them, p = 1.0000"):
        _, results = PairedTest(systems, {"bleu": ours.BLEU()}, REFERENCES, kind, 99)()
    assert results["BLEU"][1].p_value == 1 / (99 + 1)


def test_a_short_system_and_a_bad_seed_are_refused(monkeypatch):
    with pytest.raises(InputError, match="'short' has 5 outputs"):
        PairedTest([SYSTEMS[0], ("short", noisy(2, 5))], metrics(ours), REFERENCES)()
    monkeypatch.setenv("SACREBLEU_SEED", "abc")
    with pytest.raises(InputError, match="SACREBLEU_SEED"):
        PairedTest(SYSTEMS, metrics(ours), REFERENCES)
