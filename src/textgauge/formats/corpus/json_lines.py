"""JSON Lines, and a JSON array of objects. Both are streamed."""

import json
import re
from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.formats.corpus.options import Request, named_fields
from textgauge.formats.corpus.records import Number, Record, stream_of
from textgauge.formats.corpus.stream import Stream, too_deep
from textgauge.io.text import MAX_RECORD_LENGTH, TextFile

# Objects become tuples of pairs, so that a repeated key is seen. Python writes a missing value as NaN.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_NOT_SPACE = re.compile(r"\S")
_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])', re.DOTALL)
# Of a longer record, the end is found before it is parsed: its values may take fifty times the room.
_PARSED_ON_TRIAL = 1 << 18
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
    window = _Window(file)
    window.skip("[")
    more = window.peek() != "]"
    while more:
        yield window.value()
        more = window.skip(",")
    if not window.skip("]"):
        raise window.invalid("Expecting ',' or ']'")
    if window.peek():
        raise window.invalid("Extra data")


class _Window:
    """The part of a file's text that is being parsed."""

    def __init__(self, file: TextFile) -> None:
        self._file, self._blocks = file.name, file.blocks()
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0  # the line at that place in the text
        self._column = 0  # characters between the last line feed and the text's start

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self) -> tuple[int, object, int]:
        self.peek()
        while True:
            line, start = self._current_line(), self._at
            try:
                value, self._at = _DECODER.raw_decode(self._text, start)
            except RecursionError as error:
                raise _invalid(error, self._file, line) from None
            except json.JSONDecodeError as error:
                # Only a string, or a short token such as -Infinity, is faulted before the place of a cut.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut and len(self._text) - start > min(_PARSED_ON_TRIAL, MAX_RECORD_LENGTH):
                    extended = self._extend_to_end()
                else:
                    extended = cut and self._extend()
                if not extended:
                    self._at = error.pos
                    raise self.invalid(error.msg) from None
            else:
                if self._at - start > MAX_RECORD_LENGTH:
                    raise self._too_long(line)
                return line, value, self._at - start

    def _extend_to_end(self) -> bool:
        """Reads on until the record's brackets are closed. Returns whether there was more to read."""
        extended, depth, scanned = False, 0, 0
        while True:
            while found := _TO_BRACKET.match(self._text, self._at + scanned):
                depth, scanned = depth + (1 if found[1] in "[{" else -1), found.end() - self._at
                if depth <= 0:
                    return extended
            if len(self._text) - self._at > MAX_RECORD_LENGTH:
                raise self._too_long(self._current_line())
            if not self._extend():
                return extended
            extended = True

    def _too_long(self, line: int) -> InputError:
        return InputError(
            f"the record is longer than {MAX_RECORD_LENGTH:,} characters. Check that its quotes and brackets "
            f"are closed. {_SHAPES}",
            file=self._file,
            line=line,
        )

    def invalid(self, cause: str) -> InputError:
        error = json.JSONDecodeError(cause, self._text, self._at)
        error.colno += self._column if error.lineno == 1 else 0
        return _invalid(error, self._file, self._current_line())

    def _current_line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _extend(self) -> bool:
        """Drops what is parsed and doubles the rest, so that a long record is parsed only a few times."""
        rest = len(self._text) - self._at
        blocks, wanted = [], min(rest, MAX_RECORD_LENGTH - rest)
        while wanted >= 0 and (block := next(self._blocks, "")):
            blocks.append(block)
            wanted -= len(block)
        if blocks:
            self._current_line()
            feed = self._text.rfind("\n", 0, self._at)
            self._column = self._at - feed - 1 + (self._column if feed < 0 else 0)
            self._text, self._at, self._counted = "".join([self._text[self._at :], *blocks]), 0, 0
        return bool(blocks)


def _invalid(error: json.JSONDecodeError | RecursionError, file: str, line: int) -> InputError:
    if isinstance(error, RecursionError):
        return too_deep(file, line, "JSON")
    return InputError(
        f"this is not valid JSON ({error.msg}: column {error.colno}). Check that the file is not truncated. "
        f"{_SHAPES}",
        file=file,
        line=line,
    )
