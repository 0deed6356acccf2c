"""How often the default tests of `meta` and `wmt rank` call equals different, and their intervals miss.

A test's null deals two real metrics' scores, or systems' names, at random: by document, so that a document's
lines are correlated, or by line. An interval's test set is drawn from the real one in the same two ways, and
should cover the real one's value. The units are chosen as the commands choose them, with labels and without.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

import textgauge
from benchmarks.harness import DATA, Figure
from textgauge.core.judgments import Ranking
from textgauge.core.metric import Array
from textgauge.formats.ratings import read_judgments
from textgauge.meta.align import align
from textgauge.meta.reading import load_scores
from textgauge.meta.results import compared_points
from textgauge.meta.selection import human_scores, metric_scores
from textgauge.stats import ranking
from textgauge.stats.correlation import correlate
from textgauge.stats.correlation_bootstrap import interval
from textgauge.stats.method import GROUPS, Gold, Indices, Method, Preferences
from textgauge.stats.ranking.comparisons import count_comparisons
from textgauge.stats.significance import permutation_test, williams
from textgauge.stats.units import Units, resampling_units

TRIALS = 400  # A rate of 5% then has a standard error of 0.75 points over both directions; 95% has 1.1.
DRAWS, RESAMPLES = 99, 256
SYSTEMS = 4  # whose outputs are correlated; more would only take longer
WMT = DATA / "wmt"
Random = np.random.Generator


class Setting(NamedTuple):
    correlated: bool
    labelled: bool

    def __str__(self) -> str:
        lines = "correlated documents" if self.correlated else "independent lines"
        return f"{lines}, {'with' if self.labelled else 'no'} labels"

    def units(self, documents: Indices) -> Units:
        return resampling_units(len(documents), list(map(str, documents)) if self.labelled else None)

    def coins(self, documents: Indices, random: Random) -> Array:
        """A uniform number for each line."""
        numbers = random.random(len(documents))
        return numbers[documents] if self.correlated else numbers

    def drawn(self, documents: Indices, random: Random) -> tuple[Indices, Indices]:
        """The lines of a new test set, and their documents."""
        if not self.correlated:
            return random.integers(len(documents), size=len(documents)), documents
        sizes = np.bincount(documents)
        picks = random.integers(len(sizes), size=len(sizes))
        starts = sizes.cumsum() - sizes
        lines = np.concatenate([np.arange(starts[pick], starts[pick] + sizes[pick]) for pick in picks])
        return lines, np.arange(len(picks)).repeat(sizes[picks])

    def false_positives(self, work: str, rate: float) -> Figure:
        if self.labelled:
            return Figure(work, str(self), "5% expected", 100 * rate, "%", 3, at_most=7)
        return Figure(work, str(self), "5% expected", 100 * rate, "%", 10, lower_is_better=True)

    def coverage(self, work: str, rate: float) -> Figure:
        return Figure(work, str(self), "95% expected", 100 * rate, "%", 92 if self.labelled else 89)


SETTINGS = [Setting(*flags) for flags in product((True, False), repeat=2)]


class JudgedSet(NamedTuple):
    """Tables of systems by judged lines, in the test set's order."""

    gold: Gold
    chrf: Array
    bleu: Array
    documents: Indices
    rankings: Sequence[Sequence[Ranking]]  # by line

    def gold_of(self, lines: Indices) -> Gold:
        if not isinstance(self.gold, Preferences):
            return self.gold[:, lines]
        first, second, sign = self.gold
        width = len(self.documents)
        order, sizes = np.argsort(first % width), np.bincount(first % width, minlength=width)
        column = np.arange(len(lines)).repeat(sizes[lines])
        offset = (sizes.cumsum() - sizes)[lines] - (sizes[lines].cumsum() - sizes[lines])
        pairs = order[offset[column] + np.arange(len(column))]
        return Preferences(
            *(end[pairs] // width * len(lines) + column for end in (first, second)), sign[pairs]
        )


def _judged_set(
    outputs: str, reference: str, human: str, pair: str, documents_file: str | None, systems: int | None
) -> JudgedSet:
    scores = textgauge.score_files(
        sorted(WMT.glob(outputs)),
        reference_files=WMT / reference,
        documents_file=documents_file and WMT / documents_file,
        metrics="chrf,bleu",
        segments=True,
    )
    judgments = read_judgments(sorted(map(str, WMT.glob(human))), language_pair=pair, warn=len)
    (human_side,) = human_scores(judgments)
    loaded = load_scores(scores, language_pair=pair, encoding=None, warn=len)
    alignment = align(human_side, metric_scores(loaded, warn=len), {})
    table, (chrf, bleu) = alignment.human, alignment.metrics
    rows = np.flatnonzero(chrf.is_matched)[:systems]
    labels = next(iter(scores.values()))["chrf"].documents
    documents = resampling_units(len(table.segments), [labels[int(line) - 1] for line in table.segments])
    rankings = defaultdict(list)
    for judgment in table.rankings:
        rankings[judgment.key.segment].append(judgment)
    gold = table.preferences if table.rankings else table.cells[rows]
    by_line = [rankings[line] for line in table.segments]
    return JudgedSet(gold, chrf.cells[rows], bleu.cells[rows], documents.labels, by_line)


@cache
def scored_set() -> JudgedSet:
    """WMT24 English-Chinese, with ESA scores."""
    files = "system-outputs/en-zh/*", "references/en-zh.refA.txt.xz", "esa_*"
    outputs, reference, human = (f"wmt24-esa/{file}" for file in files)
    return _judged_set(outputs, reference, human, "en-zh", "wmt24-esa/documents/en-zh.docs.xz", SYSTEMS)


@cache
def ranked_set() -> JudgedSet:
    """WMT16 German-English, with five-way rankings."""
    outputs = "wmt16-news/sgm/system-outputs/de-en/*"
    reference = "wmt16-news/sgm/references/newstest2016-deen-ref.en.sgm.xz"
    return _judged_set(outputs, reference, "wmt16-rr/wmt16.xml.gz", "de-en", None, None)


def _cases() -> Iterator[tuple[str, JudgedSet, Method]]:
    """A statistic for each way of computing a test or an interval."""
    methods = [Method(*names) for names in product(("pearson", "kendall"), GROUPS)]
    methods += [Method("spearman"), Method("accuracy"), Method("acc-eq", "item"), Method("spa")]
    for method in [*methods, Method("tau-wmt12", "item", threshold=25)]:
        yield f"{method.statistic}, group {method.group}", scored_set(), method
    yield "tau-wmt14 on rankings", ranked_set(), Method("tau-wmt14", "item")


def _dealt(judged: JudgedSet, swapped: Array) -> tuple[Array, Array]:
    return np.where(swapped, judged.bleu, judged.chrf), np.where(swapped, judged.chrf, judged.bleu)


def _directions_significant(p_value: float | None) -> float:
    """The mean over both directions: the draws that do not reach one metric's lead reach the other's."""
    return 0 if p_value is None else (p_value <= 0.05 or p_value > 0.95) / 2


def false_positives(judged: JudgedSet, method: Method, setting: Setting, trials: int) -> float:
    random, units = np.random.default_rng(0), setting.units(judged.documents)

    def trial(seed: int) -> float:
        metrics = _dealt(judged, setting.coins(judged.documents, random) < 0.5)
        p_value = permutation_test(judged.gold, *metrics, method, units=units, draws=DRAWS, seed=seed)
        return _directions_significant(p_value)

    return fmean(map(trial, range(trials)))


def coverage(judged: JudgedSet, method: Method, setting: Setting, trials: int) -> float:
    random, values, intervals = np.random.default_rng(0), [], []
    for seed in range(trials):
        lines, documents = setting.drawn(judged.documents, random)
        sample = judged.gold_of(lines), judged.chrf[:, lines], method
        intervals.append(interval(*sample, units=setting.units(documents), resamples=RESAMPLES, seed=seed))
        if method.statistic == "spa" and seed % 4 == 0:
            values.append(correlate(*sample, seed=seed).value)
    # spa is made of p-values, and so has a true value only for a size of test set: its mean at that size.
    truth = fmean(values) if values else correlate(judged.gold, judged.chrf, method).value
    return fmean(low <= truth <= high for low, high in intervals)


def _power_lost(trial: Callable[[float, Sequence[Units], int], list[bool]], lines: int, trials: int) -> float:
    """At an effect, from 0 to 1, that resampling segments finds half the time, as most is lost there."""
    segments, default = resampling_units(lines, None, "segment"), resampling_units(lines, None)
    low, high = 0.0, 1.0
    for _ in range(6):
        effect = (low + high) / 2
        power = fmean(trial(effect, [segments], seed)[0] for seed in range(12))
        low, high = (effect, high) if power < 0.55 else (low, effect)
    verdicts = np.array([trial((low + high) / 2, [segments, default], seed) for seed in range(trials)])
    return float(verdicts[:, 0].mean() - verdicts[:, 1].mean())


def power_lost(judged: JudgedSet, method: Method, trials: int) -> float:
    """One metric has chrF's scores on more lines than the other. On the rest, each has shuffled ones."""

    def trial(effect: float, choices: Sequence[Units], seed: int) -> list[bool]:
        random = np.random.default_rng(seed)
        lines = random.permutation(len(judged.documents))
        real, gold = judged.chrf[:, lines], judged.gold_of(lines)
        shuffled = random.permutation(real.ravel()).reshape(real.shape)
        wins = random.random(len(lines)) < (1 + effect) / 2
        metrics = np.where(wins, real, shuffled), np.where(wins, shuffled, real)
        return [
            permutation_test(gold, *metrics, method, units=units, draws=DRAWS, seed=seed) <= 0.05
            for units in choices
        ]

    return _power_lost(trial, len(judged.documents), trials)


def _lost_points(work: str, lost: float) -> Figure:
    ours = "independent lines, no labels"
    return Figure(work, ours, "--resample segment", 100 * lost, " points", 6, lower_is_better=True)


def segment_level() -> Iterator[Figure]:
    for (name, judged, method), setting in product(_cases(), SETTINGS):
        work = f"meta, {name}"
        rate = false_positives(judged, method, setting, TRIALS)
        yield setting.false_positives(f"{work}: an equal metric called better", rate)
        yield setting.coverage(f"{work}: intervals cover", coverage(judged, method, setting, TRIALS))
    lost = fmean(power_lost(judged, method, TRIALS // 3) for _, judged, method in _cases())
    yield _lost_points("meta, mean of these statistics: power lost", lost)


@cache
def system_scores() -> Array:
    """People's, chrF's and BLEU's scores of all WMT20 systems, each standardised within its language pair."""
    folder = WMT / "wmt20-metrics"
    files = [folder / f"final-metric-scores/baselines/{name}.sys.score.gz" for name in ("chrF", "BLEU")]
    human = sorted(folder.glob("DA/*sys*"))
    rows = textgauge.correlate(files, human=human, preset="wmt20")
    pairs = []
    for chrf, bleu in zip(rows[::2], rows[1::2], strict=True):
        table = np.array([*compared_points(chrf), compared_points(bleu)[1]])
        table = table[:, ~np.isnan(table).any(axis=0)]
        pairs.append((table - table.mean(axis=1, keepdims=True)) / table.std(axis=1, keepdims=True))
    return np.hstack(pairs)[..., np.newaxis]


def system_level(systems: int = 12, trials: int = 2 * TRIALS) -> Iterator[Figure]:
    """Here systems are what is independent, so each trial draws some."""
    population, units, ours = system_scores(), resampling_units(1, None), f"{systems} systems"
    for method in map(Method, ("pearson", "spearman", "kendall", "accuracy")):
        random, truth = np.random.default_rng(0), correlate(population[0], population[1], method).value
        called, covered = [], []
        for seed in range(trials):
            human, chrf, bleu = population[:, random.choice(population.shape[1], systems, replace=False)]
            low, high = interval(human, chrf, method, units=units, resamples=RESAMPLES, seed=seed)
            covered.append(low <= truth <= high)
            swapped = random.random(human.shape) < 0.5
            first, second = np.where(swapped, bleu, chrf), np.where(swapped, chrf, bleu)
            if method.statistic == "pearson":
                r = np.corrcoef(np.hstack([human, first, second]).T)
                called.append(williams(r[0, 1], r[0, 2], r[1, 2], systems) <= 0.05)
            else:
                called.append(permutation_test(human, first, second, method, draws=DRAWS, seed=seed) <= 0.05)
        work = f"meta, {method.statistic} of systems"
        # Williams's test is the field's, and assumes normal scores. A dozen ranks have too few values for 5%.
        rate, must = 100 * fmean(called), None if method.statistic == "pearson" else 7
        yield Figure(
            f"{work}: an equal metric called better", ours, "5% expected", rate, "%", must, None, True
        )
        yield Figure(f"{work}: intervals cover", ours, "95% expected", 100 * fmean(covered), "%", 92)


def _rank_ranges(
    by_line: Sequence[Sequence[Ranking]], units: Units, method: ranking.RankingMethod, seed: int
) -> tuple[Indices, Indices, Array]:
    """As `wmt rank`, but without playing TrueSkill's matches, which only the printed scores need."""
    rankings = [
        judgment._replace(key=textgauge.Key(segment=str(line)))
        for line, of_line in enumerate(by_line)
        for judgment in of_line
    ]
    whole = count_comparisons(rankings)
    (scores,) = ranking.noiseless_scores(whole.wins[None], whole.ties[None], method, whole)
    segment_units = ranking.SegmentUnits(list(map(str, range(len(by_line)))), units)
    samples = ranking.resampled_scores(
        rankings,
        segment_units,
        whole,
        method=method,
        runs=RESAMPLES,
        random=np.random.default_rng(seed),
    )
    return *ranking.rank_ranges(samples), scores


@cache
def two_systems() -> tuple[list[list[list[Ranking]]], Indices]:
    """For each line on which two systems met, its rankings with the first as a and as b; and documents."""
    judged, names = ranked_set(), ("online-B", "uedin-syntax")
    lines, documents = [], []
    for rankings, document in zip(judged.rankings, judged.documents, strict=True):
        ranks = [
            [
                rank
                for name in names
                for rank, group in judgment.entries
                if any(name in system for system in group)
            ]
            for judgment in rankings
        ]
        if met := [pair for pair in ranks if len(pair) == 2]:
            orders = ((("a",), ("b",)), (("b",), ("a",)))
            key = textgauge.Key()
            lines.append([[Ranking(key, tuple(zip(p, order, strict=True))) for p in met] for order in orders])
            documents.append(document)
    return lines, np.unique(documents, return_inverse=True)[1]


def _told_apart(
    by_line: Sequence[Sequence[Ranking]], units: Units, method: ranking.RankingMethod, seed: int
) -> bool:
    best, worst, _ = _rank_ranges(by_line, units, method, seed)
    return bool((best == worst).all())


def wmt_rank(method: ranking.RankingMethod) -> Iterator[Figure]:
    (lines, documents), judged, work = two_systems(), ranked_set(), f"wmt rank, {method}"
    true_scores = _rank_ranges(judged.rankings, resampling_units(len(judged.documents), None), method, 0)[2]
    true_ranks = 1 + np.argsort(np.argsort(-true_scores))
    for setting in SETTINGS:
        random, units, apart, covered = np.random.default_rng(0), setting.units(documents), [], []
        for seed in range(2 * TRIALS):
            coins = setting.coins(documents, random) < 0.5
            apart.append(_told_apart([*map(list.__getitem__, lines, coins.tolist())], units, method, seed))
        yield setting.false_positives(f"{work}: equal systems in two clusters", fmean(apart))
        for seed in range(TRIALS // 40):  # each with ten ranges
            drawn, labels = setting.drawn(judged.documents, random)
            best, worst, _ = _rank_ranges(
                [judged.rankings[index] for index in drawn], setting.units(labels), method, seed
            )
            covered += list((best <= true_ranks) & (true_ranks <= worst))
        yield setting.coverage(f"{work}: rank ranges cover", fmean(covered))

    first_wins = [
        sum(np.sign(judgment.entries[1][0] - judgment.entries[0][0]) for judgment in of_line[0]) > 0
        for of_line in lines
    ]

    def trial(effect: float, choices: Sequence[Units], seed: int) -> list[bool]:
        random = np.random.default_rng(seed)
        order, a_wins = random.permutation(len(lines)), random.random(len(lines)) < (1 + effect) / 2
        dealt = [lines[index][int(first_wins[index] != a_wins[index])] for index in order]
        return [_told_apart(dealt, units, method, seed) for units in choices]

    yield _lost_points(f"{work}: power lost", _power_lost(trial, len(lines), TRIALS))


def level() -> Iterator[Figure]:
    warnings.simplefilter("ignore", textgauge.InputWarning)
    yield from segment_level()
    yield from system_level()
    yield from wmt_rank("trueskill")
    yield from wmt_rank("expected-wins")
