"""All pairs for the metrics that count n-grams, from one native index of the references."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge._native import AllPairs, Kernel, Texts
from textgauge.core.metric import Array, ratio, running
from textgauge.core.statistics import checked_scores
from textgauge.metrics.chrf import Chrf, ChrfPlusPlus
from textgauge.metrics.counting import CountingMetric, ReferencePairs, SegmentFlag, ngram_totals
from textgauge.scoring.metric_set import PreparedMetric

_INDEXED = 4_000_000  # characters times orders in one index, which takes up to 100 bytes for each
_CELLS = 32_768  # in one step, so that the formulas run in the processor's cache
_LEAST_ROWS = 16


class Block(NamedTuple):
    """Some cells of the matrix. Flags go through them row by row."""

    rows: slice
    columns: slice
    scores: Array
    flags: Sequence[SegmentFlag] = ()


class _NgramCounts(NamedTuple):
    output_sizes: Array
    reference_sizes: Array
    matches: NDArray[np.int32]  # by order, output and reference

    def table(self) -> Array:
        """Return the counts as Kernel.NGRAMS gives it."""
        table = np.empty((2 + len(self.matches), *self.matches.shape[1:]))
        table[0], table[1], table[2:] = self.output_sizes[:, np.newaxis], self.reference_sizes, self.matches
        return table.reshape(len(table), -1).T


def counts_ngrams(prepared: PreparedMetric) -> bool:
    """Tell whether the metric counts only n-grams. With one reference, pooling changes nothing."""
    kernels = {count.kernel for count in prepared.counts}
    return bool(kernels) and kernels <= {Kernel.NGRAMS, Kernel.POOLED_NGRAMS}


def ngram_blocks(
    prepared: PreparedMetric, outputs: Sequence[str], references: Sequence[str], threads: int
) -> Iterator[Block]:
    """Yield the scores of all outputs against all references, block by block."""
    metric, counts = prepared.metric, prepared.counts
    assert isinstance(metric, CountingMetric)
    # The tokenizers' steps in Python see each text once, on whichever side it is.
    texts = list(dict.fromkeys([*outputs, *references]))
    rewritten = [
        dict(zip(texts, count.tokenizer.rewrite(Texts(texts)).strings(), strict=True)) for count in counts
    ]
    for columns in _slices_within(references, _INDEXED // sum(count.orders for count in counts)):
        indexes = [
            AllPairs(
                Texts([by_text[text] for text in references[columns]]), count.tokenizer.native(), count.orders
            )
            for count, by_text in zip(counts, rewritten, strict=True)
        ]
        step = max(_LEAST_ROWS, _CELLS // (columns.stop - columns.start))
        for start in range(0, len(outputs), step):
            rows = slice(start, start + step)
            counted = [
                _NgramCounts(*index.count(Texts([by_text[text] for text in outputs[rows]]), threads))
                for index, by_text in zip(indexes, rewritten, strict=True)
            ]
            yield Block(rows, columns, *_scores(metric, counted))


def _slices_within(texts: Sequence[str], characters: int) -> Iterator[slice]:
    """Yield runs of texts with at most this many characters, or else single texts."""
    start = size = 0
    for index, text in enumerate(texts):
        if (size := size + len(text)) > characters and index > start:
            yield slice(start, index)
            start, size = index, len(text)
    yield slice(start, len(texts))


def _scores(metric: CountingMetric, counted: Sequence[_NgramCounts]) -> tuple[Array, Sequence[SegmentFlag]]:
    # A subclass may have another formula.
    if isinstance(metric, Chrf) and type(metric) in (Chrf, ChrfPlusPlus) and not metric.eps_smoothing:
        return _chrf(counted, metric.beta), ()
    tables, pairs = [counts.table() for counts in counted], ReferencePairs(None)
    with running(type(metric)):
        rows, flags = metric.rows(tables, pairs), metric.flags(tables, pairs)
    return checked_scores(metric, rows, by_segment=True).reshape(counted[0].matches.shape[1:]), flags


def _chrf(counted: Sequence[_NgramCounts], beta: float) -> Array:
    """Compute `chrf.f_score`, operation for operation, without the rows that take most of the time."""
    precision, recall, share = np.zeros((3, *counted[0].matches.shape[1:]))
    orders = np.zeros(precision.shape)
    for output_sizes, reference_sizes, by_order in counted:
        # Where a text has no n-gram there is no match, and any divisor gives 0.
        in_outputs = np.maximum(ngram_totals(output_sizes, len(by_order)), 1)
        in_references = np.maximum(ngram_totals(reference_sizes, len(by_order)), 1)
        for order, whole in enumerate(by_order):
            matches = whole.astype(np.float64)
            precision += np.divide(matches, in_outputs[:, order, np.newaxis], out=share)
            recall += np.divide(matches, in_references[:, order], out=share)
        orders += np.minimum.outer(np.minimum(output_sizes, len(by_order)), reference_sizes)
    np.maximum(orders, 1, out=orders)
    precision /= orders
    recall /= orders
    weight = beta**2
    return np.minimum(100 * ratio((1 + weight) * precision * recall, weight * precision + recall), 100)
