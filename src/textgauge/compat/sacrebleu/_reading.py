"""The command's input, read as sacreBLEU reads it: a byte-order mark is text, and a tab starts a column."""

import codecs
import sys
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.io.compression import compression_of, decompress
from textgauge.io.text import codec_name, within_whole_limit

from ._checks import warn


class WrongColumns(InputError):
    """A line has the wrong number of tabs, for which sacreBLEU has an exit status of its own."""


def _lines(data: bytes, name: str, encoding: str, *, any_line_end: bool = False) -> list[str]:
    codec_name(encoding)  # Refuses an unknown one.
    advice = "Name the file's encoding with -e, such as utf-16-le, or convert it to UTF-8."
    try:
        # As a file is read: `data.decode` would take any text of an even size for UTF-16.
        text = codecs.getincrementaldecoder(encoding)().decode(data, final=True)
    except UnicodeDecodeError as error:
        if "BOM" in error.reason:  # Before Python 3.13, a missing mark is a plain UnicodeError.
            raise InputError(f"{error.reason}. {advice}", file=name) from None
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            advice = "This is UTF-16: use -e utf-16, or convert it to UTF-8."
        elif compression_of(data[:10]):
            advice = "This is compressed. Unpack it; only files named .gz are read as they are."
        raise InputError(
            f"byte 0x{error.object[error.start]:02X} is not valid {encoding}. {advice}",
            file=name,
            line=_line_of(error, encoding),
        ) from None
    except UnicodeError as error:
        raise InputError(f"this is not {encoding} ({error}). {advice}", file=name) from None
    if any_line_end:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    elif "\n" not in text and "\r" in text.rstrip():
        message = "has carriage returns but no line feed, so it is one segment. Convert them if it is not."
        warn(f"{name} {message}", "line-ends")
    if "\0" in text:
        warn(
            f"{name} has NUL characters, which are scored as text. If it is UTF-16, use -e utf-16-le.",
            "nul-character",
        )
    if "\x1b" in text:
        warn(
            f"{name} has terminal escape codes, which are scored as text. Write it again without colours.",
            "escape-codes",
        )
    return [line.rstrip() for line in text.removesuffix("\n").split("\n")] if text else []


def _line_of(error: UnicodeDecodeError, encoding: str) -> int | None:
    try:
        return error.object[: error.start].decode(encoding).count("\n") + 1
    except UnicodeError:
        return None


def read_file(path: str, encoding: str) -> list[str]:
    """Return a file's lines, without white space at their ends. A name in .gz means gzip."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot be read: {cause}. Check the path and the file.", file=path) from None
    if path.endswith(".gz"):
        data = b"".join(within_whole_limit(decompress([data], "gzip", file=path), path))
    return _lines(data, path, encoding)


def read_references(paths: list[str], per_line: int, encoding: str) -> list[list[str]]:
    """Return [reference][segment], from a file for each reference or from the columns of one file."""
    if per_line == 1:
        return [read_file(path, encoding) for path in paths]
    rows = [line.split("\t", per_line - 1) for line in read_file(paths[0], encoding)]
    return _columns(rows, per_line, paths[0], "Each line needs as many references as --num-refs says.")


def read_standard_input(encoding: str) -> list[list[str]]:
    """Return the outputs of as many systems as the first line has columns."""
    if sys.stdin is None:
        raise InputError("standard input is closed. Pipe the text in, or name a file with -i.")
    if not (lines := _lines(sys.stdin.buffer.read(), "stdin", encoding, any_line_end=True)):
        warn(
            "standard input is empty, and counts as one empty output. Check the command before the pipe.",
            "empty-input",
        )
        lines = [""]
    rows = [line.split("\t") for line in lines]
    # sacreBLEU leaves the first line's fields unstripped, which --chrf-whitespace can tell.
    rows[1:] = [[field.rstrip() for field in row] for row in rows[1:]]
    return _columns(rows, len(rows[0]), "stdin", "Tabs separate systems here; in a file (-i) they are text.")


def _columns(rows: list[list[str]], count: int, name: str, remedy: str) -> list[list[str]]:
    for number, row in enumerate(rows, 1):
        if len(row) != count:
            raise WrongColumns(
                f"the number of fields is {len(row)}, not {count}. {remedy}", file=name, line=number
            )
    return [[row[column] for row in rows] for column in range(count)]
