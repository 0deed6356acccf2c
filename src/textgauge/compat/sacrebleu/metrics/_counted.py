"""The way from texts to the native core, for one segment and for a corpus."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from textgauge._native import Kernel, Texts, Tokenizer, count_corpus
from textgauge.core.metric import Array
from textgauge.metrics.counting import ReferencePairs
from textgauge.scoring.chunk import thread_count

from .._doubts import check_segment
from .base import Metric, References, ScoreT


class Corpus:
    def __init__(self, outputs: list[str], references: References) -> None:
        self._outputs, self._references = Texts(outputs), Texts(references.texts)
        self._offsets = references.offsets[: len(outputs) + 1]
        self.pairs = ReferencePairs(None if self._offsets[-1] == len(outputs) else np.array(self._offsets))

    def count(self, tokenizer: Tokenizer, kernel: Kernel, orders: int = 0) -> Array:
        return count_corpus(
            tokenizer, kernel, orders, self._outputs, self._references, self._offsets, thread_count(None)
        )


class CountedMetric(Metric[ScoreT]):
    """The core reads raw text. For a subclass, or a tokenizer in Python, it reads preprocessed text."""

    @abstractmethod
    def _reads_raw_text(self) -> bool: ...

    @abstractmethod
    def _count_segment(self, texts: Sequence[str], raw: bool) -> tuple[list[Any], int]:
        """The row of an output that is followed by its references, and the core's doubts about them."""

    @abstractmethod
    def _count_corpus(self, corpus: Corpus) -> list[Any]: ...

    def sentence_score(self, hypothesis: str, references: Sequence[str]) -> ScoreT:
        if isinstance(references, (list, tuple)) and self._reads_raw_text():
            texts = (hypothesis, *references)
            try:
                row, doubts = self._count_segment(texts, True)
            except (TypeError, ValueError):
                pass  # The long way leaves out a None, and explains anything else.
            else:
                self.num_refs = len(references)
                if doubts:
                    check_segment(texts, doubts, self._needs_spaces())
                return self._compute_score_from_stats(row)
        return super().sentence_score(hypothesis, references)

    def _rows(self, outputs: list[str], cache: Sequence[Any]) -> list[Any]:
        if outputs and isinstance(cache, References) and self._reads_raw_text():
            return self._count_corpus(Corpus(outputs, cache))
        return super()._rows(outputs, cache)

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"references": refs}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[Any]:
        return self._count_segment((hypothesis, *ref_kwargs["references"]), False)[0]
