"""What a plain table's other columns say of its rows: their language pair, their purpose, or their time."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from math import isnan, nan

import numpy as np
import polars as pl

from textgauge.core.errors import InputError, WarningRecord, listing, plural
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.core.table import NAME, first_of_each, first_rows, has_repeats
from textgauge.io.numbers import plain_number
from textgauge.io.table import DelimitedTable, find_column, normalise
from textgauge.io.text import TextFile

# Of items in Appraise. Only the first is a system's output; the others test the annotator.
ITEM_TYPES = ("TGT", "BAD", "REF", "CHK")

_SOURCE = "srclang sourcelang sourcelanguage"
_TARGET = "trglang tgtlang targetlang targetlanguage language lang"
_TIMES = "timeend endtime updatedat submittedat timestamp createdat datetime date time"
# These differ between a rating and its revision too.
_INCIDENTAL = re.compile(
    r".*(?:time|timestamp|date|duration|seconds|comments?|notes?|remarks?)|time.*|.*edat"
)
_IDENTIFYING = (
    *("test_set", "language_pair", "system", "segment"),
    *("metric", "reference_set", "judge", "dimension", "campaign"),
)
# Of a longer cell, it matters only whether it equals another.
_LONGEST_CELL = 64


class OtherColumns:
    """The named columns of a table that are not among the `known` ones, which are given by position."""

    def __init__(
        self, table: DelimitedTable, known: Mapping[str, int], file: TextFile, *, of_scores: bool
    ) -> None:
        self._table, self._file, self._of_scores = table, file, of_scores
        self._known = dict(known)
        # By the name that each has in the frame, as headings may repeat.
        self.positions = {
            f"other {position}": position
            for position, heading in enumerate(table.fields)
            if heading and position not in known.values()
        }

    def shortened(self, batch: pl.DataFrame) -> Iterator[pl.Expr]:
        """Yield the columns that have long cells, such as texts, with a hash in place of each."""
        for name in self.positions:
            cells = pl.col(name)
            is_long = cells.str.len_bytes() > _LONGEST_CELL
            if name in batch and batch.select(is_long.any()).item():
                hashes = pl.format("#{}", cells.hash())
                # Appending makes a copy, so that the long cells are freed.
                yield (pl.when(is_long).then(hashes).otherwise(cells) + "").alias(name)

    def apply(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, set[str]]:
        """Return the rows as the other columns settle them, and the known columns that they then have.

        Control items are left out. The rows may gain a `language_pair` and a `time`, or lose their `segment`.
        """
        columns = set(self._known)
        rows = self._without_control_items(rows)
        if "language_pair" not in columns and (pairs := self._pairs(rows)) is not None:
            rows = rows.with_columns(language_pair=pairs.cast(NAME))
            columns.add("language_pair")
        if not self._of_scores and (times := self._times(rows)) is not None:
            rows = rows.with_columns(time=times)
        if self._id_numbers_systems(rows):
            rows = rows.with_columns(segment=pl.lit(None, NAME))
            columns.remove("segment")
        self._refuse_hidden_distinction(rows, columns)
        if self._of_scores and not rows.is_empty():
            self._warn_of_other_metrics(rows)
        return rows.drop(self.positions), columns

    def _heading(self, name: str) -> str:
        return self._table.fields[self.positions[name]]

    def _find(self, rows: pl.DataFrame, names: str) -> pl.Series | None:
        position = find_column(self._table, names, self._file)
        return None if position is None else rows[f"other {position}"]

    def _without_control_items(self, rows: pl.DataFrame) -> pl.DataFrame:
        for types in rows.select(self.positions.keys()):
            if (types == "TGT").any() and types.is_in(ITEM_TYPES).all():
                kept = rows.filter(types.fill_null("TGT") == "TGT")
                if dropped := rows.height - kept.height:
                    message = f"left out {plural(dropped, 'row')} of quality control, whose type is not TGT."
                    self._file.warn(WarningRecord(f"{self._file.name}: {message}", "control-items"))
                return kept
        return rows

    def _pairs(self, rows: pl.DataFrame) -> pl.Series | None:
        """Return each row's pair or target language, if some columns show that the rows have several."""
        source, target = self._find(rows, _SOURCE), self._find(rows, _TARGET)
        if target is not None:
            languages = [target] if source is None else [source, target]
            joined = pl.concat_str(languages, separator="-", ignore_nulls=True)
            pairs = pl.select(joined).to_series().replace("", None)
            if pairs.drop_nulls().n_unique() > 1:
                return pairs
        for column in rows.select(self.positions.keys()):
            cells = column.drop_nulls()
            if (
                len(cells)
                and _is_pair(cells[0])
                and cells.n_unique() > 1
                and all(map(_is_pair, cells.unique()))
            ):
                return column
        return None

    def _times(self, rows: pl.DataFrame) -> pl.Series | None:
        """Return each row's time in seconds, if all rows have one."""
        cells = self._find(rows, _TIMES)
        if cells is None or cells.has_nulls() or cells.is_empty() or isnan(_seconds(cells[0])):
            return None
        times = np.fromiter(map(_seconds, cells), np.float64)
        return None if np.isnan(times).any() else pl.Series(times)

    def _id_numbers_systems(self, rows: pl.DataFrame) -> bool:
        """Tell whether `id` is a submission's number, as at WMT22: one for each system, and none shared."""
        known = self._known
        if "segment" not in known or "system" not in known or "source" in known:
            return False
        if normalise(self._table.fields[known["segment"]]) != "id":
            return False
        ids = first_of_each(rows)
        is_shared = has_repeats(ids, ["segment"])
        return (
            ids.height > 1 and not is_shared and not has_repeats(ids, ["test_set", "language_pair", "system"])
        )

    def _refuse_hidden_distinction(self, rows: pl.DataFrame, columns: set[str]) -> None:
        """Refuse rows that repeat a key but differ in a column such as `question`. They are no revisions."""
        identifying = [name for name in _IDENTIFYING if name in columns]
        if "segment" not in columns and "source" in columns:
            identifying.append("text_hash")
        suspects = [
            name for name in self.positions if not _INCIDENTAL.fullmatch(normalise(self._heading(name)))
        ]
        if not suspects or not has_repeats(rows, identifying):
            return
        # What differs on every row is the row's id, unless it is the only thing to name the segment.
        if ("segment" in columns or "source" in columns) and rows.height > 3:
            suspects = [name for name in suspects if rows[name].n_unique() < rows.height]
        firsts = first_rows(rows, identifying)
        differs = pl.DataFrame([cells.ne_missing(cells[firsts]) for cells in rows.select("score", *suspects)])
        hidden = differs.select(pl.col("score") & pl.any_horizontal(False, *suspects)).to_series()
        if not hidden.any():
            return
        index = hidden.arg_true()[0]
        headings = [repr(self._heading(name)) for name in suspects if differs[name][index]]
        raise InputError(
            f"this row repeats the one on line {rows['line'][int(firsts[index])]}, but for its score and the "
            f"unknown column{'s' * (len(headings) > 1)} {listing(headings)}. If that says what was scored, "
            f"rename it to {'metric' if self._of_scores else 'dimension, judge'}, segment, system or "
            "test_set. If not, remove it.",
            file=self._file.name,
            line=rows["line"][index],
        )

    def _warn_of_other_metrics(self, rows: pl.DataFrame) -> None:
        first_cells = {name: rows[name][0] or "" for name in self.positions}
        numeric = [
            name for name, cell in first_cells.items() if "." in cell and plain_number(cell) is not None
        ]
        if numeric:
            headings = listing(list(map(self._heading, numeric)))
            message = f"{self._file.name}: ignored {headings}. For several metrics, use a metric column."
            self._file.warn(WarningRecord(message, "unused-field"))


def _is_pair(cell: str) -> bool:
    return len(cell) < 40 and pair_in_name(pair := normal_pair(cell)) == pair


def _seconds(cell: str) -> float:
    """Return the time of an ISO 8601 date or of Unix time, or else NaN. A small number is a duration."""
    if (number := plain_number(cell)) is not None:
        return number if number > 1e8 else nan
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return nan
