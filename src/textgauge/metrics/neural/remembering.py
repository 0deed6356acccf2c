"""What models have computed, kept by content: a text is run once, and an interrupted run resumes."""

import hashlib
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from textgauge.formats.downloads import cache_folder
from textgauge.formats.row_cache import KEY_SIZE, Chunk, RowCache, joined
from textgauge.model.errors import InputWarning
from textgauge.model.metric import Array
from textgauge.model.steps import report_step

SWITCH = "TEXTGAUGE_NEURAL_CACHE"
_SECONDS_AT_RISK = 10.0
_LOCK = threading.RLock()  # Tokenizers cannot be shared between threads, and a network uses every core.

Item = TypeVar("Item", bound=str | tuple[object, ...])
# Gives, batch by batch and in any order, indices into its argument and a row for each.
Computation = Callable[[Sequence[Item]], Iterable[tuple[Sequence[int], Array]]]


def remembered(identity: str, items: Sequence[Item], compute: Computation[Item], *, work: str) -> Array:
    """A row for each of some items. `compute` gets those that are new, each once.

    `identity` holds all else that the rows depend on, with a number to raise when their meaning changes.
    """
    digests = (hashlib.sha256(ascii(item).encode()).digest()[:KEY_SIZE] for item in items)
    keys = np.frombuffer(b"".join(digests), f"S{KEY_SIZE}")
    distinct, first = np.unique(keys, return_index=True)
    with _LOCK:
        store = _store(None if os.environ.get(SWITCH) in ("0", "off", "false") else cache_folder() / "neural")
        chunks = store.find(identity, distinct)
        new = np.ones(len(distinct), bool)
        for chunk in chunks:
            new[np.searchsorted(distinct, chunk.keys)] = False
        missing = np.sort(first[new])
        saved, done, last_saved = len(chunks), 0, time.monotonic()
        try:
            if len(missing):
                report_step(work, 0, len(missing))
                for indices, rows in compute([items[at] for at in missing]):
                    chunks.append(Chunk(keys[missing[list(indices)]], np.asarray(rows, np.float64)))
                    report_step(work, done := done + len(indices), len(missing))
                    if time.monotonic() - last_saved > _SECONDS_AT_RISK:
                        store.add(identity, joined(chunks[saved:]))
                        saved, last_saved = len(chunks), time.monotonic()
        finally:
            if chunks[saved:]:
                store.add(identity, joined(chunks[saved:]))
    known = joined(chunks)
    return known.rows[np.searchsorted(known.keys, keys)]


@cache
def _store(folder: Path | None) -> RowCache:
    return RowCache(folder, lambda message: warnings.warn(message, InputWarning, stacklevel=1))
