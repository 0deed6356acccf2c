"""The paper's tables, from the scores in processed files. No metric is run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from textgauge.bench import paper
from textgauge.bench.agreement import agreements, check_statistics
from textgauge.bench.scored import MetricFacts, ScoredSet, processed_files, read_scored
from textgauge.core.arguments import File, names_of
from textgauge.core.errors import InputError, emit, listing

Kind = Literal["correctness", "other", "further"]
Block = Literal["all", "first", "none"]  # the references that a row's metric is given
BLOCKS: tuple[Block, ...] = ("all", "first", "none")

_OUR_NUBIA = {"nubia_score": "Nubia", "nubia_irrelevancy": "Nubia irrelevancy"}


@dataclass(frozen=True)
class Column:
    dataset: str  # or a family of them, whose values are averaged
    dimension: str
    short_name: str
    task: str
    members: tuple[str, ...]
    by_pairs: bool  # with the shared task's formula in place of the table's statistic

    def statistic(self, asked: str, block: Block) -> str:
        return _statistic(asked, block, self.by_pairs)


@dataclass(frozen=True)
class Row:
    references: Block
    metric: str
    is_negated: bool  # because lower is better
    values: tuple[float | None, ...]  # for each column, from -1 to 1
    average: float | None  # in the table of correctness


@dataclass(frozen=True)
class BenchTable:
    kind: Kind
    statistic: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class BenchTables:
    tables: tuple[BenchTable, ...]
    original: bool
    warnings: tuple[str, ...]


class _Place(NamedTuple):
    dimension: str
    statistic: str
    block: Block
    key: str


@dataclass
class _Results:
    """What is kept of a set, or of a family's sets, once its scores are dropped."""

    short_name: str
    task: str
    members: list[str] = field(default_factory=list)
    dimensions: dict[str, None] = field(default_factory=dict)
    values: dict[_Place, list[float]] = field(default_factory=dict)
    by_pairs: bool = False


def bench_tables(
    folder: File,
    *,
    statistics: str | Iterable[str] = ("pearson", "kendall"),
    original: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> BenchTables:
    """What `bench tables` does. `progress` is called with the files done, and their number."""
    asked = list(dict.fromkeys(name.lower() for name in names_of(statistics)))
    check_statistics(asked)
    warnings: list[str] = []
    results: dict[str, _Results] = {}
    facts: dict[str, MetricFacts] = {}
    files = processed_files(Path(folder))
    for done, path in enumerate(files, 1):
        scored = read_scored(path, warnings.append)
        name = scored.family or scored.name
        if name in paper.SETS and not scored.is_theirs and not scored.task:
            name += " (own)"  # A user's file that only shares its name must not fill the paper's column.
        own = results.setdefault(name, _Results(scored.short_name, scored.task))
        if scored.name in own.members:
            raise InputError(f"{scored.name} is in this folder twice. Keep one file.", file=str(path))
        _add(own, scored, asked, original)
        valued = {place.dimension for place in own.values}
        if empty := [dimension for dimension in scored.human if dimension not in valued]:
            warnings.append(
                f"{scored.name}: no metric has a value for {listing(empty)}: there are too few examples, or "
                "the scores are constant."
            )
        for key, metric in scored.metrics.items():
            if key in _OUR_NUBIA and not scored.is_theirs:
                metric = metric._replace(label=f"{_OUR_NUBIA[key]} (re-implementation)")
            elif key in paper.ROWS:
                metric = metric._replace(label=paper.ROWS[key])
            facts.setdefault(key, metric)
        warnings += _remarks(scored, original)
        if progress:
            progress(done, len(files))
    warnings += _gaps(results, facts)
    tables = [
        _table(kind, statistic, places, results, facts, original)
        for statistic in asked
        for kind, places in _layout(results, original).items()
        if places
    ]
    found = BenchTables(tuple(tables), original, tuple(dict.fromkeys(warnings)))
    emit(found.warnings)
    return found


def _add(results: _Results, scored: ScoredSet, asked: Sequence[str], original: bool) -> None:
    results.members.append(scored.name)
    results.dimensions |= dict.fromkeys(scored.human)
    results.by_pairs = scored.design == "better-worse" and not original
    for key, metric in scored.metrics.items():
        counts = [count for count, own in scored.scores.items() if key in own]
        blocks: dict[Block, int] = {"all": max(scored.scores), "first": 1}
        if not metric.needs_references:
            blocks = {"none": counts[0]}
        elif key.startswith("nubia") and scored.is_theirs and not original and blocks["all"] > 1:
            del blocks["all"]  # It holds the score against the first reference.
        used = {_statistic(name, block, results.by_pairs): None for name in asked for block in blocks}
        for dimension, human in scored.human.items():
            for count in set(blocks.values()).intersection(counts):
                found = agreements(
                    human,
                    scored.scores[count][key],
                    design=scored.design,
                    statistics=list(used),
                    original=original,
                    higher_is_better=False if _is_negated(key, metric, original) else None,
                )
                for block in (block for block, own in blocks.items() if own == count):
                    for row in found:
                        if row.value is not None:
                            place = _Place(dimension, row.statistic, block, key)
                            results.values.setdefault(place, []).append(row.value)


def _statistic(asked: str, block: Block, by_pairs: bool) -> str:
    """Repetition ties in most pairs. If that counted against it, it would look like a strong correlation."""
    return asked if not by_pairs else "tau-wmt14" if block == "none" else "tau-wmt12"


def _is_negated(key: str, metric: MetricFacts, original: bool) -> bool:
    return metric.higher_is_better is False and not (original and key.startswith("repetition_"))


def _remarks(scored: ScoredSet, original: bool) -> Iterator[str]:
    if scored.original and not original:
        yield (
            "some scores here were made with BEAMetrics' faults, so that its repetition measures length. Run "
            "bench run for correct ones, or add --original for the paper's own tables."
        )
    elif original and not scored.original:
        yield "some scores here were made without --original, so the tables are not wholly the paper's."


def _gaps(results: dict[str, _Results], facts: dict[str, MetricFacts]) -> Iterator[str]:
    if not results.keys() & paper.SETS.keys():
        return
    if absent := [name for name in paper.SETS if name not in results]:
        yield f"the paper also has columns for {listing(absent, most=11)}, which were not run."
    if absent := [label for key, label in paper.ROWS.items() if key not in facts]:
        yield f"the paper also has rows for {listing(absent, most=20)}, which were not run."
    if "wmt19" in results and (pairs := len(results["wmt19"].members)) < paper.WMT19_PAIRS:
        yield f"WMT is the mean of {pairs} of the paper's {paper.WMT19_PAIRS} language pairs."


def _layout(results: dict[str, _Results], original: bool) -> dict[Kind, list[tuple[str, str]]]:
    sets = paper.ORIGINAL_SETS if original else paper.SETS
    present = [(name, dimension) for name, own in results.items() for dimension in own.dimensions]
    first = [(name, own.correctness) for name, own in sets.items()]
    second = [(name, dimension) for name, own in sets.items() for dimension in own.others]
    return {
        "correctness": [place for place in first if place in present],
        "other": [place for place in second if place in present],
        "further": [place for place in present if place not in first + second],
    }


def _table(
    kind: Kind,
    statistic: str,
    places: Sequence[tuple[str, str]],
    results: dict[str, _Results],
    facts: dict[str, MetricFacts],
    original: bool,
) -> BenchTable:
    def column(name: str, dimension: str) -> Column:
        own, known = results[name], paper.SETS.get(name)
        short_name, task = known[:2] if known else (name, own.task)
        return Column(name, dimension, short_name, task, tuple(own.members), own.by_pairs)

    def cell(column: Column, block: Block, key: str) -> float | None:
        place = _Place(column.dimension, column.statistic(statistic, block), block, key)
        found = results[column.dataset].values.get(place, [])
        return fmean(found) if len(found) == len(column.members) else None

    columns = tuple(column(*place) for place in places)
    rows = []
    for block in BLOCKS:
        for key in dict.fromkeys([*(key for key in paper.ROWS if key in facts), *facts]):
            values = tuple(cell(column, block, key) for column in columns)
            if known := [value for value in values if value is not None]:
                if original:
                    average = sum(known) / len(values)
                else:  # Without a direction, strong correlations of either sign would cancel out.
                    average = fmean(map(abs, known) if facts[key].higher_is_better is None else known)
                negated = _is_negated(key, facts[key], original)
                rows.append(
                    Row(block, facts[key].label, negated, values, average if kind == "correctness" else None)
                )
    return BenchTable(kind, statistic, columns, tuple(rows))
