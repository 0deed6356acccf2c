"""Lets a stream that can be read only once, such as a pipe, be read again in constant memory."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Generic, TypeVar

from textgauge.core.errors import InputError, advice

T = TypeVar("T")


class Spool(Generic[T]):
    """Keeps items in a temporary file. The latest stays in memory, so a single item needs no file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._written = 0
        self._latest: list[T] = []

    def recording(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            if self._latest:
                self._write(self._latest.pop())
            self._latest.append(item)
            yield item

    def replay(self) -> Iterator[T]:
        if self._file is not None:
            self._file.seek(0)
            for _ in range(self._written):
                yield pickle.load(self._file)
        yield from self._latest

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # A write that failed has been reported.
                self._file.close()

    def _write(self, item: T) -> None:
        from tempfile import TemporaryFile

        try:
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            pickle.dump(item, self._file)
            self._file.flush()
        except OSError as error:
            raise InputError(
                "the texts cannot be kept in a temporary file while their script is found "
                f"({error.strerror}). Name the language{advice(' (-l, language=)')}, which needs no such "
                "file."
            ) from None
        self._written += 1
