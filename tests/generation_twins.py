"""A plain, slow twin of the kernels of SARI, CIDEr, repetition and abstractness."""

import math
from collections import Counter
from fractions import Fraction
from statistics import mean

from twins import ngrams


def variety(output, source, order):
    grams = ngrams(output, order)
    return [grams.total(), len(grams), len(grams.keys() - ngrams(source, order).keys())]


def _share(part, whole):
    return Fraction(part) / whole if whole else Fraction(1)


def _f1(precision, recall):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def _precision(good, done):
    return _share(sum(Fraction(good[gram], count) for gram, count in done.items()), len(done))


def sari(output, source, references):
    """Keep, delete and add. An empty text is one empty word."""

    def counts(texts, order):
        return sum((ngrams(text or [""], order) for text in texts), Counter())

    scores = []
    for order in range(1, 5):
        given, made = (counts([text] * len(references), order) for text in (source, output))
        wanted = counts(references, order)
        kept, deleted = given & made, given - made
        added, to_add = made.keys() - given.keys(), wanted.keys() - given.keys()
        keep = _f1(_precision(kept & wanted, kept), _share((kept & wanted).total(), (given & wanted).total()))
        add = _f1(_share(len(added & to_add), len(added)), _share(len(added & to_add), len(to_add)))
        scores.append((keep, _precision(deleted - wanted, deleted), add))
    return [float(mean(column)) for column in zip(*scores, strict=True)]


def cider(outputs, groups):
    frequencies = Counter(
        gram
        for group in groups
        for gram in {g for text in group for n in range(1, 5) for g in ngrams(text, n)}
    )

    def vector(text, order):
        counts = ngrams(text, order)
        return {gram: counts[gram] * math.log(len(groups) / (frequencies[gram] or 1)) for gram in counts}

    def similarity(output, reference, order):
        ours, theirs = vector(output, order), vector(reference, order)
        product = sum(min(ours.get(gram, 0), weight) * weight for gram, weight in theirs.items())
        gap = ngrams(output, 2).total() - ngrams(reference, 2).total()
        norms = math.hypot(*ours.values()) * math.hypot(*theirs.values())
        return product / norms * math.exp(-(gap**2) / (2 * 6**2)) if norms else 0

    return [
        10 * mean(similarity(output, text, order) for text in group for order in range(1, 5))
        for output, group in zip(outputs, groups, strict=True)
    ]
