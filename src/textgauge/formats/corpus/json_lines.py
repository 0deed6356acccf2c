"""Read a corpus from JSON Lines, which is streamed, or from one JSON array of objects."""

import json
import re
from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.formats.corpus.options import Request, named_fields
from textgauge.formats.corpus.records import Number, Record, stream_of
from textgauge.formats.corpus.stream import Stream
from textgauge.io.json import invalid_json
from textgauge.io.text import BOM, TextFile

# Objects become tuples of pairs, so that a repeated key is seen. Python writes a missing value as NaN.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_ARRAY_START = re.compile(r"\s*\[\s*")
_ARRAY_END = re.compile(r"\s*\]\s*")
_COMMA = re.compile(r"\s*,\s*")
_SHAPES = "Write one object on each line, or one array of objects."

# The line on which a value begins, the value, and the number of its characters.
_Value = tuple[int, object, int]


def read(file: TextFile, request: Request) -> Stream:
    """Return the records' fields as a stream of segments."""
    is_array = file.head().lstrip().startswith("[")
    values = _array_values(file.read(), file.name) if is_array else _line_values(file)
    named = [name for names in named_fields(request.options).values() for name in names]
    nested = tuple(name for name in named if "." in name)
    records = (_record(line, value, size, nested, file.name) for line, value, size in values)
    return stream_of(records, file, request)


def _line_values(file: TextFile) -> Iterator[_Value]:
    for number, line in enumerate(file.lines(), 1):
        if line and not line.isspace():
            try:
                yield number, _DECODER.decode(line.removeprefix(BOM)), len(line)
            except (json.JSONDecodeError, RecursionError) as error:
                raise invalid_json(error, file.name, number, _SHAPES) from None


def _array_values(text: str, file: str) -> Iterator[_Value]:
    """Yield an array's elements one by one, since `json.loads` would not tell their lines."""
    line, start, end = 1, 0, text.index("[") + 1
    separator = None if _ARRAY_END.fullmatch(text, end) else _ARRAY_START.match(text)
    try:
        while separator:
            line += text.count("\n", start, separator.end())
            start = separator.end()
            value, end = _DECODER.raw_decode(text, start)
            yield line, value, end - start
            separator = _COMMA.match(text, end)
        if not _ARRAY_END.fullmatch(text, end):
            _DECODER.decode(text)  # raises the error that names the fault
    except (json.JSONDecodeError, RecursionError) as error:
        raise invalid_json(error, file, None, _SHAPES) from None


def _record(line: int, value: object, size: int, nested: tuple[str, ...], file: str) -> Record:
    if not isinstance(value, tuple):
        raise InputError(f"this is not a JSON object with named fields. {_SHAPES}", file=file, line=line)
    pairs = list(_flattened(value, "", nested)) if nested else value
    fields, values = zip(*pairs, strict=True) if pairs else ((), ())
    return line, fields, values, size


def _flattened(
    pairs: tuple[tuple[str, object], ...], prefix: str, nested: tuple[str, ...]
) -> Iterator[tuple[str, object]]:
    """Yield the fields, with an inner object's in its place if an option names one: 'translation.de'."""
    for key, value in pairs:
        if isinstance(value, tuple) and any(name.startswith(f"{prefix}{key}.") for name in nested):
            yield from _flattened(value, f"{prefix}{key}.", nested)
        else:
            yield prefix + key, value
