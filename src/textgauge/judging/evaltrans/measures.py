"""EvalTrans's measures of a corpus, from the entries of its sources."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from textgauge.core.entries import Columns, Verdict
from textgauge.core.metric import Array
from textgauge.formats.edit_costs import EditCosts
from textgauge.judging.evaltrans.consistency import Consistency
from textgauge.metrics.distance_limit import DistanceLimit, relative_distance
from textgauge.metrics.evaltrans import esser, esser_rows, far_counts, mwer, sser
from textgauge.metrics.nearest import JudgedTranslations, WordSplit, as_lines, look_up, native_costs
from textgauge.store.spellings import keys_of_sentences


class PairStatus(StrEnum):
    JUDGED = "judged"
    EXTRAPOLATED = "extrapolated"
    TOO_FAR = "too_far"  # from every judged target, for an estimate
    UNSCORABLE = "unscorable"


class SentencePair(NamedTuple):
    """Both texts are as `sentence` gives them."""

    segment: str
    source: str
    target: str


def pair_keys(pairs: Sequence[SentencePair]) -> list[tuple[str, str]]:
    """Return the `sentence_key` of each pair's source and target."""
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    return list(zip(keys_of_sentences(sources), keys_of_sentences(targets), strict=True))


class EvaluatedPair(NamedTuple):
    segment: str
    status: PairStatus
    score: float | None  # from 0 to 10
    distance: float | None  # to the nearest judged target, not divided by the length
    mwer: float | None
    source_number: int | None  # None if it is not in the database
    target_number: int | None
    source: str
    target: str


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A measure is None where no pair has what it needs."""

    sser: float | None
    esser: float | None
    mwer: float | None
    ier: float | None
    iser: float | None
    distance: float | None  # the mean per word
    judged: int
    extrapolated: int
    too_far: int
    unscorable: int
    without_reference: int
    verdicts: int
    pairs: Sequence[EvaluatedPair]
    distance_limit: float | None  # per word, beyond which a pair is too far; None under EvalTrans's rule
    is_limit_measured: bool  # False if too few targets have a leave-one-out error
    added: int | None = None  # by `evaluate_corpus`
    # From `extrapolate_corpus`: the database's leave-one-out test, and how many sources it is a sample of.
    consistency: Consistency | None = None
    sampled_from: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return len(self.pairs)


class _Stored(NamedTuple):
    source_number: int
    number: int
    verdicts: tuple[Verdict | None, ...]


class CorpusEntries:
    """What a corpus needs of the entries that it is shown, so that these can be streamed."""

    def __init__(self, pairs: Sequence[SentencePair]) -> None:
        self.pairs = pairs
        self.keys = pair_keys(pairs)
        self.unseen: dict[str, set[str]] = {}  # the corpus's targets, by source
        for source, target in self.keys:
            self.unseen.setdefault(source, set()).add(target)
        self.judged: dict[str, JudgedTranslations] = {}
        self.numbers: dict[str, int] = {}
        self.stored: dict[tuple[str, str], _Stored] = {}

    def see(self, entry: Columns) -> JudgedTranslations:
        """Also gives the entry's judged targets, so that a caller need not gather them again."""
        judged = JudgedTranslations.of(entry)
        if own := self.unseen.pop(entry.source, None):
            self.judged[entry.source], self.numbers[entry.source] = judged, entry.number
            for target in own:
                # A set would have to hash every stored text, whereas most differ from this one in length.
                if (text := as_lines([target])) in entry.texts:
                    at = entry.texts.index(text)
                    self.stored[entry.source, target] = _Stored(
                        entry.source_numbers[at], entry.numbers[at], entry.verdicts[at]
                    )
        return judged


def evaluate_pairs(
    context: CorpusEntries,
    limit: DistanceLimit | None,
    costs: EditCosts | None = None,
    threads: int = 1,
    split: WordSplit = "auto",
) -> Evaluation:
    """A pair that the corpus repeats counts each time."""
    pairs, judged, numbers, stored = context.pairs, context.judged, context.numbers, context.stored
    segments, sources, targets = zip(*pairs, strict=True)
    known = [stored.get(key) for key in context.keys]
    source_keys, target_keys = zip(*context.keys, strict=True)
    verdicts = Counter(verdict for each in known if each for verdict in each.verdicts if verdict)

    found = look_up(judged, source_keys, target_keys, native_costs(costs), threads, split)
    rows = esser_rows(found, judged, source_keys, target_keys, limit)
    is_judged, has_neighbour, has_reference = (
        found.identical > 0,
        ~np.isnan(found.score),
        ~np.isnan(found.edits),
    )
    scores = np.where(far_counts(rows) > 0, math.nan, found.score)
    ranked = (PairStatus.UNSCORABLE, PairStatus.TOO_FAR, PairStatus.EXTRAPOLATED, PairStatus.JUDGED)
    statuses = [ranked[rank] for rank in (has_neighbour.astype(int) + ~np.isnan(scores) + is_judged).tolist()]
    columns = map(_optional, (scores, found.distance, mwer(found.edits, found.reference_length)))
    places = (
        [
            each.source_number if each else numbers.get(key)
            for each, key in zip(known, source_keys, strict=True)
        ],
        [each.number if each else None for each in known],
    )
    sums = np.nansum([[found.edits], [found.reference_length]], axis=2)

    def error_rate(*correct: Verdict) -> float | None:
        total = verdicts.total()
        return 100 * (total - sum(verdicts[each] for each in correct)) / total if total else None

    return Evaluation(
        sser=_mean(sser(found.score[is_judged])),
        esser=next(_optional(esser(rows.sum(axis=0, keepdims=True)))),
        mwer=float(mwer(*sums)[0]) if has_reference.any() else None,
        ier=error_rate(Verdict.OK),
        iser=error_rate(Verdict.OK, Verdict.SYNTAX),
        distance=_mean(relative_distance(found)[has_neighbour]),
        judged=statuses.count(PairStatus.JUDGED),
        extrapolated=statuses.count(PairStatus.EXTRAPOLATED),
        too_far=statuses.count(PairStatus.TOO_FAR),
        distance_limit=limit.distance if limit else None,
        is_limit_measured=bool(limit and limit.is_measured),
        unscorable=statuses.count(PairStatus.UNSCORABLE),
        without_reference=int((~has_reference).sum()),
        verdicts=verdicts.total(),
        pairs=list(
            map(
                EvaluatedPair._make, zip(segments, statuses, *columns, *places, sources, targets, strict=True)
            )
        ),
    )


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None


def _optional(values: Array) -> Iterator[float | None]:
    return (None if math.isnan(value) else value for value in values.tolist())
