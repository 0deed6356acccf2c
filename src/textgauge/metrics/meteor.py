"""METEOR: Banerjee and Lavie (2005) with the parameters of Lavie and Agarwal (2007), as in NLTK."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from textgauge._native_meteor import align, stem
from textgauge.core.errors import WarningRecord
from textgauge.core.metric import Array, Batch, Preparation, columns, may_be_english, ratio
from textgauge.core.options import require_range
from textgauge.metrics import wordnet
from textgauge.metrics.counting import ReferencePairs, WordMetric

Integers = NDArray[np.int64]


class Meteor(WordMetric):
    """Aligned words, stems and synonyms, less a penalty for order.

    A row is (score, 1), so a corpus gets the plain mean of its segments.
    """

    higher_is_better = True
    bounds = (0.0, 100.0)

    alpha: float = 0.9
    beta: float = 3.0
    gamma: float = 0.5
    references: Literal["best", "mean"] = "best"
    synonyms: bool = True
    lowercase: bool = True

    def __post_init__(self) -> None:
        require_range("alpha", self.alpha, 0, 1)
        require_range("beta", self.beta, 0, 1e6)
        require_range("gamma", self.gamma, 0, 1)

    def prepare(self, preparation: Preparation) -> Self:
        if not may_be_english(preparation):
            message = (
                f"METEOR's stems {'and synonyms ' if self.synonyms else ''}are English, but the text is not. "
                "Words will match only if they are equal, or by accident."
            )
            preparation.warn(WarningRecord(message, "unsuited-language", metric=self.name))
        if self.synonyms:
            wordnet.installed_wordnet()
        return super().prepare(preparation)

    def facts(self) -> Mapping[str, str]:
        return {**super().facts(), **({"wordnet_version": wordnet.VERSION} if self.synonyms else {})}

    def statistics(self, batch: Batch) -> Array:
        texts = _numbering()
        outputs, _ = _numbered([batch.outputs], texts)
        distinct_outputs = len(texts)
        references, first_pairs = _numbered(batch.references, texts)
        outputs = np.repeat(outputs, np.diff(first_pairs))

        vocabulary = _numbering()
        words, offsets = _numbered(self.tokenizer().tokenize(list(texts)), vocabulary)
        # The outputs were numbered first, and so were their words.
        output_words = int(words[: offsets[distinct_outputs]].max(initial=-1)) + 1
        lexicon = self._lexicon(vocabulary, output_words)
        matches, chunks = align(words, offsets, *lexicon, outputs, references).T

        sizes = np.diff(offsets)
        f_mean = ratio(matches, self.alpha * sizes[references] + (1 - self.alpha) * sizes[outputs])
        scores = 100 * f_mean * (1 - self.gamma * ratio(chunks, matches) ** self.beta)
        pairs = ReferencePairs(first_pairs)
        return columns(pairs.mean(scores) if self.references == "mean" else pairs.best(scores, scores), 1)

    def _lexicon(self, words: Iterable[str], output_words: int) -> tuple[Integers, Integers, Integers]:
        """Return the number of each word's stem, and each output stem's synonyms among the stems.

        NLTK looks up stems and not words, so "large", whose stem is "larg", has no synonym.
        """
        stem_numbers = _numbering()
        stems, _ = _numbered([[stem(word.lower()) for word in words]], stem_numbers)
        synonyms: list[Sequence[str]] = [()] * len(stem_numbers)
        if self.synonyms:
            look_up, is_known = wordnet.installed_wordnet().synonyms, stem_numbers.__contains__
            output_stems = int(stems[:output_words].max(initial=-1)) + 1
            synonyms[:output_stems] = [
                [*filter(is_known, look_up(output_stem))] for output_stem in list(stem_numbers)[:output_stems]
            ]
        return stems, *_numbered(synonyms, stem_numbers)


def _numbering() -> dict[str, int]:
    """Return a mapping that gives each new string the next number."""
    return defaultdict(count().__next__)


def _numbered(groups: Sequence[Sequence[str]], numbering: Mapping[str, int]) -> tuple[Integers, Integers]:
    """Return the numbers of all strings, and where each group starts and the last one ends."""
    offsets = np.fromiter(chain([0], map(len, groups)), np.int64, len(groups) + 1).cumsum()
    numbers = map(numbering.__getitem__, chain.from_iterable(groups))
    return np.fromiter(numbers, np.int64, offsets[-1]), offsets
