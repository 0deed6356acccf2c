"""Why systems differ: all that the page says beyond their scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textgauge.compare.breakdown import Groups, band_names, by_label, by_length, group_scores
from textgauge.compare.examples import Example, Examples
from textgauge.compare.faults import Fault, Inspector
from textgauge.compare.grid import Grid, most_telling
from textgauge.compare.matching import FREQUENCIES, Lead, ReferenceNgrams
from textgauge.compare.words import Vocabulary
from textgauge.core.corpus import Corpus
from textgauge.core.scores import Result, Results, kept_texts
from textgauge.scoring.part import Column

_MOST_GROUPS = 15
_NGRAMS = 12
_EXAMPLES = 5
_FAULT_EXAMPLES = 3

Step = Callable[[], None]  # called after each pass over a system's texts


class Health(NamedTuple):
    length: float | None  # the output's words, over the references'
    faults: Mapping[Fault, Sequence[str]]  # the ids of the segments
    examples: Sequence[Example]


class Side(NamedTuple):
    """What a system does better than another or, if it is alone, what it does worst."""

    system: str
    other: str | None
    wins: int  # segments
    ngrams: Sequence[Lead]
    examples: Sequence[Example]


@dataclass(kw_only=True)
class Analysis:
    """Without texts, only the breakdowns by label are filled in."""

    metric: str  # the one that picks the segments, and is first in each breakdown
    directed: bool  # whether it tells better from worse
    segments: int
    breakdowns: dict[str, list[Grid]] = field(default_factory=dict)  # by length, domain and document
    vocabulary: Vocabulary | None = None
    length_of: str = "reference"
    frequency: Grid | None = None
    health: dict[str, Health] = field(default_factory=dict)
    duels: list[Sequence[Side]] = field(default_factory=list)


def analyse(
    scored: Mapping[str, Results], baseline: str, decimals: Mapping[str, int], step: Step
) -> Analysis:
    # BLEU says little about one segment, so any other metric with a direction goes before it.
    results = sorted(
        scored[baseline].values(),
        key=lambda each: (each.higher_is_better is None, each.statistics.metric.name == "bleu"),
    )
    lead = results[0]
    sign = -1 if lead.higher_is_better is False else 1
    ranked = sorted(
        scored, key=lambda name: np.nan_to_num(-sign * scored[name][lead.metric].score, nan=np.inf)
    )
    scored = {name: scored[name] for name in (baseline, *ranked)}
    analysis = Analysis(
        metric=lead.metric, directed=lead.higher_is_better is not None, segments=len(lead.statistics)
    )
    groups = {
        kind: by_label(labels)
        for kind, labels in (("domain", lead.domains), ("document", lead.documents))
        if labels
    }
    if (corpus := kept_texts(scored[baseline])) is not None:
        groups["length"] = _read_texts(analysis, scored, corpus, sign, step)
    for kind, own in groups.items():
        if len(own.names) > 1 and lead.statistics.rows is not None:
            analysis.breakdowns[kind] = [
                _grid(scored, each, own, decimals.get(each.metric, 2)) for each in results
            ]
    return analysis


def _grid(scored: Mapping[str, Results], result: Result, groups: Groups, decimals: int) -> Grid:
    scores = np.array([group_scores(own[result.metric], groups) for own in scored.values()])
    sizes = groups.sizes.tolist()
    shown = most_telling(scores, sizes, _MOST_GROUPS)
    return Grid(
        measure=result.metric,
        higher_is_better=result.higher_is_better,
        decimals=decimals,
        systems=list(scored),
        groups=[groups.names[at] for at in shown],
        sizes=[sizes[at] for at in shown],
        scores=scores[:, shown],
        left_out=len(sizes) - len(shown),
    )


def _read_texts(
    analysis: Analysis, scored: Mapping[str, Results], corpus: Corpus, sign: int, step: Step
) -> Groups:
    """Fills in what needs the texts, and gives the segments by length."""
    baseline, *others = scored
    references = _references(corpus)
    metrics = [result.statistics.metric for result in scored[baseline].values()]
    texts = [text for own in references for text in own]
    ngrams: dict[tuple[str, str | None], list[Lead]] = {}
    shares: dict[str, float] = {}
    if texts:
        vocabulary = Vocabulary(metrics, texts)
        words, counts = vocabulary.read(texts), np.array([len(own) for own in references])
        segments = np.repeat(np.arange(len(references)), counts)
        lengths = np.bincount(segments, words.lengths, len(counts)) / np.maximum(counts, 1)
        outputs = {name: corpus.outputs[name] for name in scored}
        analysis.frequency, ngrams, sizes = _match(
            ReferenceNgrams(words, segments), vocabulary, outputs, step
        )
        shares = {name: size / lengths.sum() for name, size in sizes.items() if lengths.any()}
    else:
        analysis.length_of = "source" if corpus.sources else "baseline's output"
        texts = list(corpus.sources or corpus.outputs[baseline])
        vocabulary = Vocabulary(metrics, texts)
        lengths = vocabulary.read(texts).lengths
    analysis.vocabulary, lengths = vocabulary, np.rint(lengths).astype(np.int64)
    inspector = Inspector(references, corpus.sources)
    found = {}
    for name in scored:
        found[name] = inspector.faults(corpus.outputs[name])
        step()
    examples = Examples(
        corpus=corpus,
        references=references,
        scores={name: own[analysis.metric].statistics.segment_scores for name, own in scored.items()},
        lengths=lengths,
        sign=sign,
        faults=found,
    )
    for name, faults in examples.faults.items():
        analysis.health[name] = Health(
            shares.get(name),
            {fault: [corpus.segment_id(index) for index in indices] for fault, indices in faults.items()},
            [example for fault in faults for example in examples.faulty(name, fault, _FAULT_EXAMPLES)],
        )

    def side(name: str, other: str) -> Side:
        wins = int((examples.gains(name, other) > 0).sum())
        return Side(name, other, wins, ngrams.get((name, other), ()), examples.wins(name, other, _EXAMPLES))

    analysis.duels = [(side(name, baseline), side(baseline, name)) for name in others] or [
        [Side(baseline, None, 0, ngrams.get((baseline, None), ()), examples.worst(baseline, 2 * _EXAMPLES))]
    ]
    return by_length(lengths)


def _references(corpus: Corpus) -> list[Sequence[str]]:
    """As they were scored: without those that are absent."""
    if corpus.references is None:
        return [()] * len(corpus)
    return list(Column(corpus.reference_name, corpus.references, corpus, grouped=True).groups)


def _match(
    references: ReferenceNgrams, vocabulary: Vocabulary, outputs: Mapping[str, Sequence[str]], step: Step
) -> tuple[Grid, dict[tuple[str, str | None], list[Lead]], dict[str, int]]:
    """Word F-measures, the n-grams where one system leads another, and each output's number of words.

    The systems take turns, so that only the baseline's counts stay in memory.
    """
    spellings, baseline = vocabulary.spellings(), next(iter(outputs))
    leads: dict[tuple[str, str | None], list[Lead]] = {}
    f_measures, sizes = [], {}
    for name, texts in outputs.items():
        words = vocabulary.read(texts)
        matches = references.match(words)
        f_measures.append(matches.f_measures)
        sizes[name] = len(words.numbers)
        if name == baseline:
            base = matches.ngrams
        else:
            leads[name, baseline] = references.leads(matches.ngrams, base, spellings, _NGRAMS)
            leads[baseline, name] = references.leads(base, matches.ngrams, spellings, _NGRAMS)
        step()
    if len(outputs) == 1:
        leads[baseline, None] = references.leads(references.possible - base, base, spellings, _NGRAMS)
    bands = np.flatnonzero(references.band_sizes)
    grid = Grid(
        measure="word F-measure",
        higher_is_better=True,
        decimals=1,
        systems=list(outputs),
        groups=[band_names(FREQUENCIES)[band] for band in bands],
        sizes=[int(references.band_sizes[band]) for band in bands],
        scores=np.array(f_measures)[:, bands],
    )
    return grid, leads, sizes
