"""Segment statistics on disk: a NumPy .npz archive with a JSON index, and no pickled object."""

import json
import lzma
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.metric import Array, Metric
from textgauge.core.results import Result
from textgauge.io.compression import TooLarge
from textgauge.io.output import atomic_write

_FORMAT, _VERSION = "textgauge statistics", 1
# What the arrays may take: a fixed amount, and more for each byte of the file. Real ones pack about 1 to 10.
FREE_BYTES, BYTES_PER_BYTE = 250_000_000, 200
_DAMAGE = (
    *(OSError, ValueError, KeyError, TypeError, EOFError, OverflowError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    RuntimeError,  # JSON that is too deep, or a zip file's encryption or unknown method
    *(SyntaxError, TokenError),  # NumPy reads an array's header as Python
)


class SavedStatistics(NamedTuple):
    """One system's rows for one metric, as a file holds them."""

    label: str
    signature: str
    key: Key
    higher_is_better: bool | None
    is_ratio: bool  # The score is the first column over the second, so it needs none of the metric's code.
    segment_ids: Sequence[str] | None
    rows: Array


def write_statistics(path: str | os.PathLike[str], results: Iterable[Result]) -> None:
    """Write each result's rows as an array, and what they are of in the index."""
    entries, arrays = [], {}
    for number, result in enumerate(results):
        metric = type(result.statistics.metric)
        arrays[f"rows{number}"] = np.asarray(result.statistics)
        entries.append(
            {
                "label": result.metric,
                "signature": result.signature,
                "key": list(result.key),
                "higher_is_better": result.higher_is_better,
                "is_ratio": metric.score_sums is Metric.score_sums and metric.score_rows is Metric.score_rows,
                "segment_ids": result.segment_ids and list(result.segment_ids),
            }
        )
    index = json.dumps({"format": _FORMAT, "version": _VERSION, "entries": entries})
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def is_statistics_file(path: str) -> bool:
    """Tell whether a file is a zip archive with an index such as ours."""
    if not os.path.isfile(path) or not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "index.npy" in archive.namelist()
    except _DAMAGE:
        return False


def read_statistics(path: str) -> list[SavedStatistics]:
    """Return all entries of a file. One that is damaged, too large or of a later version is refused."""
    try:
        with zipfile.ZipFile(path) as archive:
            limit = FREE_BYTES + BYTES_PER_BYTE * os.path.getsize(path)
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise TooLarge(
                    f"these statistics unpack to over {limit:,} bytes, which is the limit for a file of this "
                    "size. Write them in parts.",
                    file=path,
                )
            index = json.loads(_array(archive, "index").tobytes())
            if index["format"] == _FORMAT and index["version"] <= _VERSION:
                return [
                    _checked(entry, _array(archive, f"rows{number}"))
                    for number, entry in enumerate(index["entries"])
                ]
    except TooLarge:
        raise
    except _DAMAGE:
        raise damaged(path) from None
    raise InputError("these statistics are in a newer format. Upgrade textgauge.", file=path)


def damaged(path: str) -> InputError:
    """Return the error for a file that cannot be as it was written."""
    return InputError("this statistics file is damaged. Write it again with --statistics.", file=path)


def _checked(entry: dict[str, Any], rows: Array) -> SavedStatistics:
    entry |= {"key": Key(*entry["key"]), "rows": rows}
    saved = SavedStatistics(**entry)
    ids = saved.segment_ids
    texts = [saved.label, saved.signature, *(part for part in saved.key if part is not None), *(ids or ())]
    if (
        rows.ndim != 2
        or rows.dtype != np.float64
        or saved.higher_is_better not in (True, False, None)
        or not all(isinstance(text, str) for text in texts)
        or (ids and len(ids) != len(rows))
    ):
        raise ValueError
    return saved


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """Read an array once its shape is checked, since NumPy would make room for whatever a header claims."""
    with archive.open(member := archive.getinfo(f"{name}.npy")) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise EOFError
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
