"""Which of the judgments and the scores in the files were asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median, mode

from textgauge.core.errors import InputError, Warn, choices, listing
from textgauge.core.judgments import Judgments
from textgauge.meta.human import HumanTable, all_dimensions, human_tables, main_dimensions
from textgauge.meta.metric_tables import MetricTable
from textgauge.meta.places import Place, place_of
from textgauge.meta.presets import Preset


def select_judgments(
    judgments: Judgments, dimensions: Sequence[str], wanted: Place, lower_is_better: Sequence[str], warn: Warn
) -> list[HumanTable]:
    tables = human_tables(judgments, dimensions or main_dimensions(judgments), lower_is_better)
    if not dimensions and "raw" in all_dimensions(judgments):
        raw = {table.place: table.by_segment for table in human_tables(judgments, ["raw"])}
        tables = [replace(t, raw=raw.get(t.place, {})) if t.dimension == "z" else t for t in tables]
    for table in tables:
        if table.dimension.lower() == "mqm" and table.place.fits(wanted) and _look_like_penalties(table):
            raise InputError(
                f"the {table.dimension} scores look like penalties, as they are small and none is negative. "
                "If so, add --lower-is-better for them. If higher is better, call the dimension quality."
            )
        if not dimensions and table.place.fits(wanted):
            _refuse_mixed_campaigns(table, judgments)
    fitting = [
        replace(table, place=table.place.completed(wanted)) for table in tables if table.place.fits(wanted)
    ]
    if not fitting:
        raise InputError(
            f"there are no judgments for {wanted}. There are some for: {places(tables)}."
            if tables
            else "there are no judgments."
        )
    return fitting


def _refuse_mixed_campaigns(table: HumanTable, judgments: Judgments) -> None:
    """A system that milder judges scored would seem better."""
    by_system = [
        frozenset(campaigns)
        for (key, dimension), campaigns in judgments.campaigns.items()
        if dimension == table.dimension and place_of(*key[:3]) == table.place
    ]
    if len(set(by_system)) > 1:
        names = sorted(name or "(none)" for name in frozenset().union(*by_system))
        raise InputError(
            f"the systems of {str(table.place) or 'this test set'} were judged in different campaigns "
            f"({listing(names)}), whose judges may be milder or stricter. Give one campaign's file, from "
            f"`textgauge campaign export`. To pool them as they stand, add --dimension {table.dimension}."
        )


def _look_like_penalties(table: HumanTable) -> bool:
    """Qualities are published as negated penalties, or from 0 to 1, or up to 100. 25 is the worst penalty."""
    values = [*table.by_system.values(), *table.by_segment.values()]
    return min(values) >= 0 < max(values) and median(values) <= 25 and (max(values) > 1 or mode(values) == 0)


def without_mere_pairs(
    humans: Sequence[HumanTable], tables: Sequence[MetricTable], warn: Warn
) -> list[HumanTable]:
    """Such judgments have made-up keys, which must not be taken for a system's line numbers."""
    made_up = {system for human in humans for system, _ in human.text_pairs}
    if any(made_up.intersection(table.systems) for table in tables):
        return list(humans)
    kept, lost = [], 0
    for table in humans:
        cells = {cell: value for cell, value in table.by_segment.items() if cell not in table.text_pairs}
        lost += len(table.by_segment) - len(cells)
        if cells or table.by_system or table.rankings:
            kept.append(replace(table, by_segment=cells) if table.text_pairs else table)
    advice = "To correlate those, let meta score their texts: -m METRIC, in place of a file of scores."
    if not kept:
        raise InputError(f"all judgments are of pairs of texts, which have no system or segment. {advice}")
    if lost:
        warn(f"left out {lost:,} judgments of pairs of texts, which have no system or segment. {advice}")
    return kept


def places(tables: Iterable[HumanTable | MetricTable]) -> str:
    return listing(
        list(dict.fromkeys(str(table.place) or "(no test set or pair)" for table in tables)), most=8
    )


def select_scores(
    tables: list[MetricTable],
    wanted: Place,
    reference_set: str | None,
    track: str | None,
    preset: Preset,
    note: Warn,
) -> list[MetricTable]:
    if not (fitting := [table for table in tables if table.place.fits(wanted)]):
        raise InputError(f"there are no scores for {wanted}. There are some for: {places(tables)}.")
    # WMT's test suites are scored along with the news, by systems of the same names, but nobody judges them.
    news = [table for table in fitting if not (table.place.test_set or "").startswith("testsuite")]
    if 0 < len(news) < len(fitting):
        fitting = news
        note("the scores of test suites are left out. For those, use --test-set.")
    for option, name in (("reference_set", reference_set), ("track", track)):
        names = {getattr(table.variant, option) for table in fitting} - {None}
        if name is not None and name not in names and (names or option != "track"):
            raise InputError(
                f"no scores have the {option.replace('_', ' ')} '{name}'. "
                f"{choices(name, sorted(names) or ['none'])}"
            )
    fitting = [table for table in fitting if track is None or table.variant.track in (None, track)]
    if reference_set is not None:  # mt-metrics-eval files the metrics that use no reference under `src`.
        return [table for table in fitting if table.variant.reference_set in (None, "src", reference_set)]

    def standard(table: MetricTable) -> str:
        """WMT20 calls the standard references after the test set."""
        by_pair = preset.reference_by_pair.get(table.place.language_pair or "")
        return by_pair or preset.reference or table.place.test_set or ""

    with_standard = {table.place for table in fitting if table.variant.reference_set == standard(table)}
    others = [
        t
        for t in fitting
        if t.place in with_standard and t.variant.reference_set not in (None, "src", standard(t))
    ]
    if others:
        names_left = sorted({str(table.variant.reference_set) for table in others})
        note(f"only the standard references are used. For {listing(names_left)}, use --reference-set.")
    return [table for table in fitting if table not in others]
