"""The one way in which text files are read: in blocks, without seeking, and split at LF and CRLF only."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext
from itertools import accumulate, chain
from typing import AnyStr, Self

from textgauge.core.corpus import MAX_SEGMENT_LENGTH
from textgauge.core.errors import InputError, advice
from textgauge.io.compression import compression_of, decompress, with_long_head
from textgauge.io.decoding import codec_name, decode

STDIN = "-"
BLOCK_SIZE = 1 << 17

# A record holds several texts, and JSON may spend six characters on one.
MAX_RECORD_LENGTH = 32 * MAX_SEGMENT_LENGTH
# For the formats that cannot be streamed.
MAX_WHOLE_LENGTH = 500_000_000

_KEPT_UNMEASURED = 30_000_000
_HEAD_LENGTH = 1 << 16


def display_name(path: str) -> str:
    """What messages call a file."""
    return "stdin" if path == STDIN else path


def read_bytes(path: str) -> bytes:
    """A whole file that is not text, decompressed."""
    return b"".join(within_whole_limit(_unpacked(path), path))


def within_whole_limit(pieces: Iterable[AnyStr], path: str) -> Iterator[AnyStr]:
    """The pieces of a file that will be kept whole. A long one is first measured, if it can be read again."""
    length, measured = 0, 0
    for piece in pieces:
        length += len(piece)
        if length > _KEPT_UNMEASURED and not measured and path != STDIN and os.path.isfile(path):
            for measured in accumulate(map(len, _unpacked(path))):
                if measured > MAX_WHOLE_LENGTH:
                    break
        if max(length, measured) > MAX_WHOLE_LENGTH:
            raise InputError(
                f"the file would be read whole, and has over {MAX_WHOLE_LENGTH:,} bytes. Split it, or "
                f"{advice('give `textgauge score`', page='use')} a format that is streamed: plain text, "
                "CSV, TSV or JSON Lines.",
                file=display_name(path),
            )
        yield piece


def _unpacked(path: str) -> Iterator[bytes]:
    head, chunks = with_long_head(_chunks(path), 10)
    kind = compression_of(head)
    return decompress(chunks, kind, file=display_name(path), size=BLOCK_SIZE) if kind else chunks


def _chunks(path: str) -> Generator[bytes, None, None]:
    name = display_name(path)
    try:
        if path == STDIN and sys.stdin is None:
            raise InputError("standard input is closed. Pipe the text in, or name a file.")
        with nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as stream:
            while chunk := stream.read(BLOCK_SIZE):
                yield chunk
    except FileNotFoundError:
        raise InputError("no such file. Check the path.", file=name or "''") from None
    except IsADirectoryError:
        raise InputError("this is a directory. Name the files in it.", file=name) from None
    except PermissionError:
        raise InputError("permission denied. Make the file readable.", file=name) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}.", file=name) from None


class TextFile:
    """A file, a pipe or standard input ('-'), to be read once. Use it in a `with` statement.

    It is opened by the first read, and every fault is an InputError.
    """

    def __init__(self, path: str, *, encoding: str | None = None, warn: Callable[[str], None]) -> None:
        self.path = path
        self.name = display_name(path)
        self.encoding = encoding
        self.warn = warn
        # If so, byte-order marks and colour codes inside the file do no harm, and need no warning.
        self.is_normalized_later = False
        self._chunks = self._read()
        self._blocks = self._decode(None if encoding is None else codec_name(encoding))
        self._head = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._chunks.close()

    def head(self) -> str:
        """The first 65,536 characters, without using them up. Call it before reading on."""
        while len(self._head) < _HEAD_LENGTH and (block := next(self._blocks, "")):
            self._head += block
        return self._head[:_HEAD_LENGTH]

    def read(self) -> str:
        """The whole text, with its line ends as written."""
        return "".join(within_whole_limit(self.blocks(), self.path))

    def blocks(self) -> Iterator[str]:
        """The same text in pieces, none of them empty."""
        head, self._head = self._head, ""
        return chain([head] if head else [], self._blocks)

    def lines(self, limit: int = MAX_RECORD_LENGTH) -> Iterator[str]:
        """Each line, without its LF or CRLF. One of more than `limit` characters is refused."""
        return chain.from_iterable(self.batches(limit))

    def batches(self, limit: int = MAX_RECORD_LENGTH) -> Iterator[list[str]]:
        """The same lines, a block's worth at a time. No batch is empty."""
        count = 0

        def lines_read() -> int:
            return count

        for text in self.joined_batches(lines_read, limit):
            lines = text.split("\n")
            count += len(lines)
            yield lines

    def joined_batches(self, lines_read: Callable[[], int], limit: int = MAX_RECORD_LENGTH) -> Iterator[str]:
        """The same batches, each with LF between its lines. Whoever splits them counts them, for messages."""
        rest, marked, coloured = "", self.is_normalized_later, self.is_normalized_later
        pending: list[str] = []  # A long line is put together once, not for each of its blocks.
        length = 0
        for block in chain(self.blocks(), [""]):
            pending.append(block)
            length += len(block)
            if block and length <= limit and "\n" not in block:
                continue
            text, count = "".join(pending), lines_read()
            if not marked and (at := text.find("\ufeff")) >= 0:
                marked = self._warn_of_mark(text, at, count)
            if not coloured and "\x1b" in text:
                coloured = True
                line = count + text.count("\n", 0, text.index("\x1b")) + 1
                self.warn(
                    f"{self.name}, line {line}: found a terminal escape code, which counts as text. If it is "
                    "a colour code, write the file again without colours."
                )
            if "\r" in text:
                text = text.replace("\r\n", "\n")
            whole, ended, rest = text.rpartition("\n")
            pending, length = [rest], len(rest)
            if len(text) > limit:
                self._check_lengths(text.removesuffix("\r").split("\n"), count, limit, ended=bool(ended))
            if ended:
                yield whole
        if rest:
            if not lines_read():
                self._refuse_carriage_returns(rest)
            yield rest

    def _read(self) -> Generator[bytes, None, None]:
        return _chunks(self.path)

    def _decode(self, encoding: str | None) -> Iterator[str]:
        head, chunks = with_long_head(self._chunks, 10)
        if kind := compression_of(head):
            chunks = decompress(chunks, kind, file=self.name, size=BLOCK_SIZE)
        try:
            yield from decode(chunks, file=self.name, encoding=encoding, warn=self.warn)
        except InputError:
            if kind:
                # A damaged archive gives bad bytes before its checksum fails, and the damage is the cause.
                deque(chunks, maxlen=0)
            raise

    def _check_lengths(self, lines: list[str], before: int, limit: int, *, ended: bool) -> None:
        if max(map(len, lines)) <= limit:
            return
        if not before and not ended:
            self._refuse_carriage_returns(lines[0])
        raise InputError(
            f"the line is longer than {limit:,} characters. Check that this is the right file, and that "
            "each segment is on a line of its own.",
            file=self.name,
            line=before + next(number for number, line in enumerate(lines, 1) if len(line) > limit),
        )

    def _refuse_carriage_returns(self, only_line: str) -> None:
        if "\r" in only_line.rstrip("\r"):
            raise InputError(
                "there are carriage returns (CR) but no line feed, so this may be one line or many. If CR "
                "ends its lines, convert them (tr '\\r' '\\n'). If it is one line, end it with a newline.",
                file=self.name,
            )

    def _warn_of_mark(self, text: str, start: int, before: int) -> bool:
        at = 0 if start == 0 else text.find("\n\ufeff", start - 1) + 1 or None
        if at is not None:
            line = before + text.count("\n", 0, at) + 1
            self.warn(
                f"{self.name}, line {line}: the line begins with a byte-order mark (U+FEFF), which counts "
                "as text there. If files were concatenated, remove their marks."
            )
        return at is not None
