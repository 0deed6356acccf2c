"""Hold the judged texts of a file, which are most of its size, on disk until their keys are settled."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Self

import numpy as np
import polars as pl

from textgauge.core.errors import InputError

_KEPT_IN_MEMORY = 16_000_000  # bytes


class TextSpool:
    """Numbers pairs of a source and an output, and gives them back by number. Use it in a `with` block."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._parts: list[tuple[range, int, int]] = []  # the numbers of each, its offset and its size
        self._count = self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # A write that failed is tried again here.
            self._file.close()

    def add(self, rows: pl.DataFrame) -> pl.Series:
        """Keep the `source` and `output` of these rows, and return the column `text` with their numbers."""
        data = BytesIO()
        rows.select(pl.col("source", "output").fill_null("")).write_ipc_stream(data, compression="lz4")
        numbers = range(self._count, self._count + rows.height)
        try:
            self._file.seek(self._size)
            size = self._file.write(data.getbuffer())
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"the judged texts cannot be held in this temporary folder: {error.strerror or error}. Make "
                "room there, or set TMPDIR to another folder.",
                file=gettempdir(),
            ) from None
        self._parts.append((numbers, self._size, size))
        self._count, self._size = numbers.stop, self._size + size
        return pl.int_range(numbers.start, numbers.stop, dtype=pl.UInt32, eager=True).alias("text")

    def with_texts(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yield the rows in parts, in the order of `text`, with `source` and `output` in its place."""
        rows = rows if rows["text"].is_sorted() else rows.sort("text")
        wanted = rows["text"].to_numpy()
        for numbers, offset, size in self._parts:
            start, end = wanted.searchsorted(np.array([numbers.start, numbers.stop], wanted.dtype)).tolist()
            if start < end:
                self._file.seek(offset)
                texts = pl.read_ipc_stream(self._file.read(size))[wanted[start:end] - numbers.start]
                yield rows[start:end].drop("text").hstack(texts)
