"""Read the files of a tar archive, plain or compressed, or of a folder, behind one interface.

An archive is read in one pass. Nothing is extracted, so no member's name is ever used as a path.
"""

import io
import os
import tarfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from textgauge.core.errors import InputError, Warn
from textgauge.io.compression import SUFFIXES, decompressed, unpacked_head
from textgauge.io.output import atomic_write
from textgauge.io.text import BLOCK_SIZE, MAX_WHOLE_LENGTH, TextFile

MAX_HEADER_BYTES = 10_000_000  # of a member's long name or extended attributes
_EXTENDED_HEADERS = (b"L", b"K", b"x", b"g", b"X")

# Gives a file's bytes in pieces, anew on each call.
ChunkSource = Callable[[], Iterable[bytes]]


class TarMember(NamedTuple):
    """A member of an archive. Its content can be read until the next member is taken."""

    name: str
    size: int
    content: IO[bytes] | None  # None for a link or another special file


class StoredFile(NamedTuple):
    """A file on disk, or an archive's member whose bytes were kept. It can be opened many times."""

    path: str  # of a member: the archive's path, then its own
    read_chunks: ChunkSource | None = None

    def open(self, encoding: str | None, warn: Warn) -> TextFile:
        chunks = self.read_chunks() if self.read_chunks else None
        return TextFile(self.path, encoding=encoding, warn=warn, chunks=chunks)


class ListedFile(NamedTuple):
    """A file somewhere below a folder, or in an archive."""

    folders: tuple[str, ...]  # that lead to it
    name: str
    file: StoredFile | None  # None for a link or another special file, and for a member that was not kept


class FileTree:
    """Many small text files, by their paths in a folder or in a tar archive of that folder."""

    def __init__(self, path: Path, *, warn: Warn) -> None:
        self._path, self._warn = path, warn
        self._members = None if path.is_dir() else tar_members(path)

    def open(self, name: str) -> TextFile:
        """Return the file of that name. In a folder, it may also have the suffix of a compression."""
        path = f"{self._path}/{name}"
        if self._members is None:
            existing = (path + suffix for suffix in ("", *SUFFIXES) if os.path.exists(path + suffix))
            return TextFile(next(existing, path), warn=self._warn)
        if name not in self._members:
            raise InputError(f"the archive lacks {name}. Download it again.", file=str(self._path))
        return TextFile(path, warn=self._warn, chunks=[self._members[name]])


def list_folder(root: str) -> Iterator[ListedFile]:
    """Yield every file at any depth that is not hidden. A folder with several links is visited once."""
    waiting: deque[tuple[str, tuple[str, ...]]] = deque([(root, ())])
    visited = set()
    while waiting:
        path, folders = waiting.popleft()
        if (real_path := os.path.realpath(path)) in visited:
            continue
        visited.add(real_path)
        try:
            for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
                if _is_hidden(entry.name):
                    continue
                if entry.is_dir():
                    waiting.append((entry.path, (*folders, entry.name)))
                else:
                    yield ListedFile(folders, entry.name, StoredFile(entry.path) if entry.is_file() else None)
        except OSError as error:
            raise InputError(f"{error.strerror}. Make it readable.", file=error.filename or path) from None


def list_archive(path: str, keep: Callable[[TarMember], ChunkSource | None]) -> Iterator[ListedFile]:
    """Yield every member that is not hidden. `keep` may store its bytes, and then says how to read them."""
    with open_tar(path) as members:
        for member in members:
            *folders, name = member.name.split("/")
            if not any(map(_is_hidden, (*folders, name))):
                read_chunks = keep(member)
                file = StoredFile(f"{path}/{member.name}", read_chunks) if read_chunks else None
                yield ListedFile(tuple(folders), name, file)


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def is_tar(path: str) -> bool:
    """Tell whether a file is a tar archive. A pipe is not looked at, since it can be read only once."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            head = unpacked_head(path, tarfile.BLOCKSIZE) or file.read(tarfile.BLOCKSIZE)
            return head[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC)
    return False


def member_texts(path: str, *, encoding: str | None, warn: Warn) -> Iterator[TextFile]:
    """Yield an archive's files, but no hidden one or README. Each can be read until the next is taken."""
    with open_tar(path) as members:
        for name, _, content in members:
            if content and not os.path.basename(name).upper().startswith((".", "README", "LICENSE")):
                yield TextFile(f"{path}/{name}", encoding=encoding, warn=warn, chunks=chunks_of(content))


def tar_members(path: Path, *, below: str = "") -> dict[str, bytes]:
    """Return the regular files in a folder of the archive's top folder, by their paths from there."""
    contents, total_size = {}, 0
    with open_tar(str(path)) as members:
        for member in members:
            name = member.name.partition("/")[2]
            if not member.content or not name.startswith(below):
                continue
            total_size += member.size
            if total_size > MAX_WHOLE_LENGTH:
                raise InputError(
                    f"its files are kept in memory, and have over {MAX_WHOLE_LENGTH:,} bytes. Unpack it into "
                    "a folder.",
                    file=str(path),
                )
            contents[name.removeprefix(below)] = member.content.read()
    return contents


def write_tar(members: Mapping[str, bytes], path: Path) -> None:
    """Write an archive whose top folder is named after the file."""
    with atomic_write(path) as file, tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in sorted(members.items()):
            member = tarfile.TarInfo(f"{path.stem}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the rest of an open file, a block at a time."""
    return iter(partial(stream.read, BLOCK_SIZE), b"")


@contextmanager
def open_tar(path: str) -> Iterator[Iterator[TarMember]]:
    """Give an iterator over all members but folders. Within the block, every fault is an InputError."""
    has_member = False

    def members(archive: tarfile.TarFile) -> Iterator[TarMember]:
        nonlocal has_member
        while member := archive.next():
            has_member = True
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header.
            # A sparse file's holes take no room in the archive, so no limit on unpacking would hold.
            is_plain = member.isfile() and not member.issparse()
            if not member.isdir():
                content = archive.extractfile(member) if is_plain else None
                yield TarMember(member.name.removeprefix("./"), member.size, content)

    try:
        with open(path, "rb") as raw:
            # tarfile's own decompression has no limit, and stops after the first of pbzip2's many streams.
            chunks = decompressed(chunks_of(raw), path)
            with tarfile.open(fileobj=_ChunkReader(chunks), mode="r|", tarinfo=_StrictHeader) as archive:
                yield members(archive)
            deque(chunks, maxlen=0)  # The checksum is at the end.
    except FileNotFoundError:
        raise InputError("no such folder or archive. Check the path.", file=path) from None
    except OSError as error:
        remedy = "Check that it is readable, and that the temporary folder (TMPDIR) has room."
        raise InputError(f"{error.strerror}. {remedy}", file=path) from None
    except _HeaderTooLong:
        raise InputError(
            f"a member's header has over {MAX_HEADER_BYTES:,} bytes. Unpack the archive into a folder.",
            file=path,
        ) from None
    except tarfile.TarError as error:
        if has_member:
            raise InputError(f"the archive is damaged ({error}). Download it again.", file=path) from None
        remedy = "Name a folder or a .tar, .tar.bz2, .tar.gz or .tar.xz file, and unpack any other archive."
        raise InputError(f"this is not a tar archive. {remedy}", file=path) from None


class _HeaderTooLong(Exception):
    """An extended header is longer than `MAX_HEADER_BYTES`."""


class _StrictHeader(tarfile.TarInfo):
    """A header whose damage is an error. tarfile takes it for the end, and loses the members behind it."""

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
        """Check the size of an extended header. tarfile calls this hook before it reads one into memory."""
        if self.type in _EXTENDED_HEADERS and self.size > MAX_HEADER_BYTES:
            raise _HeaderTooLong
        return super()._proc_member(archive)  # type: ignore[misc]


class _ChunkReader(io.RawIOBase):
    """Chunks of bytes as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._unread = filter(None, chunks), memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        unread = self._unread or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(unread))
        buffer[:size], self._unread = unread[:size], unread[size:]
        return size
