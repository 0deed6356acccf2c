"""Runs a study for each table of judgments, and accounts for everything that took no part."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from textgauge.core.errors import InputError, Warn, listing
from textgauge.meta.contest import Effort
from textgauge.meta.human import HumanTable
from textgauge.meta.join import Joined, join
from textgauge.meta.metric_tables import MetricTable
from textgauge.meta.names import folded
from textgauge.meta.places import Place
from textgauge.meta.question import Question, fits_pattern
from textgauge.meta.results import Correlation
from textgauge.meta.selection import places
from textgauge.meta.study import Study


def all_correlations(
    humans: Sequence[HumanTable],
    tables: Sequence[MetricTable],
    question: Question,
    effort: Effort,
    warn: Warn,
    note: Warn | None = None,
) -> list[Correlation]:
    """`note` is told, in place of `warn`, what is left out as a matter of course."""
    note = note or warn
    remarks: dict[tuple[Warn, str, str], dict[str, None]] = defaultdict(dict)

    def remark(tell: Warn, place: Place, metric: str, text: str) -> None:
        remarks[tell, str(place), text][metric] = None

    joined = [(human, join(human, tables, question.aliases)) for human in humans]
    _require_one_place_each(joined)
    rows = []
    for human, metrics in joined:
        if metrics:
            doubts, notes = (partial(remark, tell, human.place) for tell in (warn, note))
            rows += Study(human, metrics, question, effort, doubts, notes).correlations()
    if not rows:
        judged = sorted({name for human in humans for name in human.systems})
        scored = sorted({name for table in tables for name in table.systems})
        tracks = sorted({table.variant.track for table in tables if table.variant.track})
        raise InputError(
            f"no score matches a judgment. Judged: {places(humans)}, with the systems "
            f"{listing(judged, most=3)}. Scored: "
            f"{places(tables)}{f' for the tracks {listing(tracks)}' if tracks else ''}, with "
            f"{listing(scored, most=3)}. If only the names differ, use --alias SCORED=JUDGED."
        )
    if unscored := [human for human, metrics in joined if not metrics]:
        note(f"left out, as judged but not scored: {places(unscored)}.")
    used = {own.table.variant.metric for _, metrics in joined for own in metrics}
    if unused := list(dict.fromkeys(t.variant.metric for t in tables if t.variant.metric not in used)):
        # A metric of other language pairs is routine. One of these pairs has other names for the systems.
        here = any(t.variant.metric in unused and t.place.fits(h.place) for t in tables for h in humans)
        tell = warn if here else note
        tell(f"left out, as none of their scores matches a judgment: {listing(unused, most=8)}.")
    judged_places = {own.table.place for _, metrics in joined for own in metrics}
    if unjudged := [t for t in tables if t.variant.metric in used and t.place not in judged_places]:
        note(f"left out, as scored but not judged: {places(unjudged)}.")
    for (tell, place, text), about in remarks.items():
        subject = ", ".join(filter(None, [place, listing(list(about), most=3)]))
        tell(f"{subject}: {text}" if subject else text)
    _account_for_options(humans, tables, question, warn)
    if effort.test == "williams" and any(row.test is None and row.value is not None for row in rows):
        warn(
            "the Williams test is for ungrouped Pearson correlations only. For the others, use --test "
            "permutation."
        )
    return rows + (_pooled_accuracy(rows, warn) if question.preset.pools_accuracy else [])


def _account_for_options(
    humans: Sequence[HumanTable], tables: Sequence[MetricTable], question: Question, warn: Warn
) -> None:
    """A mistyped name would leave a system in, or unmatched, without a word."""
    if not (question.exclude or question.aliases):
        return
    names = {name for table in humans for name in table.systems} | {
        name for table in tables for name in table.systems
    }
    for pattern in question.exclude:
        if not any(fits_pattern(name, pattern) for name in names):
            warn(f"--exclude {pattern} fits no system.")
    for name in {*question.aliases, *question.aliases.values()}:
        if folded(name) not in map(folded, names):
            warn(f"--alias names {name}, and there is no such system.")


def _require_one_place_each(joined: Sequence[tuple[HumanTable, Sequence[Joined]]]) -> None:
    """Scores that name no language pair must not be read as those of several."""
    seen: dict[MetricTable, dict[Place, HumanTable]] = defaultdict(dict)
    for human, metrics in joined:
        for own in metrics:
            fitted = seen[own.table]
            fitted[human.place] = human
            if not all(place.fits(human.place) for place in fitted):
                raise InputError(
                    f"the {own.table.variant.metric} scores could belong to several sets of judgments: "
                    f"{places(fitted.values())}. Pick one with -l or --test-set."
                )


def _pooled_accuracy(rows: Sequence[Correlation], warn: Warn) -> list[Correlation]:
    """The share of right pairs of systems over all language pairs, for the metrics that have them all."""
    accuracies = [r for r in rows if (r.statistic, r.level) == ("accuracy", "system") and r.value is not None]
    pairs = sorted({str(row.language_pair) for row in accuracies})
    by_metric: dict[tuple[str, str], list[Correlation]] = defaultdict(list)
    for row in accuracies:
        by_metric[row.metric, row.dimension].append(row)
    if len(pairs) > 1 and (
        uneven := [name for (name, _), own in by_metric.items() if len(own) != len(pairs)]
    ):
        warn(f"not pooled, as they do not have one accuracy for each language pair: {listing(uneven)}.")
    return [
        Correlation(
            metric=own[0].metric,
            label=label,
            test_set=own[0].test_set,
            language_pair=",".join(pairs),
            dimension=dimension,
            level="system",
            group="none",
            statistic="accuracy",
            value=sum((row.value or 0) * (row.pairs or 0) for row in own)
            / sum(row.pairs or 0 for row in own),
            n=sum(row.n for row in own),
            pairs=sum(row.pairs or 0 for row in own),
        )
        for (label, dimension), own in by_metric.items()
        if len(own) == len(pairs) > 1
    ]
