"""The way from texts to the native core, for one segment and for a corpus."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from textgauge._native import Kernel, Texts, Tokenizer, count_corpus
from textgauge.core.arguments import thread_count
from textgauge.core.metric import Array
from textgauge.metrics.counting import ReferencePairs

from .._checks import check_segment
from .base import Metric, ReferenceCache, ScoreT


class NativeCorpus:
    """Outputs and their references, in the form that the native kernels read."""

    def __init__(self, outputs: list[str], references: ReferenceCache) -> None:
        self._outputs, self._references = Texts(outputs), Texts(references.texts)
        self._offsets = references.offsets[: len(outputs) + 1]
        self.pairs = ReferencePairs(None if self._offsets[-1] == len(outputs) else np.array(self._offsets))

    def count(self, tokenizer: Tokenizer, kernel: Kernel, orders: int = 0) -> Array:
        return count_corpus(
            tokenizer, kernel, orders, self._outputs, self._references, self._offsets, thread_count(None)
        )


class CountedMetric(Metric[ScoreT]):
    """A metric whose statistics a native kernel counts.

    The kernel reads raw text. For a user's subclass, or a tokenizer in Python, it reads preprocessed text.
    """

    @abstractmethod
    def _reads_raw_text(self) -> bool: ...

    @abstractmethod
    def _count_segment(self, texts: Sequence[str], raw: bool) -> tuple[list[Any], int]:
        """Return the row of an output that is followed by its references, and flags for `check_segment`."""

    @abstractmethod
    def _count_corpus(self, corpus: NativeCorpus) -> list[Any]: ...

    def sentence_score(self, hypothesis: str, references: Sequence[str]) -> ScoreT:
        if isinstance(references, (list, tuple)) and self._reads_raw_text():
            texts = (hypothesis, *references)
            try:
                row, flags = self._count_segment(texts, True)
            except (TypeError, ValueError):
                pass  # The long way leaves out a None, and explains anything else.
            else:
                self.num_refs = len(references)
                if flags:
                    check_segment(texts, flags, self._needs_spaces())
                return self._compute_score_from_stats(row)
        return super().sentence_score(hypothesis, references)

    def _rows(self, outputs: list[str], cache: Sequence[Any]) -> list[Any]:
        if outputs and isinstance(cache, ReferenceCache) and self._reads_raw_text():
            return self._count_corpus(NativeCorpus(outputs, cache))
        return super()._rows(outputs, cache)

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"references": refs}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[Any]:
        return self._count_segment((hypothesis, *ref_kwargs["references"]), False)[0]
