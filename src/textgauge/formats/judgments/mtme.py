"""mt-metrics-eval's human-scores/PAIR.NAME.LEVEL.score. Each NAME is a dimension, and higher is better."""

from collections.abc import Callable
from pathlib import Path

from textgauge.core.errors import InputError, plural
from textgauge.core.judgments import Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.judgments import appraise, mqm
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.scores.mtme import (
    documents_file,
    fits,
    name_and_level,
    read_documents,
    score_files,
    values,
)
from textgauge.io.text import TextFile

__all__ = ["fits", "read", "read_folder"]

# The main dimension of a language pair is the first of these that it has: experts before crowds.
_PREFERRED = ("mqm", "esa", "da-sqm", "wmt-z", "wmt-appraise", "wmt", "wmt-raw")
_SCALES = {"mqm": mqm.SCALE, "esa": appraise.ESA}


def read(file: TextFile, collector: Collector, *, main: bool = True) -> None:
    pair, dimension, level = _name_parts(file)
    if not collector.pairs.keeps(pair):
        return
    collector.declare(dimension, _SCALES.get(dimension, Scale(dimension)), main=main)
    folder = Path(file.path).absolute().parent
    place = Key(folder.parent.name if folder.name == "human-scores" else None, pair)
    last = place
    for line, last, value in values(file, place, level):
        if value is not None:
            collector.add(Judgment(last, value, dimension), file.name, line)
    labels = documents_file(folder.parent, Path(file.path).name.partition(".")[0])
    if place.test_set and last.segment and labels:
        _read_documents(labels, place, int(last.segment), file, collector)


def read_folder(
    path: str, collector: Collector, *, encoding: str | None, warn: Callable[[str], None]
) -> None:
    files = [TextFile(each, encoding=encoding, warn=warn) for each in score_files(path, "human-scores", "*")]
    names = [_name_parts(file)[:2] for file in files]
    for file, (pair, dimension) in zip(files, names, strict=True):
        best = next((name for name in _PREFERRED if (pair, name) in names), dimension)
        with file:
            read(file, collector, main=dimension == best)


def _name_parts(file: TextFile) -> tuple[str | None, str, str | None]:
    name, level = name_and_level(file)
    pair, _, dimension = name.partition(".")
    if level and dimension and is_pair(pair):
        return normal_pair(pair), dimension, level
    return None, name if level else "score", level


def _read_documents(path: str, place: Key, segments: int, scores: TextFile, collector: Collector) -> None:
    rows = read_documents(path, encoding=scores.encoding, warn=scores.warn)
    if len(rows) != segments:
        raise InputError(
            f"each system has {plural(segments, 'line')}, but {path} has {len(rows):,}. Give every system a "
            "line for each segment, with None for a missing score.",
            file=scores.name,
        )
    for line, (document, domain) in enumerate(rows, 1):
        collector.label(place._replace(segment=str(line)), path, line, document=document, domain=domain)
