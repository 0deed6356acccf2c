"""The rules for a key that is rated again, within a file or across files."""

from collections.abc import Sequence, Set
from enum import IntEnum, auto
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.errors import InputError, Warn, WarningRecord, plural
from textgauge.core.judgments import Ranking
from textgauge.core.key import Key, describe
from textgauge.core.table import KEY, first_rows, has_repeats


class Repeat(IntEnum):
    """What a second value means, for the same key, dimension and judge."""

    MISTAKE = auto()  # unless it is the same value
    REVISION = auto()
    RESUBMISSION = auto()  # a revision in a tool that logs every answer
    OTHER_JUDGE = auto()
    SETTLED = auto()  # by a database or by WMT, so that each judgment counts

    def if_judged(self) -> pl.Expr:
        """Return this for each row that names its judge, and OTHER_JUDGE for the rest."""
        return pl.when(pl.col("judge").is_null()).then(Repeat.OTHER_JUDGE.value).otherwise(self.value)


def settle_scores(rows: pl.DataFrame, metric: str) -> pl.DataFrame:
    """Return one row for each key, and refuse a key with two different values."""
    if not has_repeats(rows):
        return rows
    firsts, values = first_rows(rows), rows["value"].to_numpy()
    if len(differing := np.flatnonzero(values != values[firsts])):
        row, earlier = (rows.row(int(index), named=True) for index in (differing[0], firsts[differing[0]]))
        raise InputError(
            f"{metric} is {row['value']} for {describe_row(row)}, but {earlier['value']} on line "
            f"{earlier['line']}. Remove one, or tell them apart by their segment, metric, test set or "
            "language pair.",
            file=row["file"],
            line=row["line"],
        )
    return rows.filter(firsts == np.arange(rows.height))


def settle_judgments(rows: pl.DataFrame, warn: Warn, *, by_campaign: bool) -> pl.DataFrame:
    """Return the rows that count, as the `repeat` of each later one says.

    Of revisions, the one with the latest `time` counts, and then the last one read. It takes the place of
    the first.
    """
    identity = [*KEY, "dimension", "judge", *["campaign"] * by_campaign]
    if not has_repeats(rows, identity):
        return rows
    firsts, repeats = first_rows(rows, identity), rows["repeat"].to_numpy()
    values, times = rows["value"].to_numpy(), rows["time"].fill_null(0).to_numpy()
    counting = np.arange(rows.height)  # for a first row, the one that has replaced it
    is_later = firsts != counting
    is_kept = ~is_later | np.isin(repeats, [Repeat.OTHER_JUDGE, Repeat.SETTLED])
    replaced = []  # by a row that is only known to come later
    for index in np.flatnonzero(~is_kept).tolist():
        earlier = int(counting[firsts[index]])
        if repeats[index] == Repeat.MISTAKE:
            if values[index] != values[earlier]:
                raise _two_values(rows.row(earlier, named=True), rows.row(index, named=True))
            continue
        if times[index] >= times[earlier]:
            counting[firsts[index]] = index
        if repeats[index] == Repeat.REVISION and not times[index] and values[index] != values[earlier]:
            replaced.append((earlier, index))
    # Judges revise a few ratings, not every other one.
    if len(replaced) >= max(5, is_kept.sum() / 2):
        earlier, later = replaced[0]
        raise _too_many_revisions(rows.row(earlier, named=True), rows.row(later, named=True), len(replaced))
    for repeat, cause, outcome in _WARNINGS:
        if len(indexes := np.flatnonzero(is_later & (repeats == repeat))):
            row, count = rows.row(int(indexes[0]), named=True), plural(len(indexes), "time")
            message = f"{row['file']}, line {row['line']}: {cause} ({count} in all). {outcome}"
            warn(WarningRecord(message, "repeated-rating"))
    return rows if is_kept.all() else rows[counting[is_kept]]


_WARNINGS = (
    (Repeat.REVISION, "a judge rated the same output again", "The latest rating counts."),
    (
        Repeat.OTHER_JUDGE,
        "a key has another rating but no judge",
        "All were kept, as different judges'. Add a judge or segment column if that is wrong.",
    ),
)


def describe_row(row: dict[str, Any]) -> str:
    """Return a row's key as a message names it."""
    return describe(Key(*(row[column] for column in KEY)))


def _two_values(earlier: dict[str, Any], later: dict[str, Any]) -> InputError:
    return InputError(
        f"{later['dimension']} is {later['value']} for {describe_row(later)}, but {earlier['value']} in "
        f"{earlier['file']}, line {earlier['line']}. Read one test set at a time, or use a table with a "
        "judge, test_set or language_pair column.",
        file=later["file"],
        line=later["line"],
    )


def _too_many_revisions(earlier: dict[str, Any], later: dict[str, Any], count: int) -> InputError:
    return InputError(
        f"its judge already rated {describe_row(later)} in {earlier['file']}, line {earlier['line']}, and "
        f"{count:,} ratings would be replaced like that. Tell them apart by a segment, dimension or test_set "
        "column, or add a timestamp column if they are revisions.",
        file=later["file"],
        line=later["line"],
    )


def are_same_rankings(first: Sequence[Ranking], second: Sequence[Ranking]) -> bool:
    """Tell whether the same judges rank the same segments or, as WMT's CSV hides them, all ranks agree."""

    def ranks(rankings: Sequence[Ranking]) -> set[tuple[Key, str, int]]:
        entries = ((ranking.key, *entry) for ranking in rankings for entry in ranking.entries)
        return {(key, system, rank) for key, rank, group in entries for system in group}

    def screens(rankings: Sequence[Ranking]) -> set[tuple[Key, str]]:
        return {(ranking.key, ranking.judge) for ranking in rankings if ranking.judge}

    def coincide(ours: Set[object], theirs: Set[object], least: int) -> bool:
        return len(ours & theirs) >= max(least, 0.98 * min(len(ours), len(theirs)))

    if {ranking.key[:2] for ranking in first}.isdisjoint(ranking.key[:2] for ranking in second):
        return False
    first_ranks, second_ranks = ranks(first), ranks(second)
    if coincide(screens(first), screens(second), 10):
        return coincide(first_ranks, second_ranks, 1)
    # Two judges of two systems may well agree throughout.
    is_varied = any(rank > 2 for *_, rank in first_ranks)
    return is_varied and coincide(first_ranks, second_ranks, 1000)
