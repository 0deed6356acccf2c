"""The report of `textgauge compare`, and of `score` with --ci or --by."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from textgauge.compare.results import Comparison, Standing, scored_results, verdict
from textgauge.core.results import by_pair
from textgauge.report.report import Record, Report
from textgauge.report.scores import ARROWS, score_record, segment_tables
from textgauge.report.table import Cell, Table

_ALWAYS = "system test_set language_pair metric score signature higher_is_better n".split()
_TESTED = "baseline difference p_value p_adjusted significant cluster".split()
_P_DECIMALS = 4
_Key = TypeVar("_Key", bound=Hashable)


def comparison_report(
    comparison: Comparison, *, ci: bool = True, segments: bool = False, decimals: int | None = None
) -> Report:
    """Return a comparison's rows and tables. With `segments`, the segment scores are added."""
    keys = [*_ALWAYS, *(["scope", "group"] if comparison.by else []), *(["low", "high"] if ci else [])]
    keys += _TESTED if comparison.test else []
    keys += ["resample"] if ci or comparison.test else []

    scored = by_pair(scored_results(comparison))

    def record(row: Standing) -> Record:
        fields = {key: getattr(row, key) for key in keys}
        if row.scope != "all" or not scored:
            return fields
        rest = score_record(scored[row.language_pair][row.system][row.metric], segments=segments)
        return fields | {key: value for key, value in rest.items() if key not in fields}

    def flat_rows() -> Iterator[Sequence[Cell]]:
        yield [*keys, *["segment", "line"] * segments]
        for row in comparison:
            yield [*(getattr(row, key) for key in keys), *[None, None] * segments]
            if segments and row.scope == "all":
                shared = {key: getattr(row, key) for key in [*_ALWAYS[:4], "higher_is_better", "scope"]}
                for line, (segment, score) in enumerate(
                    scored[row.language_pair][row.system][row.metric].by_segment(), 1
                ):
                    yield [*map((shared | {"score": score}).get, keys), segment, line]

    def tables() -> Iterator[Table]:
        decimals_by_metric = (
            comparison.decimals if decimals is None else dict.fromkeys(comparison.decimals, decimals)
        )
        if segments:
            yield from segment_tables(scored_results(comparison), decimals)
        *others, last = (
            _tests(comparison, decimals_by_metric)
            if comparison.test
            else [_estimates(comparison, decimals_by_metric, ci)]
        )
        notes = [comparison.method, *dict.fromkeys(row.signature for row in comparison)]
        yield from others
        yield replace(last, notes=list(filter(None, notes)))

    return Report(records=lambda: map(record, comparison), tables=tables, flat_rows=flat_rows)


def _grouped(rows: Iterable[Standing], key: Callable[[Standing], _Key]) -> dict[_Key, list[Standing]]:
    groups: dict[_Key, list[Standing]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _group_name(row: Standing) -> str:
    return {"all": "(all)", "macro": "(macro-average)"}.get(row.scope) or row.group or "(none)"


def _estimates(comparison: Comparison, decimals_by_metric: Mapping[str, int], ci: bool) -> Table:
    """Return a table with a row for each system and group, with the metrics side by side."""
    lines = _grouped(comparison, lambda row: (row.scope, row.group, row.system)).values()
    first = next(iter(lines))
    ends = ["low", "high"] * ci
    labels = [comparison.by, "n"] if comparison.by else []
    header = [name for row in first for name in (row.metric + ARROWS[row.higher_is_better], *ends)]
    rows: list[Sequence[Cell]] = [
        [
            line[0].system,
            *(_group_name(line[0]), line[0].n)[: len(labels)],
            *(getattr(row, key) for row in line for key in ("score", *ends)),
        ]
        for line in lines
    ]
    decimals = [0] * (1 + len(labels)) + [
        decimals_by_metric[row.metric] for row in first for _ in ("score", *ends)
    ]
    return Table(["system", *labels, *header], rows, decimals=decimals)


def _tests(comparison: Comparison, decimals_by_metric: Mapping[str, int]) -> Iterator[Table]:
    """Yield each metric's systems against the baseline; with all pairs, ranked, and then every p-value."""
    tasks = _grouped(comparison, lambda row: (row.test_set, row.language_pair, row.metric))
    for (*test_set_key, metric), rows in tasks.items():
        shown = [row for row in rows if row.baseline == rows[0].baseline]
        blocks = list(_grouped(shown, lambda row: (row.scope, row.group)).values())
        if comparison.all_pairs:
            blocks = [sorted(block, key=_rank) for block in blocks]
        columns = {"score": metric + ARROWS[rows[0].higher_is_better], "low": "low", "high": "high"}
        if comparison.by or len({row.n for row in shown}) > 1:
            columns["n"] = "n"
        if comparison.all_pairs:
            columns["cluster"] = "cluster"
        else:
            columns |= {"difference": "difference", "p_value": "p"}
            columns |= {"p_adjusted": "corrected"} if any(r.p_value != r.p_adjusted for r in shown) else {}
            columns["significant"] = "verdict"
        labels = [comparison.by] if comparison.by else []
        cells: list[Sequence[Cell]] = [
            [*([_group_name(row)] if labels else []), row.system, *(_cell(row, key) for key in columns)]
            for block in blocks
            for row in block
        ]
        decimals = [_P_DECIMALS if key.startswith("p_") else decimals_by_metric[metric] for key in columns]
        title = " ".join(filter(None, test_set_key)) if len({task[:2] for task in tasks}) > 1 else ""
        yield Table(
            [*labels, "system", *columns.values()], cells, (), [*[0] * len(labels), 0, *decimals], title
        )
        if comparison.all_pairs:
            yield _p_values([row.system for row in blocks[0]], [row for row in rows if row.scope == "all"])


def _rank(row: Standing) -> tuple[bool, float]:
    return row.score is None, (row.score or 0) * (1 if row.higher_is_better is False else -1)


def _cell(row: Standing, key: str) -> Cell:
    if key in _TESTED[1:-1] and row.system == row.baseline:
        return "baseline" if key == "significant" else ""
    if key == "significant" and row.significant is not None:
        return verdict(row) or "not significant"
    cell: Cell = getattr(row, key)
    # A p-value is never 0, however it is rounded.
    return max(cell, 10**-_P_DECIMALS) if key.startswith("p_") and isinstance(cell, float) else cell


def _p_values(systems: Sequence[str], rows: Sequence[Standing]) -> Table:
    """Return the p-values of all pairs. Columns are numbered, as names would make the table too wide."""
    p_values = {(row.baseline, row.system): _cell(row, "p_adjusted") for row in rows}
    cells: list[Sequence[Cell]] = [
        [
            f"{index + 1} {system}",
            *(p_values[other, system] for other in systems[:index]),
            *[""] * (len(systems) - index - 1),
        ]
        for index, system in enumerate(systems)
    ]
    header = ["system", *map(str, range(1, len(systems)))]
    kind = "corrected p-values" if any(row.p_value != row.p_adjusted for row in rows) else "p-values"
    return Table(header, cells, decimals=_P_DECIMALS, title=f"{rows[0].metric}: {kind}")
