"""Cuts the Python API's parallel iterables into the parts of a corpus, and refuses the wrong shapes."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

from textgauge.core.corpus import PART_SIZE, Corpus
from textgauge.core.errors import InputError, plural

_BYTE_ORDER_MARK = "\ufeff"


class _Reader:
    """One argument, read a part at a time."""

    def __init__(self, argument: str, values: Any, *, grouped: bool = False) -> None:
        self.argument = argument
        self.size = 0  # so far
        self._values = entries(argument, values, grouped=grouped)
        self._items = iter(self._values)
        self.length = len(values) if isinstance(values, Sized) else None

    def take(self) -> list[Any]:
        if type(self._values) is list:
            part = self._values[self.size : self.size + PART_SIZE]
        else:
            part = list(islice(self._items, PART_SIZE))
        if self.size == 0 and part:
            part[0] = _unmarked(part[0])
        self.size += len(part)
        return part

    def count_all(self) -> int:
        return self.size + sum(1 for _ in self._items) if self.length is None else self.length


def _unmarked(entry: object) -> object:
    """The first line of a file that was read as plain UTF-8 still has its byte-order mark."""
    if isinstance(entry, list | tuple):
        return [text.removeprefix(_BYTE_ORDER_MARK) if isinstance(text, str) else text for text in entry]
    return entry.removeprefix(_BYTE_ORDER_MARK) if isinstance(entry, str) else entry


def entries(argument: str, values: Any, *, grouped: bool = False) -> Iterable[Any]:
    """What iterating `values` should mean, where iterating it as it is would give something else."""
    if isinstance(values, list | tuple):
        return values
    if getattr(values, "ndim", None) == 0:
        values = values.item()
    if isinstance(values, str | bytes):
        raise InputError(
            f"{argument} is one string, but must have an entry for each segment. Write [{values!r:.40}] with "
            "brackets, or use score_segment for one segment and score_files for files."
        )
    if isinstance(values, os.PathLike):
        raise InputError(f"{argument} is a path. Use score_files, or pass the open file.")
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        remedy = "For several systems, use score_systems." if isinstance(values, Mapping) else "Use a list."
        raise InputError(
            f"{argument} is a {type(values).__name__}, which is no sequence of segments. {remedy}"
        )
    if isinstance(values, io.TextIOBase):
        return _lines(argument, values)
    if hasattr(values, "columns"):  # A data frame would give its columns' names.
        if not grouped or not hasattr(values, "to_numpy"):
            raise InputError(f'{argument} is a whole table. Pick its column, as in table["text"].')
        values = values.to_numpy()
    iterable: Iterable[Any] = values.tolist() if hasattr(values, "tolist") else values
    return iterable


def _lines(argument: str, file: io.TextIOBase) -> Iterator[str]:
    if isinstance(file, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # It has been read from already.
            file.reconfigure(newline="\n")  # By default Python also ends a line at a lone CR.
    try:
        yield from map(str.rstrip, file)
    except UnicodeDecodeError as error:
        raise InputError(
            f"this is not {error.encoding} (byte 0x{error.object[error.start]:02x}). "
            "Open it with its own encoding=.",
            file=str(getattr(file, "name", argument)),
        ) from None


def corpus_parts(
    outputs: Mapping[str, Any],
    *,
    references: Any = None,
    reference_streams: Any = None,
    sources: Any = None,
    documents: Any = None,
    domains: Any = None,
) -> Iterator[Corpus]:
    if references is not None and reference_streams is not None:
        raise InputError("references and reference_streams are both given. Use one of them.")
    systems = {name: _Reader(name, values) for name, values in outputs.items()}
    given = {"references": references, "sources": sources, "documents": documents, "domains": domains}
    others = {
        argument: _Reader(argument, values, grouped=argument == "references")
        for argument, values in given.items()
        if values is not None
    }
    streams = [] if reference_streams is None else _stream_readers(reference_streams)
    readers = [*systems.values(), *streams, *others.values()]
    _require_one_order([*outputs.values(), *given.values()])
    if len({reader.length for reader in readers} - {None}) > 1:
        raise _unequal(readers)

    start = 0
    while True:
        taken = {id(reader): reader.take() for reader in readers}
        sizes = {reader.size for reader in readers}
        if len(sizes) > 1:
            raise _unequal(readers)
        if sizes <= {start}:
            return
        columns = {argument: taken[id(reader)] for argument, reader in others.items()}
        if streams:
            columns["references"] = list(zip(*(taken[id(stream)] for stream in streams), strict=True))
        yield Corpus(
            outputs={name: taken[id(reader)] for name, reader in systems.items()},
            references=columns.get("references"),
            sources=columns.get("sources"),
            documents=[str(label) for label in columns["documents"]] if "documents" in columns else None,
            domains=[str(label) for label in columns["domains"]] if "domains" in columns else None,
            start=start,
            unit="segment",
        )
        (start,) = sizes


def _require_one_order(arguments: Iterable[Any]) -> None:
    """pandas users expect columns to be aligned by their labels, and we pair by position."""
    labels = [list(values.index) for values in arguments if hasattr(values, "iloc")]
    if any(own != labels[0] and set(own) == set(labels[0]) for own in labels[1:]):
        raise InputError(
            "the columns have the same index in different orders. Align them with sort_index(), or pass "
            "lists to pair them by position."
        )


def _stream_readers(reference_streams: Any) -> list[_Reader]:
    streams = list(entries("reference_streams", reference_streams))
    if not streams or any(isinstance(stream, str) for stream in streams):
        raise InputError(
            "reference_streams must be a list of parallel lists or files, such as [first, second]. "
            "For one reference per output, use references=."
        )
    return [_Reader(f"reference_streams[{index}]", stream) for index, stream in enumerate(streams)]


def _unequal(readers: Iterable[_Reader]) -> InputError:
    counts = {reader.argument: reader.count_all() for reader in readers}
    remedy = "Give each one entry per segment."
    if "references" in counts and counts["references"] < max(counts.values()):
        remedy += (
            " If references is a list of parallel lists, as for sacreBLEU, pass it as reference_streams=."
        )
    found = ", ".join(f"{argument} has {plural(count, 'segment')}" for argument, count in counts.items())
    return InputError(f"the inputs differ in length: {found}. {remedy}")
