"""Which of the judgments and the scores in the files were asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textgauge.meta.human import HumanTable, all_dimensions, human_tables, main_dimensions
from textgauge.meta.metric_tables import MetricTable, Warn
from textgauge.meta.places import Place
from textgauge.meta.question import Question
from textgauge.model.errors import InputError, choices, listing
from textgauge.model.judgments import Judgments
from textgauge.stats.method import TAUS


def select_judgments(
    judgments: Judgments, dimensions: Sequence[str], question: Question, wanted: Place
) -> list[HumanTable]:
    """WMT's threshold is in points of the raw scale; everything else is on standardised scores."""
    tables = human_tables(judgments, dimensions or main_dimensions(judgments))
    threshold = question.preset.threshold if question.threshold is None else question.threshold
    all_taus = all(name in TAUS for name in question.statistics)
    by_segment = question.level != "system" and question.hybrids is None
    if not dimensions and threshold and all_taus and by_segment and "raw" in all_dimensions(judgments):
        raw = {table.place: table for table in human_tables(judgments, ["raw"]) if table.by_segment}
        on_z = [table for table in tables if table.dimension == "z" and table.place in raw]
        tables = [table for table in tables if table not in on_z]
        tables += [
            replace(table, by_segment={}) for table in on_z if table.by_system and question.level is None
        ]
        tables += [replace(raw[table.place], by_system={}) for table in on_z]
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


def places(tables: Iterable[HumanTable | MetricTable]) -> str:
    return listing(
        list(dict.fromkeys(str(table.place) or "(no test set or pair)" for table in tables)), most=8
    )


def select_scores(
    tables: list[MetricTable], wanted: Place, reference_set: str | None, track: str | None, warn: Warn | None
) -> list[MetricTable]:
    if not (fitting := [table for table in tables if table.place.fits(wanted)]):
        raise InputError(f"there are no scores for {wanted}. There are some for: {places(tables)}.")
    # WMT's test suites are scored along with the news, by systems of the same names, but nobody judges them.
    news = [table for table in fitting if not (table.place.test_set or "").startswith("testsuite")]
    if 0 < len(news) < len(fitting):
        fitting = news
        if warn:
            warn("the scores of test suites are left out. For those, use --test-set.")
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
    # WMT20 calls the standard references after the test set.
    standard = {
        table.place for table in fitting if table.variant.reference_set == (table.place.test_set or "")
    }
    others = [
        t for t in fitting if t.place in standard and t.variant.reference_set not in (None, t.place.test_set)
    ]
    if others and warn:
        names_left = sorted({str(table.variant.reference_set) for table in others})
        warn(f"only the standard references are used. For {listing(names_left)}, use --reference-set.")
    return [table for table in fitting if table not in others]
