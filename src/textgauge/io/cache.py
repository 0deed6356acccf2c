"""Rows of numbers on disk, found by what computed them and by the content of their segment.

A shelf is a folder of chunks. A chunk is written whole, named after its checksum and never changed, so
processes need no lock, and a damaged chunk is only work to do again.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError
from textgauge.core.metric import Array
from textgauge.io.output import whole_file

Keys = NDArray[np.bytes_]
KEY_SIZE = 16
# For each of a metric's flags, its message and whether it needs all segments.
FlagNames = tuple[tuple[str, bool], ...]


class Chunk(NamedTuple):
    keys: Keys
    rows: Array  # the statistics, and then a 0 or 1 for each flag
    flags: FlagNames = ()


def joined(chunks: list[Chunk]) -> Chunk:
    """In the order of the keys."""
    keys = np.concatenate([chunk.keys for chunk in chunks])
    order = np.argsort(keys, kind="stable")
    return Chunk(keys[order], np.concatenate([chunk.rows for chunk in chunks])[order], chunks[0].flags)


def look_up(cache: "RowCache | None", identity: str, keys: Keys) -> tuple[list[Chunk], NDArray[np.intp]]:
    """What is known of these keys, and the first place of each other key, in order."""
    distinct, first = np.unique(keys, return_index=True)
    known = cache.find(identity, distinct) if cache else []
    wanted = np.ones(len(distinct), bool)
    for chunk in known:
        wanted[np.searchsorted(distinct, chunk.keys)] = False
    return known, np.sort(first[wanted])


class RowCache:
    """A shelf is read once. If the folder cannot be written, that is said once and the work goes on.

    Without a folder, rows are kept in memory only.
    """

    def __init__(self, folder: Path | None, warn: Callable[[str], None]) -> None:
        self._folder, self._warn = folder, warn
        self._shelves: dict[str, list[Chunk]] = {}
        self._writable = folder is not None

    def find(self, identity: str, keys: Keys) -> list[Chunk]:
        """What is known of these keys, each at most once."""
        found = []
        for chunk in self._shelf(identity):
            at = np.searchsorted(_heads(chunk.keys), _heads(keys)).clip(max=len(chunk.keys) - 1)
            if (known := chunk.keys[at] == keys).any():
                found.append(Chunk(keys[known], chunk.rows[at[known]], chunk.flags))
                keys = keys[~known]
        return found

    def add(self, identity: str, chunk: Chunk) -> None:
        """Its keys are in order."""
        shelf = self._shelf(identity)
        shelf.append(chunk)
        # Merging those of like size keeps the chunks few, however many small ones are added.
        while len(shelf) > 1 and len(shelf[-2].keys) <= 2 * len(shelf[-1].keys):
            shelf[-2:] = [joined(shelf[-2:])]
        if not self._writable:
            return
        head = json.dumps([identity, len(chunk.keys), chunk.flags]).encode()
        content = b"".join([head, b"\n", chunk.keys.tobytes(), chunk.rows.astype("<f8").tobytes()])
        try:
            with whole_file(self._path(identity) / f"{_digest(content)}.rows") as file:
                file.write(content)
        except (InputError, OSError):
            self._writable = False
            self._warn(
                f"{self._folder}: the cache cannot be written, so the next run will score everything again. "
                "Set TEXTGAUGE_CACHE to another folder."
            )

    def _path(self, identity: str) -> Path:
        assert self._folder is not None
        return self._folder / _digest(identity.encode(errors="backslashreplace"))

    def _shelf(self, identity: str) -> list[Chunk]:
        if identity not in self._shelves:
            paths: list[Path] = []
            with suppress(OSError):
                paths = sorted(self._path(identity).glob("*.rows")) if self._folder else []
            chunks = [chunk for path in paths if (chunk := _read(path, identity))]
            alike = len({(chunk.rows.shape[1], chunk.flags) for chunk in chunks}) == 1
            self._shelves[identity] = [joined(chunks)] if alike else []
        return self._shelves[identity]


def _heads(keys: Keys) -> NDArray[np.uint64]:
    """In the keys' order, and quicker to search. Should two be equal, one row is computed again."""
    return np.ascontiguousarray(keys).view(">u8")[:: KEY_SIZE // 8].astype(np.uint64)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _read(path: Path, identity: str) -> Chunk | None:
    with suppress(OSError, ValueError, TypeError):
        content = path.read_bytes()
        if _digest(content) != path.stem:
            path.unlink()
            return None
        head, _, body = content.partition(b"\n")
        owner, count, flags = json.loads(head)
        if owner == identity:
            keys = np.frombuffer(body, f"S{KEY_SIZE}", count)
            rows = np.frombuffer(body, "<f8", offset=KEY_SIZE * count).reshape(count, -1)
            return Chunk(keys, rows, tuple(map(tuple, flags)))
    return None
