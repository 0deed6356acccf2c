"""JSON Lines, which is streamed, and a JSON array of objects, which is read whole."""

import json
import re
from collections.abc import Iterator

from textgauge.formats.options import Request, named_fields
from textgauge.formats.records import Number, Record, stream_of
from textgauge.formats.stream import Stream
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError

# Objects become tuples of pairs, so that a repeated key is seen. Python writes a missing value as NaN.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_PUNCTUATION = re.compile(r"\s*([\[\],]?)\s*")
_SHAPES = "Write one object on each line, or one array of objects."


def read(file: TextFile, request: Request) -> Stream:
    values = _array(file) if file.head().lstrip().startswith("[") else _lines(file)
    nested = tuple(name for names in named_fields(request.options).values() for name in names if "." in name)
    return stream_of(
        (_record(line, value, size, nested, file.name) for line, value, size in values), file, request
    )


def _record(line: int, value: object, size: int, nested: tuple[str, ...], file: str) -> Record:
    if not isinstance(value, tuple):
        raise InputError(f"this is not a JSON object with named fields. {_SHAPES}", file=file, line=line)
    pairs = list(_opened(value, "", nested)) if nested else value
    fields, values = zip(*pairs, strict=True) if pairs else ((), ())
    return line, fields, values, size


def _opened(
    pairs: tuple[tuple[str, object], ...], prefix: str, nested: tuple[str, ...]
) -> Iterator[tuple[str, object]]:
    """The fields, with those of an inner object in its place if an option names one: 'translation.de'."""
    for key, value in pairs:
        if isinstance(value, tuple) and any(name.startswith(f"{prefix}{key}.") for name in nested):
            yield from _opened(value, f"{prefix}{key}.", nested)
        else:
            yield prefix + key, value


def _lines(file: TextFile) -> Iterator[tuple[int, object, int]]:
    for number, line in enumerate(file.lines(), 1):
        if line and not line.isspace():
            try:
                yield number, _DECODER.decode(line.removeprefix("\ufeff")), len(line)
            except (json.JSONDecodeError, RecursionError) as error:
                raise _invalid(error, file.name, number) from None


def _array(file: TextFile) -> Iterator[tuple[int, object, int]]:
    text = file.read()
    at = counted = 0
    line, expected = 1, "["
    try:
        while (mark := _PUNCTUATION.match(text, at)) and mark[1] == expected:
            at = mark.end()
            if mark[1] == "[" and text.startswith("]", at):
                return
            line, counted = line + text.count("\n", counted, at), at
            value, at = _DECODER.raw_decode(text, at)
            yield line, value, at - counted
            expected = ","
        if not mark or mark[1] != "]":
            raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
        if mark.end() < len(text):
            raise json.JSONDecodeError("Extra data", text, mark.end())
    except json.JSONDecodeError as error:
        raise _invalid(error, file.name, error.lineno) from None
    except RecursionError as error:
        raise _invalid(error, file.name, line) from None


def _invalid(error: Exception, file: str, line: int) -> InputError:
    cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too deep"
    return InputError(
        f"this is not valid JSON ({cause}). Check that the file is not truncated. {_SHAPES}",
        file=file,
        line=line,
    )
