"""Finds outputs that are paired with the wrong segments, because lines were shifted or not sorted back.

Comparing all lines would cost more than scoring them. So a glance at a few lines, at regular steps, looks for
a piece of an output in its own reference, and words are counted only where there is none.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textgauge._native import AllPairs, Split, Texts, Tokenizer
from textgauge.model.corpus import Corpus, reference_column
from textgauge.model.errors import plural
from textgauge.model.metric import Array

_WINDOW = 16  # lines that are compared where a glance finds nothing
_REACH = 16  # how far from its own line a shifted output is looked for at first
_CONTEXT = 192  # lines on either side of a window in which the ends of a shift are looked for
_PROBES = 32  # outputs that are looked for among all references
_COMPARED_LENGTH = 1000  # characters of each text

# Fewer lines are a system's own slip, unless they end the file or are much of it.
_LEAST_SHIFTED = 8
_LEAST_UNSORTED = 5


class Misfit(NamedTuple):
    """Where the outputs stop fitting their segments, and the cause and remedy in words."""

    place: str
    message: str


@dataclass
class _Search:
    """Outputs that fit nothing nearby, each with the two references that are most like it so far."""

    start: str
    texts: list[str]
    places: list[str]
    references: list[str]
    # For each output, by a reference's text, their similarity and the reference's place.
    nearest: list[dict[str, tuple[float, str]]] = field(default_factory=list)

    def look_in(self, references: Sequence[str], places: "_Places") -> Misfit | None:
        indices = {text: index for index, text in enumerate(references)}
        distinct = list(indices)
        similarities = _similarities(distinct, self.texts)[0].T
        best = np.argsort(-similarities, axis=1, kind="stable")[:, :2].tolist()
        self.nearest = self.nearest or [{} for _ in self.texts]
        moved: dict[str, tuple[str, str]] = {}
        for probe, columns in enumerate(best):
            candidates = {
                distinct[column]: (similarities[probe, column], places[indices[distinct[column]]])
                for column in columns
            }
            ranked = sorted((candidates | self.nearest[probe]).items(), key=lambda item: -item[1][0])[:2]
            self.nearest[probe] = dict(ranked)
            (text, (first, place)), (_, (second, _)) = ranked[0], ranked[-1]
            stands_out = first >= 0.3 and first - second > 0.15 * (1 - second)
            if stands_out and text != self.references[probe]:
                moved.setdefault(text, (self.places[probe], place))
        if len(moved) < max(_LEAST_UNSORTED, 0.4 * len(self.texts)):
            return None
        output, reference = next(iter(moved.values()))
        return Misfit(
            self.start,
            f"from about here the outputs are in another order than the references: that of {output} fits "
            f"the reference of {reference}, and others are like it. Sort the outputs back into the order of "
            "the test set.",
        )


class _Places:
    """Names the lines of a part and of the end of the part before it."""

    def __init__(self, before: Corpus | None, part: Corpus) -> None:
        self._before, self._part = before, part
        self.earlier = 0 if before is None else min(len(before), _CONTEXT)

    def __getitem__(self, index: int) -> str:
        if self._before is not None and index < self.earlier:
            return self._before.place(len(self._before) - self.earlier + index)
        return self._part.place(index - self.earlier)


class OrderCheck:
    """Follows one system's outputs through the parts of a corpus."""

    def __init__(self, system: str) -> None:
        self._system = system
        self._search: _Search | None = None
        self._false_leads = 0

    def misfit(self, before: Corpus | None, part: Corpus, *, step: int, is_last: bool) -> Misfit | None:
        """Return the first misfit in this part, from a glance every `step` lines."""
        assert part.references is not None
        outputs, size = part.outputs[self._system], len(part)
        if size < 4:
            return None
        references: Sequence[str] = part.references  # type: ignore[assignment]
        if not isinstance(references[0], str):
            references = _FirstReferences(part.references)
        step = min(step, max(2, size // 4))
        starts = [*range(0, size - 3, step), *((max(0, size - 8), size - 4) if is_last else ())]
        doubtful = [start for start in starts if not _seems_aligned(outputs, references, start)]
        if not doubtful and self._search is None:
            return None

        places = _Places(before, part)
        references = reference_column(part.references)
        if before is not None and before.references is not None:
            outputs = [*before.outputs[self._system][-_CONTEXT:], *outputs]
            references = [*reference_column(before.references[-_CONTEXT:]), *references]
        resume = 0
        for start in (start + places.earlier for start in doubtful):
            if start < resume and start < len(outputs) - 8:
                continue
            offsets = _best_offsets(outputs, references, start, start + _WINDOW)
            if misfit := _shift(outputs, references, start, offsets, places, is_last):
                return misfit
            if self._search is None and 4 * offsets.count(0) <= len(offsets):
                self._search = _begin_search(outputs, references, start, places)
            # Outputs that fit nothing are doubtful everywhere, and are compared ever more rarely.
            self._false_leads += 1
            resume = start + step * min(self._false_leads // 4, 8)
        if self._search is None:
            return None
        misfit = self._search.look_in(references, places)
        if 3 * len(doubtful) < len(starts):
            self._search = None
        return misfit


class _FirstReferences(Sequence[str]):
    """Each segment's first reference, without a pass over all of them."""

    def __init__(self, entries: Sequence[object]) -> None:
        self._entries = entries

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        return reference_column([self._entries[index]])[0]


def _seems_aligned(outputs: Sequence[str], references: Sequence[str], start: int) -> bool:
    """Return whether one in five of the outputs from `start` has its middle in no reference but its own."""
    hits, last = 0, len(outputs) - 1
    for index in range(start, min(start + 25, last + 1)):
        output = outputs[index]
        middle = len(output) >> 1
        piece = output[middle : middle + 7]
        if piece >= "\u2e80":  # Chinese, Japanese and Korean say as much in fewer characters.
            piece = piece[:3]
        if (
            piece in references[index]
            and piece not in references[index - 1]
            and (index == last or piece not in references[index + 1])
        ):
            hits += 5
            if hits > index - start:
                return True
    return False


def _similarities(rows: Sequence[str], columns: Sequence[str]) -> tuple[Array, Array]:
    """Return Dice's coefficient of words and word pairs for every two texts, and the words of each row."""
    row_texts, column_texts = (Texts([text[:_COMPARED_LENGTH] for text in side]) for side in (rows, columns))
    index = AllPairs(column_texts, Tokenizer(Split.UNICODE_WORDS, lowercase=True), 2)
    row_words, column_words, matches = index.count(row_texts, 1)
    ngrams = np.maximum(2 * row_words - 1, 1)[:, np.newaxis] + np.maximum(2 * column_words - 1, 1)
    return 2 * (matches[0] + matches[1]) / ngrams, row_words


def _band(outputs: Sequence[str], references: Sequence[str], start: int, end: int) -> Array:
    """Return each output's similarity to the references around it, with its own in the middle column."""
    low = max(0, start - _REACH)
    similarities, _ = _similarities(outputs[start:end], references[low : end + _REACH])
    rows = np.arange(len(similarities))[:, np.newaxis]
    columns = rows + np.arange(-_REACH, _REACH + 1) + (start - low)
    inside = (columns >= 0) & (columns < similarities.shape[1])
    return np.where(inside, similarities[rows, np.where(inside, columns, 0)], 0.0)


def _best_offsets(
    outputs: Sequence[str], references: Sequence[str], start: int, end: int
) -> list[int | None]:
    """Return how far each output is from the reference most like it; None if that is like none."""
    band = _band(outputs, references, start, end)
    # Among equals, such as the references of a repeated sentence, the nearest wins.
    offsets = (band - 1e-6 * np.abs(np.arange(-_REACH, _REACH + 1))).argmax(axis=1) - _REACH
    return [offset if best else None for offset, best in zip(offsets.tolist(), band.max(axis=1), strict=True)]


def _best_run(gains: Array) -> tuple[int, int]:
    """Return the start and end of the consecutive values with the greatest sum."""
    sums = np.concatenate([[0.0], np.cumsum(gains)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return end - int(np.argmin(sums[end::-1])), end


def _shift(
    outputs: Sequence[str],
    references: Sequence[str],
    start: int,
    offsets: Sequence[int | None],
    places: _Places,
    is_last: bool,
) -> Misfit | None:
    """Test the offset that is most common in the window at `start` on the lines around it."""
    offset, count = (Counter(filter(None, offsets)).most_common(1) or [(0, 0)])[0]
    if count < (3 if start + _WINDOW >= len(outputs) else 5):
        return None
    low = max(0, start - _CONTEXT)
    band = _band(outputs, references, low, start + _CONTEXT)
    unshifted, shifted = band[:, _REACH], band[:, _REACH + offset]
    first, end = _best_run(shifted - unshifted - 0.01)
    best = (shifted == band.max(axis=1)) & (shifted > unshifted)
    clear = best & (shifted - unshifted > 0.25 * (1 - unshifted))
    is_at_end = is_last and low + end >= len(outputs) - abs(offset) - 1
    if not (
        best[first:end].sum() >= max(_LEAST_SHIFTED, 0.3 * (end - first))
        or (clear[first:end].sum() >= 4 and (is_at_end or 10 * (end - first) >= len(outputs)))
        or clear[first:end].sum() >= max(3, len(outputs) / 3)
    ):
        return None
    return _shifted(low + first, offset, places, "reference")


def _shifted(first: int, offset: int, places: _Places, counterpart: str) -> Misfit:
    """`first` is the first output that fits the text `offset` lines from its own."""
    lines = plural(abs(offset), "line")
    return Misfit(
        places[max(0, first + min(offset, 0))],
        f"the lines are shifted from about here: each then fits the {counterpart} {lines} "
        f"{'below' if offset > 0 else 'above'} its own. Look for {lines} too {'few' if offset > 0 else 'many'} "
        f"here, or too {'many' if offset > 0 else 'few'} in the {counterpart}s.",
    )


def _begin_search(
    outputs: Sequence[str], references: Sequence[str], start: int, places: _Places
) -> _Search | None:
    end = min(start + _PROBES, len(outputs))
    _, words = _similarities(outputs[start:end], [""])
    probes = [index for index in range(start, end) if words[index - start] >= 4]
    if len(probes) < _LEAST_UNSORTED:
        return None
    low = max(0, start - _CONTEXT)
    astray = np.array([offset != 0 for offset in _best_offsets(outputs, references, low, end)])
    return _Search(
        places[low + _best_run(astray - 0.6)[0]],
        [outputs[index] for index in probes],
        [places[index] for index in probes],
        [references[index] for index in probes],
    )


def misfit_with_sources(texts: Sequence[str], part: Corpus) -> Misfit | None:
    """Find a shift by lengths alone, which is all that translations share with their sources."""
    width = 32
    if part.sources is None or len(texts) < width + 6:
        return None
    lengths, source_lengths = (
        np.log1p(np.fromiter(map(len, column), np.float64, len(column))) for column in (texts, part.sources)
    )
    starts = np.append(np.arange(3, len(texts) - width - 3, width), len(texts) - width - 3)
    windows = starts[:, np.newaxis] + np.arange(width)

    def standardized(values: Array) -> Array:
        centred = values - values.mean(axis=1, keepdims=True)
        return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9))

    def correlations(rows: "np.typing.NDArray[np.intp]", offset: int) -> Array:
        products = standardized(lengths[rows]) * standardized(source_lengths[rows + offset])
        return np.asarray(products.sum(axis=1))

    doubtful = windows[correlations(windows, 0) < 0.6]
    for offset in (-1, 1, -2, 2, -3, 3) if len(doubtful) else ():
        # Chance gives one window in a few million a high correlation, but not a very high one, nor two.
        fits = correlations(doubtful, offset)
        if fits.max() > 0.95 or (fits > 0.85).sum() >= max(2, len(doubtful) / 8):
            window = doubtful[fits.argmax()]
            ratio = np.median(lengths[window] - source_lengths[window + offset])
            unshifted, shifted = (
                np.minimum(np.abs(lengths - np.roll(source_lengths, -by) - ratio), 0.7) for by in (0, offset)
            )
            return _shifted(_best_run(unshifted - shifted)[0], offset, _Places(None, part), "source")
    return None
