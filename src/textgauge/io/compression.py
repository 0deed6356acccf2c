"""The bytes of a file, decompressed if its first bytes say that it is compressed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from textgauge.core.errors import InputError

SUFFIXES = (".gz", ".xz", ".bz2")

# What a file may unpack to: a fixed amount, and more for each of its bytes that has been read. The fixed
# amount admits a test set that was concatenated a thousand times, which xz packs into little more than one.
# Lines count apart, since a reader that keeps them spends a hundred bytes on an empty one.
FREE_BYTES, FREE_LINES = 500_000_000, 20_000_000
# gzip sees only 32 kB back, so it packs a repeated text less well than the others do.
BYTES_PER_BYTE, LINES_PER_BYTE = {"gzip": 250, "xz": 1000, "bzip2": 1000}, 100
# The start of a file is unpacked on trial, once it has given more than ordinary text would. That is after
# a line has passed its limit, which is quicker to find and says more.
_TRIED_BYTES, _SUSPECT_BYTES, _SUSPECT_LINES = 2_000_000, 40_000_000, 300_000
_STEP = 1 << 16  # of compressed bytes, so that the limits do not depend on how a caller reads

# "BZh" could begin a sentence, so the signature of the first block, or of an empty stream, must follow.
_BZIP2_BLOCKS = (b"1AY&SY", b"\x17rE8P\x90")


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Overgrown(InputError):
    """A compressed file unpacks to more than the limits allow."""


@dataclass
class _Growth:
    kind: str
    file: str
    packed: int = 0
    unpacked: int = 0
    lines: int = 0

    def taken(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            for at in range(0, len(chunk), _STEP):
                self.packed += len(step := chunk[at : at + _STEP])
                yield step

    def add(self, piece: bytes) -> None:
        self.unpacked += len(piece)
        self.lines += piece.count(b"\n")
        for count, limit, unit in (
            (self.unpacked, FREE_BYTES + BYTES_PER_BYTE[self.kind] * self.packed, "bytes"),
            (self.lines, FREE_LINES + LINES_PER_BYTE * self.packed, "lines"),
        ):
            if count > limit:
                raise Overgrown(
                    f"{self.packed:,} compressed bytes unpack to over {limit:,} {unit}, which is the limit "
                    "for so few. If the file really repeats itself that much, unpack it first.",
                    file=self.file,
                )


def compression_of(head: bytes) -> str | None:
    """'gzip', 'xz', 'bzip2' or None, from a file's first ten bytes."""
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith(b"\xfd7zXZ\x00"):
        return "xz"
    return "bzip2" if head.startswith(b"BZh") and head[4:10] in _BZIP2_BLOCKS else None


def decompress(chunks: Iterable[bytes], kind: str, *, file: str, size: int) -> Iterator[bytes]:
    """Pieces of at most `size` bytes, from every stream that the archive holds, within the limits."""
    start, chunks = with_long_head(iter(chunks), _TRIED_BYTES)
    start = start[:_TRIED_BYTES]
    growth, tried = _Growth(kind, file), False
    for piece in _pieces(growth.taken(chunks), kind, file, size):
        growth.add(piece)
        is_suspect = growth.unpacked > _SUSPECT_BYTES or growth.lines > _SUSPECT_LINES
        if is_suspect and not tried and growth.packed <= len(start):
            # Unpacking is much quicker than any reader, so a trial refuses before memory has filled.
            tried, trial = True, _Growth(kind, file)
            deque(map(trial.add, _pieces(trial.taken([start]), kind, file, size, whole=False)), maxlen=0)
        yield piece


def _pieces(
    chunks: Iterable[bytes], kind: str, file: str, size: int, *, whole: bool = True
) -> Iterator[bytes]:
    """The standard library's file objects are not used: they drop a damaged second stream silently."""
    start, failure = _codec(kind)
    stream: _Decompressor | None = None
    remedy = "Download or compress it again."
    for data in chunks:
        # Zeros between streams are padding.
        while data := data if stream else data.lstrip(b"\0"):
            stream = stream or start()
            try:
                yield stream.decompress(data, size)
                # zlib hands unread input back, while the others keep it.
                while not stream.eof and (
                    piece := stream.decompress(getattr(stream, "unconsumed_tail", b""), size)
                ):
                    yield piece
            except failure as error:
                raise InputError(f"the {kind} archive is corrupt ({error}). {remedy}", file=file) from None
            data, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
    if stream and whole:
        raise InputError(f"the {kind} archive is truncated. {remedy}", file=file)


def with_long_head(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes if there are as many, and all the chunks again, with those bytes as one."""
    taken = bytearray()
    for chunk in chunks:
        taken += chunk
        if len(taken) >= size:
            break
    head = bytes(taken)
    return head, chain([head], chunks)


def unpacked_head(path: str, size: int) -> bytes:
    """The first bytes of what a compressed file holds. Empty for any other file."""
    with suppress(OSError), open(path, "rb") as file:
        if kind := compression_of(file.peek(10)):
            pieces = decompress(iter(file.read1, b""), kind, file=path, size=size)
            return with_long_head(pieces, size)[0][:size]
    return b""


def _codec(kind: str) -> tuple[Callable[[], _Decompressor], type[Exception]]:
    if kind == "gzip":
        import zlib

        return lambda: zlib.decompressobj(zlib.MAX_WBITS | 16), zlib.error
    if kind == "xz":
        import lzma

        return lzma.LZMADecompressor, lzma.LZMAError
    import bz2

    return bz2.BZ2Decompressor, OSError
