"""What models have computed, kept by content: a text is run once, and an interrupted run resumes."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from textgauge.core.errors import InputError, issue_warning
from textgauge.core.metric import Array
from textgauge.io.cache import KEY_SIZE, Chunk, RowCache, joined, look_up
from textgauge.io.download import cache_folder
from textgauge.io.progress import report_step
from textgauge.metrics.neural.loading import MODEL_LOCK

SWITCH = "TEXTGAUGE_NEURAL_CACHE"
_SECONDS_AT_RISK = 10.0
_on_disk = ContextVar("on_disk", default=True)

Item = TypeVar("Item", bound=str | tuple[object, ...])
# Gives, batch by batch and in any order, indices into its argument and a row for each.
Computation = Callable[[Sequence[Item]], Iterable[tuple[Sequence[int], Array]]]


@contextmanager
def kept_on_disk(allowed: bool) -> Iterator[None]:
    """Unless `allowed`, the cache's folder is neither read nor written meanwhile."""
    token = _on_disk.set(allowed)
    try:
        yield
    finally:
        _on_disk.reset(token)


def remembered(identity: str, items: Sequence[Item], compute: Computation[Item], *, work: str) -> Array:
    """A row for each of some items. `compute` gets those that are new, each once.

    `identity` holds all else that the rows depend on, with a number to raise when their meaning changes.
    """
    digests = (hashlib.sha256(ascii(item).encode()).digest()[:KEY_SIZE] for item in items)
    keys = np.frombuffer(b"".join(digests), f"S{KEY_SIZE}")
    with MODEL_LOCK:
        on_disk = _on_disk.get() and os.environ.get(SWITCH, "").lower() not in ("0", "off", "false", "no")
        store = _store(cache_folder() / "neural" if on_disk else None)
        chunks, missing = look_up(store, identity, keys)
        saved, done, last_saved = len(chunks), 0, time.monotonic()
        try:
            if len(missing):
                report_step(f"by {work}", 0, len(missing))
                for indices, rows in compute([items[at] for at in missing]):
                    if not np.isfinite(rows).all():  # A device's fault must not outlast it in the cache.
                        raise InputError(
                            f"the model {work} gave NaN or infinity. Check its weights, or try "
                            "TEXTGAUGE_DEVICE=cpu."
                        )
                    chunks.append(Chunk(keys[missing[list(indices)]], np.asarray(rows, np.float64)))
                    report_step(f"by {work}", done := done + len(indices), len(missing))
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
    return RowCache(folder, issue_warning)
