"""Training edit costs, so that a target's nearest neighbours are those with a score like its own.

Leave-one-out error is a step function of the costs. So we descend on a smooth stand-in, the error expected
when one of a target's few nearest neighbours is drawn with a probability that falls with its distance, and
keep the round whose true error is lowest.
"""

import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from textgauge.core.arguments import File, thread_count
from textgauge.core.errors import InputError, WarningRecord, emit, plural
from textgauge.core.metric import Array
from textgauge.formats.edit_costs import UNIT, Edit, EditCosts, write_costs
from textgauge.judging.evaltrans.similar import aligned_words
from textgauge.metrics.nearest import (
    JudgedTranslations,
    WordSplit,
    alignments,
    all_scores,
    check_split,
    distance_table,
    leave_one_out,
    native_costs,
    words_of,
)
from textgauge.store.database import DatabaseLike, opened
from textgauge.store.queries import check_language, entry_columns

ROUNDS = 8
HELD_OUT = 0.2

_NEIGHBOURS = 6
_STEPS_PER_ROUND = 10
_STEP_SIZE = 0.2  # in the logarithm of a cost
_PULL_TO_ONE = 0.5  # against gradients that are summed over targets, so that rare edits move least
_COST_RANGE = (0.05, 20.0)


@dataclass(frozen=True, kw_only=True)
class ErrorChange:
    """|EE| on some sources, with unit costs and with the trained ones. None without sources."""

    sources: int
    targets: int
    before: float | None
    after: float | None


@dataclass(frozen=True, kw_only=True)
class Training:
    """Trained edit costs, with their effect on the sources that they were trained and tested on."""

    costs: dict[Edit, float]  # by (old, new) word, with "" for none
    training: ErrorChange
    held_out: ErrorChange
    warnings: tuple[WarningRecord, ...]


def train_costs(
    database: DatabaseLike,
    *,
    file: File | None = None,
    language: str | None = None,
    split: WordSplit = "auto",
    rounds: int = ROUNDS,
    held_out: float = HELD_OUT,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Training:
    """Train the costs of word edits on a database's scores, as `textgauge db train` does.

    Args:
        database: A path, or an open `Database`.
        file: Where to write the costs, for `costs=` of the measures.
        language: The language pair or target language. It is needed if a source is judged in several.
        split: What counts as a word: "auto" also takes each character of a script without spaces, such as
            Chinese, for one. "spaces" splits at white space only.
        rounds: How many rounds of descent to run. The best one is kept.
        held_out: The share of the sources that only tests the costs.
        seed: Chooses those sources.
        threads: How many cores to use. By default all.
        progress: Is called with the rounds done and their total.

    Returns:
        The `costs` by old and new word, and for `training` and `held_out` the |EE| `before` and `after`.
    """
    if rounds < 1:
        raise InputError(f"rounds must be 1 or more, not {rounds}.")
    if not 0 <= held_out < 1:
        raise InputError(f"the held-out share must be at least 0 and below 1, not {held_out:g}.")
    check_split(split)
    cores = thread_count(threads)
    with opened(database) as store, store.snapshot():
        check_language(store, language)
        entries = entry_columns(store, language_pair=language)
        judged = [group for group in map(JudgedTranslations.of, entries) if len(group.scores) > 1]
    judged = _shuffled_runs(judged, seed)
    held_out_count = max(1, round(held_out * len(judged))) if held_out else 0
    tested, trained = judged[:held_out_count], judged[held_out_count:]
    if len(trained) < 2:
        raise InputError(
            f"training needs two sources that have several judged targets, besides those held out, but the "
            f"database has {len(judged)} in all. Judge more, or hold out fewer."
        )

    costs: EditCosts = {}
    before = lowest = _error(trained, None, cores, split)
    report = progress or (lambda done, total: None)
    report(0, rounds)
    for done, candidate in enumerate(_Neighbourhoods(trained, split).descend(rounds), 1):
        if (error := _error(trained, candidate, cores, split)) < lowest:
            costs, lowest = candidate, error
        report(done, rounds)
    on_held_out = _summary(tested, None, None)
    if tested:
        on_held_out = _summary(
            tested, _error(tested, None, cores, split), _error(tested, costs, cores, split)
        )

    warnings = tuple(_doubts(costs, on_held_out))
    if file is not None:
        write_costs(file, costs)
    emit(warnings)
    return Training(
        costs={edit: cost / UNIT for edit, cost in costs.items()},
        training=_summary(trained, before, lowest),
        held_out=on_held_out,
        warnings=warnings,
    )


def _doubts(costs: EditCosts, held_out: ErrorChange) -> Iterator[WarningRecord]:
    """Yield a warning if the costs are not known to help on new text."""
    if not costs:
        message = "no costs were found that lower the error, so none are listed. Judge more targets."
        yield WarningRecord(message, "no-costs")
    elif held_out.before is None or held_out.after is None:
        message = "no source was held out, so the error after training is too low for new text."
        yield WarningRecord(message, "nothing-held-out")
    elif held_out.after >= held_out.before:
        message = (
            f"the costs do not lower the error on the {plural(held_out.sources, 'source')} held out, so they "
            "fit only the sources that they were trained on. Prefer the unweighted distance."
        )
        yield WarningRecord(message, "overfitted")


def _shuffled_runs(judged: Sequence[JudgedTranslations], seed: int) -> list[JudgedTranslations]:
    """Shuffle runs of consecutive sources. A document's share words, so they are held out together."""
    from textgauge.stats.units import resampling_units  # The other commands import this module's defaults.

    units = resampling_units(len(judged), None)
    runs: list[list[JudgedTranslations]] = [[] for _ in range(units.count)]
    for run, group in zip(units.labels.tolist(), judged, strict=True):
        runs[run].append(group)
    random.Random(seed).shuffle(runs)
    return [group for run in runs for group in run]


def _error(
    judged: Sequence[JudgedTranslations], costs: EditCosts | None, threads: int, split: WordSplit
) -> float:
    """Return the leave-one-out error |EE|."""
    estimates = leave_one_out(judged, native_costs(costs), threads, split).score
    return 10 * float(np.abs(estimates - all_scores(judged)).mean())


def _summary(judged: Sequence[JudgedTranslations], before: float | None, after: float | None) -> ErrorChange:
    targets = sum(len(group.scores) for group in judged)
    return ErrorChange(sources=len(judged), targets=targets, before=before, after=after)


class _Neighbourhoods:
    """Pairs of a target and a near neighbour, each with its gap in score and the edits between the two."""

    def __init__(self, judged: Sequence[JudgedTranslations], split: WordSplit) -> None:
        numbers: dict[Edit, int] = {}
        edits = array("i")  # the numbers of all pairs' edits, one pair after the other
        lengths, gaps = array("i"), array("d")  # of each pair
        sizes = array("i")  # the number of each target's pairs
        seen = array("i")  # each edit once for each source that has it
        for lines, scores in judged:
            words = [words_of(text, split) for text in lines.decode(errors="surrogatepass").split("\n")]
            table = distance_table(words)
            np.fill_diagonal(table, -1)  # A target comes first in its own row, and is passed over.
            near = np.argsort(table, axis=1, kind="stable")[:, 1 : 1 + _NEIGHBOURS]
            pairs = [(old, new) for new, neighbours in enumerate(near.tolist()) for old in neighbours]
            first = len(edits)
            for (old, new), (distance, letters) in zip(pairs, alignments(words, pairs), strict=True):
                steps = aligned_words(letters, words[old], words[new])
                edits.extend(numbers.setdefault(step[1:], len(numbers)) for step in steps if step[0] != "=")
                lengths.append(int(distance))
                gaps.append(abs(scores[old] - scores[new]))
            sizes.extend([near.shape[1]] * len(words))
            seen.extend(set(edits[first:]))
        self._names, self._edits, self._gaps = list(numbers), np.array(edits), np.array(gaps)
        self._pair_of_edit = np.repeat(np.arange(len(lengths)), lengths)
        self._target_of_pair = np.repeat(np.arange(len(sizes)), sizes)
        self._first_pairs = np.cumsum(sizes) - sizes
        # An edit that one source alone has would only be learnt by heart.
        self._trainable = np.bincount(seen, minlength=len(numbers)) > 1

    def descend(self, rounds: int) -> Iterator[EditCosts]:
        """Yield the costs after each round of AdaGrad on their logarithms."""
        logs, squares = np.zeros(len(self._names)), np.ones(len(self._names))
        for _ in range(rounds):
            for _ in range(_STEPS_PER_ROUND):
                gradient = self._trainable * (self._gradient(np.exp(logs)) + _PULL_TO_ONE * logs)
                squares += gradient**2
                logs = np.clip(logs - _STEP_SIZE * gradient / np.sqrt(squares), *np.log(_COST_RANGE))
            hundredths = np.rint(100 * np.exp(logs)).astype(int)
            moved = np.flatnonzero(hundredths != 100).tolist()
            yield {self._names[edit]: int(hundredths[edit]) * (UNIT // 100) for edit in moved}

    def _gradient(self, costs: Array) -> Array:
        """Return the gradient of the expected gap in score, by the costs' logarithms."""
        target = self._target_of_pair
        distance = np.bincount(self._pair_of_edit, costs[self._edits], len(self._gaps))
        chance = np.exp(np.minimum.reduceat(distance, self._first_pairs)[target] - distance)
        chance /= np.bincount(target, chance)[target]
        by_distance = chance * (np.bincount(target, chance * self._gaps)[target] - self._gaps)
        gradient: Array = costs * np.bincount(self._edits, by_distance[self._pair_of_edit], len(costs))
        return gradient
