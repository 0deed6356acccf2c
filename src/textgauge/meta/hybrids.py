"""The scores of hybrid systems, from statistics and judgments alone."""

from collections.abc import Callable, Sequence

import numpy as np

from textgauge.core.errors import InputError, listing
from textgauge.core.metric import Array, Metric
from textgauge.meta.human import HumanTable, grid
from textgauge.meta.join import Joined, Remark
from textgauge.meta.names import folded
from textgauge.meta.places import natural_order
from textgauge.stats.hybrids import draw_hybrids, hybrid_sums, mean_rows

# Each system's row for each segment, and the score of sums of such rows.
_Summable = tuple[Sequence[Array], Callable[[Array], Array]]

_MEAN = Metric().score_sums


def human_rows(human: HumanTable, systems: Sequence[str], segments: Sequence[str]) -> list[Array]:
    """Rows that sum to the mean over those of a hybrid's outputs that were judged."""
    if not human.segments:
        raise InputError(
            "hybrids need judgments of segments, and these are of whole systems. Give other judgments."
        )
    row = {system: at for at, system in enumerate(human.systems)}
    column = {segment: at for at, segment in enumerate(human.segments)}
    padded = np.pad(human.cells, ((0, 0), (0, 1)), constant_values=np.nan)
    return mean_rows(
        padded[np.ix_([row[system] for system in systems], [column.get(id, -1) for id in segments])]
    )


def hybrid_scores(
    human: HumanTable,
    metrics: Sequence[Joined],
    systems: Sequence[str],
    *,
    count: int,
    seed: int,
    remark: Remark,
) -> list[Array]:
    """The human scores of `count` hybrids, and then each metric's, drawn from the systems that all have."""
    # In an order that does not depend on spelling, so that `wmt hybrids` draws the same ones.
    some = sum(any(m.segment_scores(name) for m in metrics) for name in systems)
    systems = sorted((name for name in systems if all(m.segment_scores(name) for m in metrics)), key=folded)
    if len(systems) < 2:
        raise InputError(
            "hybrids need two judged systems with segment statistics for every metric. "
            "Save those with --statistics FILE when scoring, and give that file."
        )
    if len(systems) < some:
        remark("", f"the hybrids come from the systems that every metric has: {listing(systems, most=8)}.")
    scored = {id for joined in metrics for system in systems for id in joined.segment_scores(system)}
    segments = sorted(scored, key=natural_order)
    summables = [
        (human_rows(human, systems, segments), _MEAN),
        *(_summable(m, systems, segments, remark) for m in metrics),
    ]
    parts = [
        [score(hybrid_sums(choices, rows)) for rows, score in summables]
        for choices in draw_hybrids(count, systems=len(systems), segments=len(segments), seed=seed)
    ]
    return [np.concatenate(own) for own in zip(*parts, strict=True)]


def _summable(joined: Joined, systems: Sequence[str], segments: Sequence[str], remark: Remark) -> _Summable:
    table = joined.table
    results = [table.statistics.get(joined.matches.scored_name[system]) for system in systems]
    if not all(results):
        remark(
            table.variant.metric,
            "there are no statistics, so a hybrid's score is the mean of its segment scores. That is not the "
            "corpus score of BLEU, chrF or TER; for those, save statistics with --statistics FILE.",
        )
        scores = {system: joined.segment_scores(system) for system in systems}
        return mean_rows(grid(lambda key: scores[key[0]].get(key[1]), systems, segments)), _MEAN
    rows = []
    for result in filter(None, results):
        position = {joined.segment_names.get(id, id): at for at, (id, _) in enumerate(result.by_segment())}
        padded = np.pad(np.asarray(result.statistics), ((0, 1), (0, 0)))
        rows.append(padded[[position.get(id, -1) for id in segments]])
        metric = result.statistics.metric
    return rows, lambda sums: table.sign * metric.score_sums(sums)
