"""Which words and n-grams of the references an output has, counted as compare-mt does."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from textgauge._native import Texts
from textgauge.core.corpus import CHUNK_SIZE
from textgauge.core.metric import Array, Metric, Preparation, ratio
from textgauge.metrics.counting import WordMetric
from textgauge.stats.method import Indices
from textgauge.tokenizers.choice import ScriptCensus, choose_tokenizer, named_tokenizer

ORDERS = 4
# The least frequency of each band. A word that no reference has cannot match, and is in none.
FREQUENCIES = (1, 2, 3, 5, 10, 100, 1000)
# Above any word's number, so that an n-gram is one number: its start's times this, plus its last word's.
_BASE = 2**31
_CANDIDATES = 500


class Words(NamedTuple):
    """Texts as numbered words, end to end."""

    numbers: Indices  # of each word in the vocabulary
    lengths: Indices  # of each text

    def text_of_word(self) -> Indices:
        """Return the number of the text that each word is in."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def words_left(self) -> Indices:
        """Return how many words there are from each word to the end of its text."""
        return np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(len(self.numbers))


class Vocabulary:
    """Cuts texts into the words that BLEU counted or, if it was not asked for, into much the same."""

    def __init__(self, metrics: Sequence[Metric], texts: Sequence[str]) -> None:
        census, column = ScriptCensus(), Texts(list(texts))
        census.add(column, column.survey())
        script = census.script()
        self.unspaced = script.unspaced_script is not None
        bleu = next((m for m in metrics if m.name == "bleu" and isinstance(m, WordMetric)), None)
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
        """Tokenize texts, and number the words that are new."""
        numbers, lengths = [np.zeros(0, np.int64)], []
        for start in range(0, len(texts), CHUNK_SIZE):
            tokenized = self._tokenizer.tokenize(list(texts[start : start + CHUNK_SIZE]))
            numbers.append(
                np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(tokenized)), np.int64)
            )
            lengths += list(map(len, tokenized))
        return Words(np.concatenate(numbers), np.array(lengths, np.int64))

    def spellings(self) -> list[str]:
        """Return the words that were read so far, by number."""
        return list(self._numbers)


class NgramMatches(NamedTuple):
    ngrams: Indices  # how often each n-gram of the references was matched
    f_measures: Array  # of the words in each band of frequency, from 0 to 100; NaN for an empty band


class NgramLead(NamedTuple):
    """An n-gram that one side matched more often."""

    words: tuple[str, ...]
    ahead: int
    behind: int


class _NgramsOfOrder(NamedTuple):
    """The n-grams of one length, with an entry for each segment that has them."""

    keys: Indices  # sorted: the entry of the start (for a word, its segment), and the last word
    most: Indices  # occurrences in the reference that has most
    ngrams: Indices  # the number among all n-grams


class ReferenceNgrams:
    """An index of the references' n-grams by segment, against which outputs are matched."""

    def __init__(self, references: Words, segments: Indices) -> None:
        """`segments` tells which segment each reference belongs to."""
        self._words = references.numbers
        self._orders: list[_NgramsOfOrder] = []
        self._firsts = [0]  # the number of each order's first n-gram
        examples = []
        texts, left = references.text_of_word(), references.words_left()
        starts, entries, ngrams = np.arange(len(texts)), segments[texts], np.zeros(len(texts), np.int64)
        for offset in range(ORDERS):  # of an n-gram's last word from its start
            fits = left[starts] > offset
            starts = starts[fits]
            last = self._words[starts + offset]
            keys, entries = np.unique(entries[fits] * _BASE + last, return_inverse=True)
            distinct, ngrams = np.unique(ngrams[fits] * _BASE + last, return_inverse=True)
            in_texts, counts = np.unique(entries * _BASE + texts[starts], return_counts=True)
            most, numbers = np.zeros((2, len(keys)), np.int64)
            np.maximum.at(most, in_texts // _BASE, counts)
            numbers[entries] = ngrams + self._firsts[-1]
            examples.append(np.zeros(len(distinct), np.int64))
            examples[-1][ngrams] = starts
            self._orders.append(_NgramsOfOrder(keys, most, numbers))
            self._firsts.append(self._firsts[-1] + len(distinct))
            if offset == 0:
                self._in_each_reference = in_texts // _BASE, counts
        self._examples = np.concatenate(examples)  # a place where each n-gram starts
        self.possible = np.zeros(self._firsts[-1], np.int64)  # the matches of a perfect output
        for order in self._orders:
            np.add.at(self.possible, order.ngrams, order.most)
        # Band 0 is for the words that no reference has, and so is the last entry.
        self._bands = np.append(np.searchsorted(FREQUENCIES, np.bincount(self._words), side="right"), 0)
        self.band_sizes = self._by_band(self._words)

    def match(self, output: Words) -> NgramMatches:
        """Count the matches of an output, each clipped to the occurrences in a reference."""
        left, starts, entries = output.words_left(), np.arange(len(output.numbers)), output.text_of_word()
        matched, counts = np.zeros(self._firsts[-1], np.int64), []
        for offset, order in enumerate(self._orders):
            # Only an n-gram whose start is in the references can be there itself.
            fits = left[starts] > offset
            starts = starts[fits]
            keys = entries[fits] * _BASE + output.numbers[starts + offset]
            entries = np.searchsorted(order.keys, keys)
            is_match = np.append(order.keys, -1)[entries] == keys
            starts, entries = starts[is_match], entries[is_match]
            counts.append(np.bincount(entries, minlength=len(order.keys)))
            np.add.at(matched, order.ngrams, np.minimum(counts[-1], order.most))
        return NgramMatches(matched, self._f_measures(output, counts[0]))

    def leads(self, ahead: Indices, behind: Indices, spellings: Sequence[str], most: int) -> list[NgramLead]:
        """Return the n-grams with the highest smoothed share, (ahead + 1) / (ahead + behind + 2)."""
        better = np.flatnonzero(ahead > behind)
        share = (ahead[better] + 1) / (ahead[better] + behind[better] + 2)
        if len(better) > _CANDIDATES:
            high = share >= np.partition(share, -_CANDIDATES)[-_CANDIDATES]
            better, share = better[high], share[high]
        lengths = np.searchsorted(self._firsts, better, side="right")
        leads: list[NgramLead] = []
        for index in np.lexsort((self._examples[better], -lengths, -ahead[better], -share))[:_CANDIDATES]:
            ngram = better[index]
            words = self._words[self._examples[ngram] :][: lengths[index]]
            lead = NgramLead(tuple(spellings[word] for word in words), int(ahead[ngram]), int(behind[ngram]))
            if not any(_repeats(lead, earlier) for earlier in leads):
                leads.append(lead)
            if len(leads) == most:
                break
        return leads

    def _f_measures(self, output: Words, counts: Indices) -> Array:
        """Return word F1 by band. Precision allows any reference's words, and recall is over all of them."""
        words = self._orders[0].keys % _BASE
        entries, wanted = self._in_each_reference
        right = self._by_band(words, np.minimum(counts, self._orders[0].most))
        precision = ratio(right, self._by_band(output.numbers))
        recall = ratio(self._by_band(words[entries], np.minimum(counts[entries], wanted)), self.band_sizes)
        return np.where(
            self.band_sizes > 0, 100 * ratio(2 * precision * recall, precision + recall), math.nan
        )

    def _by_band(self, words: Indices, weights: Indices | None = None) -> Array:
        bands = self._bands[np.minimum(words, len(self._bands) - 1)]
        return np.bincount(bands, weights, len(FREQUENCIES) + 1)[1:].astype(np.float64)


def _repeats(lead: NgramLead, earlier: NgramLead) -> bool:
    """Tell whether two leads are parts of one phrase: they overlap, and have the same counts."""
    return (lead.ahead, lead.behind) == (earlier.ahead, earlier.behind) and any(
        first[start : start + len(second)] == second[: len(first) - start]
        for first, second in ((lead.words, earlier.words), (earlier.words, lead.words))
        for start in range(len(first))
    )
