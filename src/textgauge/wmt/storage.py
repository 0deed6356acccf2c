"""The files of a folder or of a tar archive, behind one interface."""

import io
import os
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

from textgauge.core.errors import InputError
from textgauge.io.archive import StoredFile, chunks_of, open_tar
from textgauge.io.text import BLOCK_SIZE

# Memory for the distinct lines of an archive's hybrids, and what one costs besides its bytes.
_LINE_BUDGET, _LINE_OVERHEAD = 64 << 20, 130
_LARGEST_PACKED = 16 << 20


Chunks = Callable[[], Iterator[bytes]]


class Entry(NamedTuple):
    name: str
    is_hybrid: bool
    file: StoredFile | None  # None for a link or another special file that is not read


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _holds_hybrids(folder: str) -> bool:
    return len(folder) == 2 and folder[0] in "HI" and folder[1] in "0123456789"


def folder_entries(root: str) -> Iterator[Entry]:
    """Every file at any depth. A folder that several links lead to is visited once."""
    waiting, seen = deque([(root, False)]), set()
    while waiting:
        folder, is_hybrid = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
            for entry in entries:
                if _is_hidden(entry.name):
                    continue
                if entry.is_dir():
                    waiting.append((entry.path, is_hybrid or _holds_hybrids(entry.name)))
                else:
                    yield Entry(entry.name, is_hybrid, StoredFile(entry.path) if entry.is_file() else None)
        except OSError as error:
            raise InputError(f"{error.strerror}. Make it readable.", file=error.filename or folder) from None


def archive_entries(path: str, spool: IO[bytes], wanted: Callable[[str], object]) -> Iterator[Entry]:
    """Every member, in one pass. Those with a `wanted` name are kept in `spool`, an empty file."""
    store = _Store(spool)
    with open_tar(path) as members:
        for member in members:
            *folders, name = member.name.split("/")
            if any(map(_is_hidden, (*folders, name))):
                continue
            is_hybrid, file = any(map(_holds_hybrids, folders)), None
            if member.content and wanted(name):
                keep = store.pack if is_hybrid and member.size <= _LARGEST_PACKED else store.copy
                file = StoredFile(f"{path}/{member.name}", keep(member.content))
            yield Entry(name, is_hybrid, file)


class _Store:
    """Keeps members' bytes. A hybrid is kept as the numbers of its lines, some thirty times smaller."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._numbers: dict[bytes, int] = {}
        self._lines: list[bytes] = []
        self._room = _LINE_BUDGET

    def copy(self, content: IO[bytes]) -> Chunks:
        start = self._spool.seek(0, os.SEEK_END)
        self._spool.writelines(chunks_of(content))
        return partial(self._read, start, self._spool.tell())

    def pack(self, content: IO[bytes]) -> Chunks:
        data = content.read()
        lines = data.split(b"\n")
        if new := set(lines).difference(self._numbers):
            cost = sum(map(len, new)) + _LINE_OVERHEAD * len(new)
            if cost > self._room:
                return self.copy(io.BytesIO(data))
            self._room -= cost
            self._numbers.update((line, number) for number, line in enumerate(new, len(self._lines)))
            self._lines += new
        numbers = array("I", map(self._numbers.__getitem__, lines))
        return partial(self._unpack, self.copy(io.BytesIO(numbers.tobytes())))

    def _read(self, start: int, end: int) -> Iterator[bytes]:
        for at in range(start, end, BLOCK_SIZE):
            self._spool.seek(at)
            yield self._spool.read(min(BLOCK_SIZE, end - at))

    def _unpack(self, packed: Chunks) -> Iterator[bytes]:
        yield b"\n".join(map(self._lines.__getitem__, array("I", b"".join(packed()))))
