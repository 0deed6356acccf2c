"""The texts of a comparison as numbered words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge._native import Texts
from textgauge.core.corpus import PART_SIZE
from textgauge.core.metric import Metric, Preparation
from textgauge.metrics.counting import WordMetric
from textgauge.tokenizers.choice import ScriptCensus, choose_tokenizer, named_tokenizer

Numbers = NDArray[np.int64]


class Words(NamedTuple):
    """Texts end to end."""

    numbers: Numbers  # of each word in the vocabulary
    lengths: Numbers  # of each text

    def texts(self) -> Numbers:
        """The text that each word is in."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def left(self) -> Numbers:
        """From each word to the end of its text, how many words there are."""
        return np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(len(self.numbers))


class Vocabulary:
    """Cuts texts into the words that BLEU counted or, if it was not asked for, into much the same."""

    def __init__(self, metrics: Sequence[Metric], texts: Sequence[str]) -> None:
        census, column = ScriptCensus(), Texts(list(texts))
        census.add(column, column.survey())
        script = census.script()
        self.unspaced = script.unspaced_script is not None
        bleu = next((each for each in metrics if each.name == "bleu" and isinstance(each, WordMetric)), None)
        if bleu is not None:
            self.tokenize, self._tokenizer = bleu.tokenize, bleu.tokenizer()
        else:
            # By the script and not the language, so that the page needs no extra that the scores did not.
            preparation = Preparation(
                unspaced_script=script.unspaced_script,
                partly_unspaced=script.partly_unspaced,
                warn=lambda _: None,
            )
            self.tokenize = choose_tokenizer(preparation, otherwise="13a")
            self._tokenizer = named_tokenizer(self.tokenize).folding_as(metrics[0])
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)

    def read(self, texts: Sequence[str]) -> Words:
        numbers, lengths = [np.zeros(0, np.int64)], []
        for start in range(0, len(texts), PART_SIZE):
            cut = self._tokenizer.tokenize(list(texts[start : start + PART_SIZE]))
            numbers.append(np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(cut)), np.int64))
            lengths += list(map(len, cut))
        return Words(np.concatenate(numbers), np.array(lengths, np.int64))

    def spellings(self) -> list[str]:
        """The words that were read so far, by number."""
        return list(self._numbers)
