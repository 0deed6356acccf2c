"""Records with named fields, from CSV, TSV or JSON, to segments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from textgauge.core.corpus import MAX_SEGMENT_LENGTH, References
from textgauge.core.errors import InputError, advice
from textgauge.formats.corpus.fields import Layout, find_layout, pair_fields
from textgauge.formats.corpus.language_pairs import of_one_pair, target_field
from textgauge.formats.corpus.long_table import by_system
from textgauge.formats.corpus.options import Request, Role
from textgauge.formats.corpus.stream import (
    LINES,
    SIZES,
    Batch,
    Column,
    Omitted,
    Stream,
    as_references,
    output_column,
    size_of,
    too_long,
)
from textgauge.io.text import BLOCK_SIZE, TextFile

# The line on which a record begins, its field names, its values, and about how many characters it has.
Record = tuple[int, tuple[str, ...], Sequence[object], int]

_LABELS = (Role.DOCUMENT, Role.DOMAIN)
_PRINTED_LIST = re.compile(r"""\[\s*(["']).*["']\s*\]""", re.DOTALL)
_MOST_LAYOUTS = 256


class Number(str):
    """A JSON number, as it was written."""

    __slots__ = ()


def stream_of(records: Iterable[Record], file: TextFile, request: Request) -> Stream:
    omitted = Omitted()
    batches = map(_RecordReader(file, request).batch, _runs(records))
    return Stream(
        name=file.name,
        batches=by_system(of_one_pair(batches, request.options, omitted, file.name), file.name),
        unit="record",
        omitted=omitted,
        remark=lambda: "in that language pair" if omitted.kept else "",
    )


def _runs(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Consecutive records with the same fields, which can be checked a column at a time."""
    run: list[Record] = []
    size = 0
    for record in records:
        if run and (size >= BLOCK_SIZE or record[1] != run[0][1]):
            yield run
            run, size = [], 0
        run.append(record)
        size += record[3] + 1
    if run:
        yield run


def _is_plain_text(values: list[Any]) -> bool:
    """Whether the values need no closer look, one by one."""
    if set(map(type, values)) != {str} or max(map(len, values)) > MAX_SEGMENT_LENGTH:
        return False
    try:
        # Of the encodings that refuse half a surrogate pair, this one is quickest.
        "".join(values).encode("utf-16-le")
    except UnicodeEncodeError:
        return False
    return True


class _RecordReader:
    """Checks the records' values. JSON records need not all have the same fields, nor the same order."""

    def __init__(self, file: TextFile, request: Request) -> None:
        self.file, self.request = file, request
        self.columns: list[Column] = []
        self.roles: list[Role] = []
        self.layouts: dict[tuple[str, ...], Layout] = {}
        self.warned: set[str] = set()
        self.first_line = 0

    def batch(self, run: list[Record]) -> Batch:
        layout = self.layouts.get(run[0][1]) or self._layout(run[0])
        columns: list[list[Any]] = []
        for role in self.roles:
            indexes = layout.get(role, ())
            if role is Role.OUTPUT or role is Role.SOURCE:
                columns += [self._texts(run, index) for index in indexes]
            elif role is Role.REFERENCE:
                columns.append(self._reference_column(run, indexes))
            else:
                labels = [self._labels(run, index, role) for index in indexes] or [[""] * len(run)]
                separator = "-" if role is Role.PAIR else "::"
                columns.append(list(map(separator.join, zip(*labels, strict=True))))
        lengths = [
            map(len, column) if set(map(type, column)) == {str} else map(size_of, zip(column))
            for column in columns
        ]
        columns += [[record[0] for record in run], list(map(sum, zip(*lengths, strict=True)))]
        return dict(zip(self.columns, columns, strict=True))

    def _layout(self, record: Record) -> Layout:
        line, fields, values, _ = record
        layout = find_layout(fields, self.request, file=self.file.name, line=line)
        if not self.roles or Role.PAIR in self.roles:
            indexes = pair_fields(fields, values)
            # Beside sources alone, the language is theirs.
            if not indexes and (Role.OUTPUT in layout or Role.REFERENCE in layout):
                indexes = target_field(fields, values)
            if indexes:
                layout[Role.PAIR] = indexes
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

    def _texts(self, run: list[Record], index: int) -> list[str]:
        values: list[Any] = [record[2][index] for record in run]
        return values if _is_plain_text(values) else list(map(self._text, run, repeat(index), values))

    def _reference_column(self, run: list[Record], indexes: tuple[int, ...]) -> list[References]:
        fields: list[list[Any]] = [[record[2][index] for record in run] for index in indexes]
        if all(_is_plain_text(values) and not any(map(_PRINTED_LIST.fullmatch, values)) for values in fields):
            return fields[0] if len(fields) == 1 else list(zip(*fields, strict=True))
        return [self._references(record, indexes) for record in run]

    def _references(self, record: Record, indexes: tuple[int, ...]) -> References:
        texts: list[str | None] = []
        for index in indexes:
            value = record[2][index]
            if isinstance(value, str) and _PRINTED_LIST.fullmatch(value):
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
        return value

    def _labels(self, run: list[Record], index: int, role: Role) -> list[str]:
        labels = [value.strip() if isinstance(value := record[2][index], str) else "" for record in run]
        if not _is_plain_text(labels):
            for record, label in zip(run, labels, strict=True):
                self._refuse_surrogates(record, index, label)
        if role not in _LABELS and "" in labels:
            remedy = "rename the field"
            if role is Role.ID:
                remedy = advice("pair segments by position with --ignore-ids", page=remedy)
            what = f"is empty, or neither text nor a number. Give the {role.value}, or {remedy}."
            raise self._error(run[labels.index("")], index, what)
        # pandas writes whole numbers as 12.0 once a column has had a gap.
        return [
            each[:-2] if each.endswith(".0") and each[:-2].isdecimal() and role is Role.ID else each
            for each in labels
        ]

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
