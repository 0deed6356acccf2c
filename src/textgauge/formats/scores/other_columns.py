"""What a plain table's other columns say of its rows: their language pair, their purpose, or their time."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from textgauge.core.errors import InputError, listing, plural
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.io.numbers import plain_number, segment_id
from textgauge.io.quoting import TableRow
from textgauge.io.table import DelimitedTable, find_column, normalise
from textgauge.io.text import TextFile

# The heading of a column that is added here, with each row's time in seconds.
TIME = "<time>"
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
    "test_set",
    "pair",
    "system",
    "segment",
    "metric",
    "references",
    "judge",
    "dimension",
    "campaign",
)


def with_other_columns_applied(
    table: DelimitedTable, columns: Mapping[str, str], file: TextFile
) -> DelimitedTable:
    """The table with its pairs and times in columns of their own, and without Appraise's control items."""
    places = {name: find_column(table, names, file) for name, names in columns.items()}
    others = [at for at, name in enumerate(table.fields) if name and at not in places.values()]
    is_id = places["segment"] is not None and normalise(table.fields[places["segment"]]) == "id"
    if not others and not is_id:
        return table
    rows, fields = _without_control_items(list(table.rows), others, file), list(table.fields)

    def add(name: str, heading: str, cells: Sequence[str]) -> None:
        for row, cell in zip(rows, cells, strict=True):
            row.cells.append(cell)
        places[name] = len(fields)
        fields.append(heading)

    if places["pair"] is None and (pairs := _pairs(table, rows, others, file)):
        add("pair", "language_pair", pairs)
    if "time" in places and (times := _times(table, rows, file)):
        add("time", TIME, times)
    if is_id and _numbers_systems(rows, places):
        fields[places["segment"] or 0], places["segment"] = "", None
    _refuse_hidden_distinction(rows, fields, places, others, file)
    if "metric" in places and rows:
        unread = [
            at for at in others if "." in rows[0].cells[at] and plain_number(rows[0].cells[at]) is not None
        ]
        if unread:
            names = listing([fields[at] for at in unread])
            file.warn(f"{file.name}: ignored {names}. For several metrics, use a metric column.")
    return replace(table, fields=tuple(fields), rows=iter(rows))


def _without_control_items(rows: list[TableRow], others: Sequence[int], file: TextFile) -> list[TableRow]:
    for at in others:
        if "TGT" in (types := {row.cells[at].strip() for row in rows}) and types <= {"", *ITEM_TYPES}:
            kept = [row for row in rows if row.cells[at].strip() in ("", "TGT")]
            if len(kept) < len(rows):
                count = plural(len(rows) - len(kept), "row")
                file.warn(f"{file.name}: left out {count} of quality control, whose type is not TGT.")
            return kept
    return rows


def _pairs(
    table: DelimitedTable, rows: Sequence[TableRow], others: Sequence[int], file: TextFile
) -> list[str]:
    """Each row's language pair or target language, if some columns show that the rows have several."""
    source, target = (find_column(table, names, file) for names in (_SOURCE, _TARGET))
    if named := [at for at in (source, target) if at is not None] if target is not None else []:
        pairs = ["-".join(filter(None, (row.cells[at].strip() for at in named))) for row in rows]
        if len(set(pairs) - {""}) > 1:
            return pairs
    for at in others:
        cells = {row.cells[at].strip() for row in rows} - {""}
        if len(cells) > 1 and all(
            len(c) < 40 and pair_in_name(pair := normal_pair(c)) == pair for c in cells
        ):
            return [row.cells[at] for row in rows]
    return []


def _times(table: DelimitedTable, rows: Sequence[TableRow], file: TextFile) -> list[str]:
    if (at := find_column(table, _TIMES, file)) is None:
        return []
    times = [_seconds(row.cells[at].strip()) for row in rows]
    return [] if None in times else list(map(str, times))


def _seconds(cell: str) -> float | None:
    """Of an ISO 8601 date or of Unix time. A small number would be a duration."""
    if (number := plain_number(cell)) is not None:
        return number if number > 1e8 else None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _numbers_systems(rows: Sequence[TableRow], places: Mapping[str, int | None]) -> bool:
    """Whether `id` is a submission's number, as in WMT22's scores: one for each system, and none shared."""
    if (id_at := places["segment"]) is None or places["system"] is None or "source" in places:
        return False
    naming = [at for name in ("test_set", "pair", "system") if (at := places[name]) is not None]
    ids = {(tuple(row.cells[at] for at in naming), row.cells[id_at]) for row in rows}
    return len(ids) == len({system for system, _ in ids}) == len({id for _, id in ids}) > 1


def _refuse_hidden_distinction(
    rows: Sequence[TableRow],
    fields: Sequence[str],
    places: Mapping[str, int | None],
    others: Sequence[int],
    file: TextFile,
) -> None:
    """Rows that repeat a key are no revisions or second opinions if a column such as `question` differs."""
    segment, score = places["segment"], places["score"]
    names = _IDENTIFYING if segment is not None else (*_IDENTIFYING, "source", "output")
    identifying = [at for name in names if (at := places.get(name)) is not None]
    has_items = segment is not None or "source" in places
    suspects = [
        at
        for at in others
        if not _INCIDENTAL.fullmatch(normalise(fields[at]))
        # What differs on every row is the row's id, unless it is the only thing to name the segment.
        and not (has_items and len({row.cells[at] for row in rows}) == len(rows) > 3)
    ]
    first: dict[tuple[str, ...], TableRow] = {}
    for row in rows if suspects and score is not None else ():
        earlier = first.setdefault(tuple(segment_id(row.cells[at]) for at in identifying), row)
        if earlier is row or earlier.cells[score or 0] == row.cells[score or 0]:
            continue
        if differing := [at for at in suspects if earlier.cells[at].strip() != row.cells[at].strip()]:
            roles = "metric" if "metric" in places else "dimension, judge"
            raise InputError(
                f"this row repeats the one on line {earlier.line}, but for its score and the unknown "
                f"column{'s' * (len(differing) > 1)} {listing([repr(fields[at]) for at in differing])}. If "
                f"that says what was scored, rename it to {roles}, segment, system or test_set. If not, "
                "remove it.",
                file=file.name,
                line=row.line,
            )
