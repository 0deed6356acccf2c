"""Segment statistics on disk: a NumPy .npz archive with a JSON index, and no pickled object."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textgauge.formats.writing import whole_file
from textgauge.model.errors import InputError
from textgauge.model.key import Key
from textgauge.model.metric import Array, Metric
from textgauge.model.scores import Result

_FORMAT, _VERSION = "textgauge statistics", 1


class SavedStatistics(NamedTuple):
    label: str
    signature: str
    key: Key
    higher_is_better: bool | None
    is_ratio: bool  # The score is the first column over the second, so it needs none of the metric's code.
    segment_ids: Sequence[str] | None
    rows: Array


def write_statistics(path: str | os.PathLike[str], results: Iterable[Result]) -> None:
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
    with whole_file(path) as file:
        np.savez_compressed(file, allow_pickle=False, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def is_statistics_file(path: str) -> bool:
    if not os.path.isfile(path) or not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "index.npy" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read_statistics(path: str) -> list[SavedStatistics]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            index = json.loads(archive["index"].tobytes())
            if index["format"] == _FORMAT and index["version"] <= _VERSION:
                return [
                    SavedStatistics(**entry | {"key": Key(*entry["key"]), "rows": archive[f"rows{number}"]})
                    for number, entry in enumerate(index["entries"])
                ]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "this statistics file is damaged. Write it again with --statistics.", file=path
        ) from None
    raise InputError("these statistics are in a newer format. Upgrade textgauge.", file=path)
