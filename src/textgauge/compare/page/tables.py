"""The rows of a comparison, arranged for its page: a table for each metric, test set and language pair."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textgauge.compare.page.breakdown import Grid, most_telling
from textgauge.compare.results import Comparison, Standing

_MOST_GROUPS = 30


@dataclass(frozen=True, kw_only=True)
class ResultTable:
    """The systems under one metric."""

    setting: str  # the test set and language pair
    metric: str
    higher_is_better: bool | None
    decimals: int
    baseline: str
    rows: Sequence[Standing]  # against the baseline, the best first
    pairs: Mapping[tuple[str, str | None], Standing]  # by system and baseline
    groups: Grid | None

    def percent_on_axis(self, score: float) -> float:
        """Return where a score lies on an axis that spans all intervals."""
        ends = [end for row in self.rows for end in (row.low, row.score, row.high) if end is not None]
        return 4 + 92 * (score - min(ends)) / (max(ends) - min(ends)) if max(ends) > min(ends) else 50


def result_tables(comparison: Comparison) -> Iterator[ResultTable]:
    """Yield a table for each test set, language pair and metric."""
    tasks: dict[tuple[str | None, str | None, str], list[Standing]] = {}
    for row in comparison:
        tasks.setdefault((row.test_set, row.language_pair, row.metric), []).append(row)
    for (test_set, language_pair, metric), rows in tasks.items():
        first = rows[0]
        against = [row for row in rows if row.baseline == first.baseline]
        sign = 1 if first.higher_is_better is False else -1
        ranked = sorted(
            (row for row in against if row.scope == "all"),
            key=lambda row: math.inf if row.score is None else sign * row.score,
        )
        baseline, decimals = first.baseline or first.system, comparison.decimals.get(metric, 2)
        systems = list(dict.fromkeys([baseline, *(row.system for row in ranked)]))
        yield ResultTable(
            setting=", ".join(filter(None, (test_set, language_pair))),
            metric=metric,
            higher_is_better=first.higher_is_better,
            decimals=decimals,
            baseline=baseline,
            rows=ranked,
            pairs={(row.system, row.baseline): row for row in rows if row.scope == "all"},
            groups=_groups([row for row in against if row.scope != "all"], systems, decimals),
        )


def _groups(rows: Sequence[Standing], systems: Sequence[str], decimals: int) -> Grid | None:
    """Return the grid of `--by`, in which the group None is the macro-average."""
    if not rows:
        return None
    by_cell = {(row.system, row.group if row.scope == "group" else None): row for row in rows}
    sizes = {group: row.n for (_, group), row in by_cell.items()}

    def scores(groups: Sequence[str | None]) -> list[list[float | None]]:
        return [
            [row.score if (row := by_cell.get((system, group))) else None for group in groups]
            for system in systems
        ]

    names = [group for group in sizes if group is not None]
    chosen = most_telling(np.array(scores(names), float), [sizes[name] for name in names], _MOST_GROUPS)
    shown = [*(names[index] for index in chosen), *([None] if None in sizes else [])]
    return Grid(
        measure=rows[0].metric,
        higher_is_better=rows[0].higher_is_better,
        decimals=decimals,
        systems=systems,
        groups=["macro-average" if group is None else group for group in shown],
        sizes=[sizes[group] for group in shown],
        scores=np.array(scores(shown), float),
        significant=frozenset(
            (systems.index(system), shown.index(group))
            for (system, group), row in by_cell.items()
            if row.significant and group in shown
        ),
        left_out=len(names) - len(chosen),
    )
