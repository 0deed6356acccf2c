"""Which words and n-grams of the references an output has, counted as compare-mt does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textgauge.compare.words import Numbers, Words
from textgauge.core.metric import Array, ratio

ORDERS = 4
# The least frequency of each band. A word that no reference has cannot match, and is in none.
FREQUENCIES = (1, 2, 3, 5, 10, 100, 1000)
# Above any word's number, so that an n-gram is one number: its start's times this, plus its last word's.
_BASE = 2**31
_CANDIDATES = 500


class Matches(NamedTuple):
    ngrams: Numbers  # how often each n-gram of the references was matched
    f_measures: Array  # of the words in each band of frequency, from 0 to 100; NaN for an empty band


class Lead(NamedTuple):
    """An n-gram that one side matched more often."""

    words: tuple[str, ...]
    ahead: int
    behind: int


class _Order(NamedTuple):
    """The n-grams of one length, with an entry for each segment that has them."""

    keys: Numbers  # sorted: the entry of the start (for a word, its segment), and the last word
    most: Numbers  # occurrences in the reference that has most
    ngrams: Numbers  # the number among all n-grams


class ReferenceNgrams:
    def __init__(self, references: Words, segments: Numbers) -> None:
        """`segments` tells which segment each reference belongs to."""
        self._words = references.numbers
        self._orders: list[_Order] = []
        self._firsts = [0]  # the number of each order's first n-gram
        examples = []
        texts, left = references.texts(), references.left()
        at, entries, ngrams = np.arange(len(texts)), segments[texts], np.zeros(len(texts), np.int64)
        for order in range(ORDERS):
            fits = left[at] > order
            at = at[fits]
            last = self._words[at + order]
            keys, entries = np.unique(entries[fits] * _BASE + last, return_inverse=True)
            distinct, ngrams = np.unique(ngrams[fits] * _BASE + last, return_inverse=True)
            in_texts, counts = np.unique(entries * _BASE + texts[at], return_counts=True)
            most, numbers = np.zeros((2, len(keys)), np.int64)
            np.maximum.at(most, in_texts // _BASE, counts)
            numbers[entries] = ngrams + self._firsts[-1]
            examples.append(np.zeros(len(distinct), np.int64))
            examples[-1][ngrams] = at
            self._orders.append(_Order(keys, most, numbers))
            self._firsts.append(self._firsts[-1] + len(distinct))
            if order == 0:
                self._in_each_reference = in_texts // _BASE, counts
        self._examples = np.concatenate(examples)  # a place where each n-gram starts
        self.possible = np.zeros(self._firsts[-1], np.int64)  # the matches of a perfect output
        for own in self._orders:
            np.add.at(self.possible, own.ngrams, own.most)
        # Band 0 is for the words that no reference has, and so is the last entry.
        self._bands = np.append(np.searchsorted(FREQUENCIES, np.bincount(self._words), side="right"), 0)
        self.band_sizes = self._by_band(self._words)

    def match(self, output: Words) -> Matches:
        left, at, entries = output.left(), np.arange(len(output.numbers)), output.texts()
        matched, counts = np.zeros(self._firsts[-1], np.int64), []
        for length, order in enumerate(self._orders):
            # Only an n-gram whose start is in the references can be there itself.
            fits = left[at] > length
            at = at[fits]
            keys = entries[fits] * _BASE + output.numbers[at + length]
            entries = np.searchsorted(order.keys, keys)
            found = np.append(order.keys, -1)[entries] == keys
            at, entries = at[found], entries[found]
            counts.append(np.bincount(entries, minlength=len(order.keys)))
            np.add.at(matched, order.ngrams, np.minimum(counts[-1], order.most))
        return Matches(matched, self._f_measures(output, counts[0]))

    def leads(self, ahead: Numbers, behind: Numbers, spellings: Sequence[str], most: int) -> list[Lead]:
        """The n-grams with the highest smoothed share of matches, (ahead + 1) / (ahead + behind + 2)."""
        better = np.flatnonzero(ahead > behind)
        share = (ahead[better] + 1) / (ahead[better] + behind[better] + 2)
        if len(better) > _CANDIDATES:
            high = share >= np.partition(share, -_CANDIDATES)[-_CANDIDATES]
            better, share = better[high], share[high]
        lengths = np.searchsorted(self._firsts, better, side="right")
        leads: list[Lead] = []
        for index in np.lexsort((self._examples[better], -lengths, -ahead[better], -share))[:_CANDIDATES]:
            ngram = better[index]
            words = self._words[self._examples[ngram] :][: lengths[index]]
            lead = Lead(tuple(spellings[word] for word in words), int(ahead[ngram]), int(behind[ngram]))
            if not any(_repeats(lead, earlier) for earlier in leads):
                leads.append(lead)
            if len(leads) == most:
                break
        return leads

    def _f_measures(self, output: Words, counts: Numbers) -> Array:
        """Precision allows a word of any reference, as BLEU does. Recall is over the words of all."""
        words = self._orders[0].keys % _BASE
        entries, wanted = self._in_each_reference
        right = self._by_band(words, np.minimum(counts, self._orders[0].most))
        precision = ratio(right, self._by_band(output.numbers))
        recall = ratio(self._by_band(words[entries], np.minimum(counts[entries], wanted)), self.band_sizes)
        return np.where(
            self.band_sizes > 0, 100 * ratio(2 * precision * recall, precision + recall), math.nan
        )

    def _by_band(self, words: Numbers, weights: Numbers | None = None) -> Array:
        bands = self._bands[np.minimum(words, len(self._bands) - 1)]
        return np.bincount(bands, weights, len(FREQUENCIES) + 1)[1:].astype(np.float64)


def _repeats(lead: Lead, earlier: Lead) -> bool:
    """Parts of one phrase have the same counts and share words, and one of them tells it all."""
    return (lead.ahead, lead.behind) == (earlier.ahead, earlier.behind) and any(
        first[start : start + len(second)] == second[: len(first) - start]
        for first, second in ((lead.words, earlier.words), (earlier.words, lead.words))
        for start in range(len(first))
    )
