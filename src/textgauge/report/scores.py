"""The report of `textgauge score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from textgauge.core.metric import usual_decimals
from textgauge.core.results import Result, Results
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table

ARROWS = {True: " ↑", False: " ↓", None: ""}


def score_report(
    results: Mapping[str, Results], *, segments: bool = False, decimals: int | None = None
) -> Report:
    """By default, each metric has the decimals that suit its scale."""
    if not segments:
        results = {
            system: Results(list(map(_without_segments, own.values()))) for system, own in results.items()
        }
    flat = [result for own in results.values() for result in own.values()]
    return Report(
        records=lambda: (score_record(result, segments=segments) for result in flat),
        tables=partial(_tables, results, decimals),
        flat_rows=partial(_flat_rows, flat),
    )


def _without_segments(result: Result) -> Result:
    return replace(result, statistics=replace(result.statistics, rows=None))


def score_record(result: Result, *, segments: bool) -> Record:
    record: dict[str, Cell | Sequence[Cell]] = {
        "system": result.key.system,
        "test_set": result.key.test_set,
        "language_pair": result.key.language_pair,
        "metric": result.metric,
        "score": result.score,
        "signature": result.signature,
        "higher_is_better": result.higher_is_better,
    }
    record |= {key: value for key, value in result.details.items() if key not in record}
    if segments and result.segments is not None:
        record["segments"] = result.segments
        if result.segment_ids is not None:
            record["segment_ids"] = result.segment_ids
    return record


def _flat_rows(results: Sequence[Result]) -> Iterator[Sequence[Cell]]:
    """A row for each corpus score and, if they were kept, for each segment score."""
    first = results[0]
    segment = (
        [] if first.segments is None else ["segment"] if first.segment_ids is None else ["segment", "line"]
    )
    yield [
        "system",
        "test_set",
        "language_pair",
        "metric",
        *segment,
        "score",
        "higher_is_better",
        "signature",
    ]
    for result in results:
        place = [result.key.system, result.key.test_set, result.key.language_pair, result.metric]
        yield [*place, *[None] * len(segment), result.score, result.higher_is_better, result.signature]
        for line, (segment_id, score) in enumerate(result.by_segment(), 1):
            yield [*place, *(segment_id, line)[: len(segment)], score, result.higher_is_better, None]


def _headings(results: Mapping[str, Results], decimals: int | None) -> tuple[list[str], list[int]]:
    first = next(iter(results.values())).values()
    names = [result.metric + ARROWS[result.higher_is_better] for result in first]
    return names, [
        usual_decimals(result.statistics.metric) if decimals is None else decimals for result in first
    ]


def segment_tables(results: Mapping[str, Results], decimals: int | None) -> Iterator[Table]:
    """One, or none if segments were not kept."""
    names, places = _headings(results, decimals)
    segment_rows: list[Sequence[Cell]] = [
        [system, scores[0][0], *(score for _, score in scores)]
        for system, own in results.items()
        for scores in zip(*(result.by_segment() for result in own.values()), strict=True)
    ]
    if segment_rows:
        yield Table(["system", "segment", *names], segment_rows, decimals=[0, 0, *places])


def _tables(results: Mapping[str, Results], decimals: int | None) -> Iterator[Table]:
    yield from segment_tables(results, decimals)
    first = next(iter(results.values()))
    names, places = _headings(results, decimals)
    notes = [result.signature for result in first.values()]
    if len(results) == 1:
        notes = [*filter(None, map(_details, first.values())), "", *notes]
    rows: list[Sequence[Cell]] = [
        [system, *(r.score for r in own.values())] for system, own in results.items()
    ]
    yield Table(["system", *names], rows, notes if notes[0] else notes[1:], [0, *places])


def _details(result: Result) -> str:
    shown = (
        f"{key} {value if isinstance(value, int) else round(value, 3)}"
        for key, value in result.details.items()
    )
    return f"{result.metric}: {', '.join(shown)}" if result.details else ""
