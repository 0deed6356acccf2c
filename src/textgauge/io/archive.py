"""A tar archive, plain or compressed, read in one pass. No member's name is ever used as a path."""

import io
import os
import tarfile
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple, Self

from textgauge.core.errors import InputError
from textgauge.io.compression import compression_of, decompress, unpacked_head, with_long_head
from textgauge.io.text import BLOCK_SIZE, TextFile

Chunks = Callable[[], Iterator[bytes]]

MAX_HEADER_BYTES = 10_000_000  # of a member's long name or extended attributes
_EXTENDED_HEADERS = (b"L", b"K", b"x", b"g", b"X")


class Member(NamedTuple):
    name: str
    size: int
    content: IO[bytes] | None  # None for a link or another special file


class MemberText(TextFile):
    """A member's text, from wherever its bytes were kept."""

    def __init__(self, path: str, chunks: Chunks, encoding: str | None, warn: Callable[[str], None]) -> None:
        self._stored = chunks
        super().__init__(path, encoding=encoding, warn=warn)

    def _read(self) -> Generator[bytes, None, None]:
        yield from self._stored()


def is_tar(path: str) -> bool:
    """A pipe is not looked at, since it can be read only once."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            head = unpacked_head(path, tarfile.BLOCKSIZE) or file.read(tarfile.BLOCKSIZE)
            return head[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC)
    return False


def member_texts(path: str, *, encoding: str | None, warn: Callable[[str], None]) -> Iterator[TextFile]:
    """The archive's files, without hidden ones and its README. Each can be read until the next is taken."""
    with open_tar(path) as members:
        for name, _, content in members:
            if content and not os.path.basename(name).upper().startswith((".", "README", "LICENSE")):
                chunks = iter(partial(content.read, BLOCK_SIZE), b"")
                with MemberText(f"{path}/{name}", chunks.__iter__, encoding, warn) as file:
                    yield file


@contextmanager
def open_tar(path: str) -> Iterator[Iterator[Member]]:
    """All members but folders. Each can be read until the next is taken."""
    begun = False

    def members(archive: tarfile.TarFile) -> Iterator[Member]:
        nonlocal begun
        while member := archive.next():
            begun = True
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header.
            # A sparse file's holes take no room in the archive, so no limit on unpacking would hold.
            is_plain = member.isfile() and not member.issparse()
            if not member.isdir():
                content = archive.extractfile(member) if is_plain else None
                yield Member(member.name.removeprefix("./"), member.size, content)

    try:
        with open(path, "rb") as raw:
            head, chunks = with_long_head(iter(partial(raw.read, BLOCK_SIZE), b""), 10)
            if kind := compression_of(head):
                chunks = decompress(chunks, kind, file=path, size=BLOCK_SIZE)
            with tarfile.open(fileobj=_Joined(chunks), mode="r|", tarinfo=_StrictHeader) as archive:
                yield members(archive)
            deque(chunks, maxlen=0)  # The checksum is at the end.
    except FileNotFoundError:
        raise InputError("no such folder or archive. Check the path.", file=path) from None
    except OSError as error:
        remedy = "Check that it is readable, and that the temporary folder (TMPDIR) has room."
        raise InputError(f"{error.strerror}. {remedy}", file=path) from None
    except _LongHeader:
        raise InputError(
            f"a member's header has over {MAX_HEADER_BYTES:,} bytes. Unpack the archive into a folder.",
            file=path,
        ) from None
    except tarfile.TarError as error:
        if begun:
            raise InputError(f"the archive is damaged ({error}). Download it again.", file=path) from None
        remedy = "Name a folder or a .tar, .tar.bz2, .tar.gz or .tar.xz file, and unpack any other archive."
        raise InputError(f"this is not a tar archive. {remedy}", file=path) from None


class _LongHeader(Exception):
    pass


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end, and would lose the members behind it."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None
        except InputError:
            raise
        except (ValueError, IndexError, OverflowError, RecursionError):  # It trusts extended headers.
            raise tarfile.ReadError("invalid extended header") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses, which it calls before it reads an extended header into memory."""
        if self.type in _EXTENDED_HEADERS and self.size > MAX_HEADER_BYTES:
            raise _LongHeader
        return super()._proc_member(archive)  # type: ignore[misc]


class _Joined(io.RawIOBase):
    """Chunks as a file. tarfile's own decompression stops after the first of pbzip2's many streams."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
