"""Puts judged segments in the test set's order, finds their documents, and so the units to resample."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, Warn, plural
from textgauge.core.judgments import Judgments
from textgauge.core.resampling import Unit
from textgauge.formats.corpus import documents as segment_labels
from textgauge.formats.corpus.stream import DOCUMENTS, DOMAINS
from textgauge.io.text import TextFile
from textgauge.meta.places import Place, place_of
from textgauge.stats.units import Units, resampling_units

# WMT's scripts take single outputs and single comparisons for independent. "wmt" repeats their results.
Resampling = Literal[Unit, "wmt"]


@dataclass
class DocumentsFile:
    """A document, and perhaps a domain, for each line of one test set."""

    name: str
    documents: Sequence[str]
    domains: Sequence[str]  # empty if the file has none
    place: Place | None = None  # that it was first used for

    def lines_of(self, segments: Sequence[str], line_numbers: Mapping[str, int], place: Place) -> list[int]:
        """Each segment's line in this file, from 0."""
        self.place = self.place or place
        if not self.place.fits(place):
            raise InputError(
                f"it cannot label both {self.place} and {place}. Choose one language pair and test set.",
                file=self.name,
            )
        lines, count = [_line(segment, line_numbers) for segment in segments], len(self.documents)
        for segment, line in zip(segments, lines, strict=True):
            if line is None or not 1 <= line <= count:
                raise InputError(
                    f"it has {plural(count, 'line')}, and none for segment '{segment}'. Number the segments "
                    "from 1, and give each a line.",
                    file=self.name,
                )
        # Judgments of a sample leave gaps. Without gaps, the likely cause is another test set's file.
        if len(lines) < count and set(lines) == set(range(1, len(lines) + 1)):
            raise InputError(
                f"it has {plural(count, 'line')}, and the segments end at {len(lines):,}. Give this test "
                "set's file, with a line for each segment.",
                file=self.name,
            )
        return [line - 1 for line in lines if line]


def read_documents_file(path: File | None, encoding: str | None, warn: Warn) -> DocumentsFile | None:
    if path is None:
        return None
    with TextFile(os.fspath(path), encoding=encoding, warn=warn) as file:
        batches = list(segment_labels.read(file).batches)
    documents, domains = (
        [label for batch in batches for label in batch.get(kind, ())] for kind in (DOCUMENTS, DOMAINS)
    )
    return DocumentsFile(file.name, documents, domains)


def judged_documents(judgments: Judgments, place: Place) -> dict[str, str]:
    """The document of each segment of that test set and language pair, where the judgments name it."""
    return {
        key.segment or "": document
        for key, document in judgments.documents.items()
        if place_of(*key[:3]).fits(place)
    }


def segment_units(
    segments: Sequence[str],
    *,
    place: Place,
    line_numbers: Mapping[str, int],
    documents: Mapping[str, str],
    file: DocumentsFile | None,
    wanted: Unit | None,
) -> Units:
    """The labels are in the order of `segments`, which is taken for the test set's only if nothing tells.

    Documents are those of the file, or else those given, or else those in ids such as 'document::3'.
    """
    order = _test_set_order(segments, line_numbers)
    ordered = [segments[position] for position in order]
    if file is not None:
        names = [file.documents[line] for line in file.lines_of(ordered, line_numbers, place)]
    else:
        names = [documents.get(segment) or segment.rpartition("::")[0] for segment in ordered]
    units = resampling_units(len(ordered), names if all(names) else None, wanted)
    return replace(units, labels=units.labels[np.argsort(order)])


def _line(segment: str, line_numbers: Mapping[str, int]) -> int | None:
    return line_numbers.get(segment, int(segment) if segment.isdecimal() and len(segment) < 12 else None)


def _test_set_order(segments: Sequence[str], line_numbers: Mapping[str, int]) -> list[int]:
    """By line numbers; or else by the numbers in ids such as 'talk2_17'. Hashes and titles show no order."""
    positions = range(len(segments))
    lines = [_line(segment, line_numbers) for segment in segments]
    if None not in lines:
        return sorted(positions, key=lambda position: lines[position] or 0)
    if 2 * len({re.sub(r"\d+(?=\D*$)", "", segment) for segment in segments}) > len(segments):
        return list(positions)
    keys = [[(len(part) * part.isdecimal(), part) for part in re.split(r"(\d+)", id)] for id in segments]
    return sorted(positions, key=keys.__getitem__)
