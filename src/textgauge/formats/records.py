"""Records with named fields, from CSV, TSV or JSON, to segments."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from textgauge.formats.fields import Layout, find_layout
from textgauge.formats.options import Request, Role
from textgauge.formats.stream import (
    IDS,
    LINES,
    REFERENCES,
    SIZES,
    Batch,
    Column,
    Stream,
    as_references,
    output_column,
    repeated_id,
    too_long,
)
from textgauge.formats.text import BLOCK_SIZE, TextFile
from textgauge.model.corpus import MAX_SEGMENT_LENGTH, References
from textgauge.model.errors import InputError, listing, plural

# The line on which a record begins, its field names and its values.
Record = tuple[int, tuple[str, ...], Sequence[object]]

_SYSTEMS = Column(Role.SYSTEM.value)
_LABELS = (Role.DOCUMENT, Role.DOMAIN)
_PRINTED_LIST = re.compile(r"""\[\s*(["']).*["']\s*\]""", re.DOTALL)
_MOST_LAYOUTS = 256


class Number(str):
    """A JSON number, as it was written."""

    __slots__ = ()


def stream_of(records: Iterable[Record], file: TextFile, request: Request) -> Stream:
    return Stream(name=file.name, batches=_by_system(_batches(records, file, request), file), unit="record")


def _batches(records: Iterable[Record], file: TextFile, request: Request) -> Iterator[Batch]:
    reader = _RecordReader(file, request)
    rows: list[list[Any]] = []
    size = 0
    for record in records:
        rows.append(reader.row(record))
        size += rows[-1][-1] + 1
        if size >= BLOCK_SIZE:
            yield _transposed(reader.columns, rows)
            rows, size = [], 0
    if rows:
        yield _transposed(reader.columns, rows)


def _transposed(columns: list[Column], rows: list[list[Any]]) -> Batch:
    return dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))


class _RecordReader:
    """Checks each record's values. JSON records need not all have the same fields, nor the same order."""

    def __init__(self, file: TextFile, request: Request) -> None:
        self.file, self.request = file, request
        self.columns: list[Column] = []
        self.roles: list[Role] = []
        self.layouts: dict[tuple[str, ...], Layout] = {}
        self.warned: set[str] = set()
        self.first_line = self.size = 0

    def row(self, record: Record) -> list[Any]:
        """A value for each of `columns`."""
        layout = self.layouts.get(record[1]) or self._layout(record)
        row: list[Any] = []
        self.size = 0
        for role in self.roles:
            indexes = layout.get(role, ())
            if role is Role.OUTPUT or role is Role.SOURCE:
                row += [self._text(record, index, record[2][index]) for index in indexes]
            elif role is Role.REFERENCE:
                row.append(self._references(record, indexes))
            else:
                row.append("::".join([self._label(record, index, role) for index in indexes]))
        return [*row, record[0], self.size]

    def _layout(self, record: Record) -> Layout:
        line, fields, _ = record
        layout = find_layout(fields, self.request, file=self.file.name, line=line)
        if not self.roles:
            self.roles, self.first_line = list(layout), line
            for role, indexes in layout.items():
                several = role is Role.OUTPUT and len(indexes) > 1
                self.columns += (
                    [output_column(fields[i]) for i in indexes] if several else [Column(role.value)]
                )
            self.columns += [LINES, SIZES]
        for role in Role:
            if role not in _LABELS and (role in layout) != (role in self.roles):
                here, there = ("has a", "none") if role in layout else ("has no", "one")
                raise InputError(
                    f"this record {here} field for the {role.value}, but the one on line {self.first_line} "
                    f"has {there}. Give every record the same fields, with null for an absent reference.",
                    file=self.file.name,
                    line=line,
                )
        if len(self.layouts) < _MOST_LAYOUTS:
            self.layouts[fields] = layout
        return layout

    def _references(self, record: Record, indexes: tuple[int, ...]) -> References:
        texts: list[str | None] = []
        for index in indexes:
            value = record[2][index]
            if isinstance(value, str) and value.startswith("[") and _PRINTED_LIST.fullmatch(value):
                self._warn(
                    record,
                    index,
                    "looks like a printed list, but counts as one reference. For several, use a JSON list "
                    "or the fields ref1, ref2.",
                )
            for item in value if isinstance(value, list) else (value,):
                texts.append(None if item is None else self._text(record, index, item))
        return as_references(texts)

    def _text(self, record: Record, index: int, value: object) -> str:
        if type(value) is not str:
            if not isinstance(value, Number):
                raise self._not_text(record, index, value)
            self._warn(record, index, "is a number. Numbers are scored as text, as they are written.")
            value = "".join(value)
        if len(value) > MAX_SEGMENT_LENGTH:
            raise too_long(self.file.name, record[0])
        if not value.isascii():
            self._refuse_surrogates(record, index, value)
        self.size += len(value)
        return value

    def _label(self, record: Record, index: int, role: Role) -> str:
        value = record[2][index]
        label = value.strip() if isinstance(value, str) else ""
        if not label.isascii():
            self._refuse_surrogates(record, index, label)
        if not label and role not in _LABELS:
            remedy = "pair segments by position with --ignore-ids" if role is Role.ID else "rename the field"
            raise self._error(
                record, index, f"is empty, or neither text nor a number. Give the {role.value}, or {remedy}."
            )
        self.size += len(label)
        return label

    def _refuse_surrogates(self, record: Record, index: int, text: str) -> None:
        try:
            text.encode()
        except UnicodeEncodeError as error:
            half = f"\\u{ord(text[error.start]):04x}"
            raise self._error(
                record, index, f"has half of a surrogate pair ({half}), which is no character. Remove it."
            ) from None

    def _not_text(self, record: Record, index: int, value: object) -> InputError:
        if value is None:
            return self._error(record, index, 'is null or NaN, not text. Write "" to score it as empty.')
        if isinstance(value, tuple):
            inner = f"{record[1][index]}.{value[0][0] if value else 'text'}"
            return self._error(
                record, index, f"holds an object, not text. Name a field inside, as '{inner}'."
            )
        kind = "a list" if isinstance(value, list) else "true or false"
        return self._error(record, index, f"holds {kind} where text belongs. Write a string there.")

    def _error(self, record: Record, index: int, what: str) -> InputError:
        return InputError(f"field '{record[1][index]}' {what}", file=self.file.name, line=record[0])

    def _warn(self, record: Record, index: int, what: str) -> None:
        if what not in self.warned:
            self.warned.add(what)
            self.file.warn(str(self._error(record, index, what)))


def _by_system(batches: Iterator[Batch], file: TextFile) -> Iterator[Batch]:
    """A table with a system field has its rows in any order, so it is read whole."""
    for batch in batches:
        if _SYSTEMS in batch:
            for further in batches:
                for column, values in further.items():
                    batch[column] += values
            systems = batch.pop(_SYSTEMS)
            if len(set(systems)) > 1:
                batch = _side_by_side(batch, systems, file.name)
        yield batch


def _side_by_side(table: Batch, systems: list[str], file: str) -> Batch:
    """One row for each segment. Without ids, a system's nth row is the nth segment."""
    lines = table[LINES]
    counts: Counter[str] = Counter()
    rows: dict[str, dict[str, int]] = {system: {} for system in systems}
    first: dict[str, int] = {}
    for row, system in enumerate(systems):
        counts[system] += 1
        segment = table[IDS][row] if IDS in table else str(counts[system])
        if (earlier := rows[system].setdefault(segment, row)) != row:
            raise repeated_id(segment, file=file, line=lines[row], first_line=lines[earlier])
        earlier = first.setdefault(segment, row)
        if REFERENCES in table and table[REFERENCES][row] != table[REFERENCES][earlier]:
            raise InputError(
                f"the references of segment {segment} differ from those on line {lines[earlier]}, which is "
                "another system's. Give all systems the same references, and each segment an id.",
                file=file,
                line=lines[row],
            )
    for system, own in rows.items():
        if missing := [segment for segment in first if segment not in own]:
            raise InputError(
                f"system '{system[:60]}' lacks {plural(len(missing), 'segment')}: {listing(missing)}. Give "
                "every system a row for each. If ids only number the rows, use --ignore-ids. If the field "
                "'system' or 'model' does not name systems, rename it.",
                file=file,
            )
    outputs = [column for column in table if column.kind == Role.OUTPUT.value]
    batch = {
        column: [table[column][row] for row in first.values()] for column in table if column not in outputs
    }
    for system, own in rows.items():
        for column in outputs:
            name = f"{system}:{column.system}" if column.system else system
            batch[output_column(name)] = [table[column][own[segment]] for segment in first]
    batch[SIZES] = [sum(table[SIZES][own[segment]] for own in rows.values()) for segment in first]
    return batch
