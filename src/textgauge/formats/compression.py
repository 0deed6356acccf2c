"""The bytes of a file, decompressed if its first bytes say that it is compressed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Protocol

from textgauge.model.errors import InputError

SUFFIXES = (".gz", ".xz", ".bz2")

# "BZh" could begin a sentence, so the signature of the first block, or of an empty stream, must follow.
_BZIP2_BLOCKS = (b"1AY&SY", b"\x17rE8P\x90")


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def compression_of(head: bytes) -> str | None:
    """'gzip', 'xz', 'bzip2' or None, from a file's first ten bytes."""
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith(b"\xfd7zXZ\x00"):
        return "xz"
    return "bzip2" if head.startswith(b"BZh") and head[4:10] in _BZIP2_BLOCKS else None


def decompress(chunks: Iterable[bytes], kind: str, *, file: str, size: int) -> Iterator[bytes]:
    """Pieces of at most `size` bytes, from every stream that the archive holds.

    The standard library's file objects are not used: they drop a damaged second stream silently.
    """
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
    if stream:
        raise InputError(f"the {kind} archive is truncated. {remedy}", file=file)


def with_long_head(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes if there are as many, and all the chunks again, with those bytes as one."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= size:
            break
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
