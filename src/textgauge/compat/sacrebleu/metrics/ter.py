"""Translation edit rate."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textgauge._native import Kernel, Split, Tokenizer, count_segment
from textgauge.core.errors import WarningRecord

from .._checks import warn, warn_of_segments
from ..tokenizers.tokenizer_ter import TercomTokenizer
from ._counted import CountedMetric, NativeCorpus
from .base import Score, Signature, Streams

_AT_SPACES = Tokenizer(Split.WHITESPACE)
_LIMITED = WarningRecord(
    "TER's search hit a limit, so the edits may be overcounted. Shorter segments avoid this.", "search-limit"
)


class TERSignature(Signature):
    def __init__(self, args: Mapping[str, Any]) -> None:
        super().__init__(args)
        self._extend(
            case=("c", "mixed" if args["case_sensitive"] else "lc"),
            tok=("t", args["tokenizer_signature"]),
            norm=("nr", args["normalized"]),
            punct=("pn", not args["no_punct"]),
            asian=("as", args["asian_support"]),
        )


class TERScore(Score):
    def __init__(self, score: float, num_edits: float, ref_length: float) -> None:
        super().__init__("TER", score)
        self.num_edits, self.ref_length = int(num_edits), ref_length


class TER(CountedMetric[TERScore]):
    """Translation edit rate (Snover et al. 2006), with sacreBLEU's settings.

    A row of statistics is the fewest edits to any reference, and the references' mean length.

    Args:
        normalized: Whether to split off punctuation, as tercom does.
        no_punct: Whether to drop punctuation.
        asian_support: Whether the last two also apply to Chinese and Japanese.
        case_sensitive: Whether to tell capitals apart.
        references: As [reference][segment], to be prepared once for calls that give none.
    """

    _SIGNATURE_TYPE = TERSignature

    def __init__(
        self,
        normalized: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
        case_sensitive: bool = False,
        references: Streams | None = None,
    ) -> None:
        super().__init__()
        self.normalized, self.no_punct = normalized, no_punct
        self.asian_support, self.case_sensitive = asian_support, case_sensitive
        self.tokenizer = TercomTokenizer(normalized, no_punct, asian_support, case_sensitive)
        self.tokenizer_signature = self.tokenizer.signature()
        if references is not None:
            self._ref_cache = self._cache_references(references)

    def _compute_score_from_stats(self, stats: Any) -> TERScore:
        edits, length = stats[0], stats[1]
        return TERScore(100 * (edits / length if length > 0 else float(edits > 0)), edits, length)

    def _preprocess_segment(self, sent: str) -> str:
        return self.tokenizer(sent.rstrip())

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        # sacreBLEU preprocesses references twice, and the second time can split more.
        return super()._extract_reference_info(list(map(self._preprocess_segment, refs)))

    def _needs_spaces(self) -> bool:
        return type(self.tokenizer) is TercomTokenizer and not (self.normalized and self.asian_support)

    def _reads_raw_text(self) -> bool:
        return type(self) is TER and type(self.tokenizer) is TercomTokenizer

    def _count_segment(self, texts: Sequence[str], raw: bool) -> tuple[list[Any], int]:
        counts, flags = count_segment(self.tokenizer.native() if raw else _AT_SPACES, Kernel.TER, 0, texts)
        # Each reference gives four numbers: the two lengths, the edits, and whether a limit was hit.
        if any(counts[3::4]):
            warn(_LIMITED, _LIMITED.kind)
        return [min(counts[2::4]), sum(counts[1::4]) / (len(texts) - 1)], flags

    def _count_corpus(self, corpus: NativeCorpus) -> list[Any]:
        _, lengths, edits, limited = corpus.count(self.tokenizer.native(), Kernel.TER).T
        fewest, means = corpus.pairs.best(edits, -edits).astype(np.int64), corpus.pairs.mean(lengths)
        limited_segments = np.flatnonzero(corpus.pairs.any(limited > 0)).tolist()
        warn_of_segments("outputs", limited_segments, len(means), _LIMITED)
        return list(map(list, zip(fewest.tolist(), means.tolist(), strict=True)))
