"""Leave out the rows of a table of scores that merely sum up others.

A system may be called Mean, so such a name is held against the values that it would sum up.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from math import fsum, isfinite, sqrt
from typing import NamedTuple

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.table import join, select, split
from textgauge.io.columns import names_matching
from textgauge.io.numbers import plain_number
from textgauge.io.summary_rows import SummaryKind, summary_kind, warn_of_summaries
from textgauge.io.text import TextFile

# A summary is of the rows that agree with it in these columns.
_GROUPS = ("test_set", "language_pair", "metric", "reference_set", "dimension", "campaign")


class _Peers(NamedTuple):
    """The values that a row may sum up, and the lines that they span."""

    values: list[float]
    first_line: int
    last_line: int


def without_summary_scores(rows: pl.DataFrame, columns: Collection[str], file: TextFile) -> pl.DataFrame:
    """Return the rows that are no summaries, and refuse one that may be.

    The rows have `line`, `score` as written, and perhaps `first_cell`. `columns` says which of `system`,
    `segment`, `judge` and the grouping columns the file has.
    """
    groups = [column for column in _GROUPS if column in columns]
    names = [column for column in ("segment", "system", "judge") if column in columns]
    segmented_systems: set[str | None] = set()
    if "segment" in names and "system" in names:
        segmented_systems = set(rows["system"].filter(rows["segment"].is_not_null()).unique())
    dropped = _unnamed_summaries(rows, names, segmented_systems)
    if words := {name for name in segmented_systems if name and summary_kind(name)}:
        # A spreadsheet sums up the segments' numbers too, in one row for the whole table.
        sizes = Counter(rows.select("system", *groups).iter_rows())
        if with_several_rows := {name for (name, *_), size in sizes.items() if size > 1}:
            dropped |= _named_summaries(rows, "system", words - with_several_rows, groups, file)

    def remaining() -> pl.DataFrame:
        return rows.filter(~pl.col("line").is_in(list(dropped))) if dropped else rows

    for column in names:
        words = set(filter(summary_kind, names_matching(remaining(), column, r"\D")))
        others = [other for other in (*names, *groups) if other != column]
        dropped |= _named_summaries(remaining(), column, words, others, file)
    if "system" in names and not segmented_systems:
        scored, others = remaining().drop_nulls("score"), [*groups, *{"judge"}.intersection(names)]
        for table in split(scored, *others).values() if others else [scored]:
            _refuse_unlisted_summary(table, file)
    warn_of_summaries(dropped, file)
    return remaining()


def _unnamed_summaries(
    rows: pl.DataFrame, names: Sequence[str], segmented_systems: Collection[str | None]
) -> dict[int, str]:
    """Return by line the word of each summary that lacks a system or a segment."""
    key = [column for column in names if column != "judge"]
    has_systems = "system" in key and rows["system"].null_count() < rows.height
    lacks_name = pl.any_horizontal(pl.col(key).is_null()) if key else pl.lit(True)
    summaries = {}
    for row in rows.filter(pl.col("score").is_not_null() & lacks_name).iter_rows(named=True):
        system, segment = row.get("system"), row.get("segment")
        if not system and not segment:
            word = last_word = row.get("first_cell")
        elif system and segmented_systems:
            word, last_word = system, system.rpartition(" ")[2]  # Excel's subtotals are called 'A Total'.
        else:
            word = last_word = segment if has_systems else None
        if word and last_word and summary_kind(last_word) and word not in segmented_systems:
            summaries[row["line"]] = word
    return summaries


def _named_summaries(
    rows: pl.DataFrame, column: str, words: set[str], groups: Sequence[str], file: TextFile
) -> dict[int, str]:
    """Return by line those of the words in a column that are summaries, and no names."""
    if not words:
        return {}
    suspects = select(rows, **{column: words})
    peers = _peers(rows.filter(~pl.col("line").is_in(suspects["line"].implode())), suspects, groups)
    summaries: dict[int, str] = {}
    for (word,), named in split(suspects, column).items():
        kind = summary_kind(word)
        scored = [
            (line, value, peers[tuple(group)])
            for line, cell, *group in named.select("line", "score", *groups).iter_rows()
            if (value := plain_number(cell or "")) is not None and tuple(group) in peers
        ]
        # Max and Min are people's names too.
        is_person = (
            column == "judge" and kind in (SummaryKind.MINIMUM, SummaryKind.MAXIMUM) and len(words) == 1
        )
        if not scored or is_person:
            continue
        is_at_an_end = not any(others.first_line < line < others.last_line for line, _, others in scored)
        is_within = all(min(others.values) < value < max(others.values) for _, value, others in scored)
        sums_up = all(_sums_up(kind, value, others.values) for _, value, others in scored)
        if sums_up or (kind is SummaryKind.TOTAL and is_at_an_end):
            summaries |= dict.fromkeys(named["line"], word)
        elif kind is SummaryKind.MEAN and is_at_an_end and is_within:
            raise InputError(
                f"'{word}' is not the plain mean of the other rows, so it may be a weighted mean or a name. "
                "Remove its rows if they sum up others, or else rename it.",
                file=file.name,
                line=scored[0][0],
            )
    return summaries


def _peers(
    rows: pl.DataFrame, suspects: pl.DataFrame, groups: Sequence[str]
) -> dict[tuple[str, ...], _Peers]:
    """Return the values of each group of rows that has a suspect."""
    rows = join(rows, suspects, groups, "semi") if groups else rows
    peers: dict[tuple[str, ...], _Peers] = {}
    for line, cell, *names in rows.select("line", "score", *groups).iter_rows():
        if (value := plain_number(cell or "")) is not None:
            values, first_line, _ = peers.get(group := tuple(names), ([], line, line))
            values.append(value)
            peers[group] = _Peers(values, first_line, line)
    return peers


def _sums_up(kind: SummaryKind | None, value: float, values: Sequence[float]) -> bool:
    """Tell whether the value is that statistic of the values, which may all have been rounded like it."""
    count, ordered = len(values), sorted(values)
    total = fsum(other / count for other in values) * count
    mean = total / count
    squares = sum((other - mean) * (other - mean) for other in values)
    step = _step(value)
    # A whole number among whole numbers may be a system's own score, if it is only near the mean.
    rounding = (step if step < 1 else 0.5 * (max(map(abs, values)) > 10)) + 1e-9 * abs(value)
    expected = {
        SummaryKind.TOTAL: [total, mean, sqrt(squares / count), sqrt(squares / max(count - 1, 1))],
        SummaryKind.MEAN: [mean],
        SummaryKind.SUM: [total],
        SummaryKind.MEDIAN: [(ordered[(count - 1) // 2] + ordered[count // 2]) / 2],
    }
    exact = {SummaryKind.MINIMUM: ordered[0], SummaryKind.MAXIMUM: ordered[-1], SummaryKind.COUNT: count}
    if kind in exact:
        return value == exact[kind]
    return kind is not None and any(abs(value - statistic) <= rounding for statistic in expected[kind])


def _refuse_unlisted_summary(rows: pl.DataFrame, file: TextFile) -> None:
    """Raise an InputError if a row at an end sums up the others, whatever it is called."""
    systems = [system or "" for system in rows["system"]]
    if len(systems) < 4 or len(set(systems)) < len(systems):
        return
    values = list(map(plain_number, rows["score"]))
    # A sum and a mean may follow each other.
    for index, others in ((0, values[1:]), (-1, values[:-1]), (-2, values[:-2])):
        value, name = values[index], systems[index]
        if not value or not (
            statistic := _statistic(value, [other for other in others if other is not None])
        ):
            continue
        # A name from a series, such as run4 after run3, is a system's.
        stems = [re.sub(r"\d+|^[A-Z]$", "0", system) for system in systems]
        if name and stems.count(stems[index]) == 1:
            raise InputError(
                f"the value of '{name}' is the {statistic} of the other rows. Remove the row if it sums them "
                "up, or move it to the middle of the table if it is a system.",
                file=file.name,
                line=rows["line"][index],
            )


def _statistic(value: float, others: Sequence[float]) -> str | None:
    """Return 'sum' or 'mean' if the value is that of the others, with more digits than chance would match."""
    if len(others) < 3 or not isfinite(total := sum(others)) or not isfinite(value):
        return None
    coarse_step = min(map(_step, others))
    step = min(_step(value), coarse_step)
    spread = max(others) - min(others)
    rounding = step / 2 + 1e-12 * abs(value)
    is_precise = spread >= 10_000 * step
    has_one_sign = min(others) >= 0 or max(others) <= 0
    is_large = has_one_sign and sum(map(bool, others)) >= 3 and abs(total) >= 20 * step
    if abs(value - total) <= rounding and (is_large or is_precise):
        return "sum"
    has_more_decimals = step < coarse_step and spread >= 10 * coarse_step
    if abs(value - total / len(others)) <= rounding and (has_more_decimals or is_precise):
        return "mean"
    return None


def _step(value: float) -> float:
    """Return the place value of the number's last decimal, or 1 if it has none."""
    return 10.0 ** min(int(Decimal(repr(value).removesuffix(".0")).as_tuple().exponent), 0)
