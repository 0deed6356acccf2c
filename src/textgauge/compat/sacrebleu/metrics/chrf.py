"""chrF. Its formula takes sacreBLEU's steps, in whatever type the counts have, for the same last digit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textgauge._native import Kernel, Split, Tokenizer, count_segment
from textgauge.metrics.chrf import Chrf

from ._counted import CountedMetric, NativeCorpus
from .base import Score, Signature, Streams

# By whether to lower-case.
_WITHOUT_SPACE, _WITH_SPACE, _WORDS = (
    (Tokenizer(split), Tokenizer(split, lowercase=True))
    for split in (Split.CODE_POINTS_WITHOUT_SPACE, Split.CODE_POINTS, Split.CHRF_WORDS)
)
_NGRAMS = Kernel.NGRAMS
_EPSILON = 1e-16
_IN_THE_CORE = ("_PUNCTS", "_remove_punctuation", "_get_match_statistics")


class CHRFSignature(Signature):
    def __init__(self, args: Mapping[str, Any]) -> None:
        super().__init__(args)
        self._extend(
            case=("c", "lc" if args["lowercase"] else "mixed"),
            eff=("e", "no" if args["eps_smoothing"] else "yes"),
            nc=("nc", args["char_order"]),
            nw=("nw", args["word_order"]),
            space=("s", "yes" if args["whitespace"] else "no"),
        )


class CHRFScore(Score):
    def __init__(self, score: float, char_order: int, word_order: int, beta: float) -> None:
        self.name, self.score = f"chrF{beta}{'+' * word_order}", score
        self.char_order, self.word_order, self.beta = char_order, word_order, beta


class CHRF(CountedMetric[CHRFScore]):
    """chrF (Popović 2015) and chrF++, with sacreBLEU's settings.

    A row of statistics has three numbers for each order: the output's n-grams, the best reference's, and
    the matches.

    Args:
        char_order: The longest character n-gram.
        word_order: The longest word n-gram. 2 gives chrF++.
        beta: The weight of recall against precision.
        lowercase: Whether to ignore case.
        whitespace: Whether spaces count as characters.
        eps_smoothing: Whether to average over all orders, even those that a text is too short for.
        references: As [reference][segment], to be prepared once for calls that give none.
    """

    CHAR_ORDER, WORD_ORDER, BETA = 6, 0, 2
    _SIGNATURE_TYPE = CHRFSignature

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in _IN_THE_CORE:
            if hasattr(cls, name):
                raise TypeError(
                    f"{cls.__name__} overrides {name}, which textgauge would ignore: its core does that. "
                    "Override _preprocess_segment or _compute_segment_statistics, or use sacreBLEU."
                )

    def __init__(
        self,
        char_order: int = CHAR_ORDER,
        word_order: int = WORD_ORDER,
        beta: float = BETA,
        lowercase: bool = False,
        whitespace: bool = False,
        eps_smoothing: bool = False,
        references: Streams | None = None,
    ) -> None:
        super().__init__()
        self.char_order, self.word_order, self.order = char_order, word_order, char_order + word_order
        self.beta, self.eps_smoothing = beta, eps_smoothing
        self.lowercase, self.whitespace = lowercase, whitespace
        self._as_textgauge_metric()  # Checks the settings.
        if references is not None:
            self._ref_cache = self._cache_references(references)

    def _as_textgauge_metric(self) -> Chrf:
        return Chrf(
            char_order=int(self.char_order),
            word_order=int(self.word_order),
            beta=float(self.beta),
            eps_smoothing=bool(self.eps_smoothing),
        )

    def _compute_f_score(self, statistics: Any) -> float:
        weight = self.beta**2
        counts = iter(statistics)
        triples = zip(counts, counts, counts)  # noqa: B905 (the keyword would cost a tenth of this function)
        if self.eps_smoothing:
            total = 0.0
            for output, reference, matches in triples:
                precision = matches / output if output else _EPSILON
                recall = matches / reference if reference else _EPSILON
                divisor = weight * precision + recall
                total += (1 + weight) * precision * recall / divisor if divisor else _EPSILON
            return 100 * total / self.order
        precision = recall = 0.0
        orders = 0
        for output, reference, matches in triples:
            if output and reference:
                precision += matches / output
                recall += matches / reference
                orders += 1
        if not recall:
            return 0.0
        precision /= orders
        recall /= orders
        return 100 * ((1 + weight) * precision * recall / (weight * precision + recall))

    def _compute_score_from_stats(self, stats: Any) -> CHRFScore:
        return CHRFScore(self._compute_f_score(stats), self.char_order, self.word_order, self.beta)

    def _preprocess_segment(self, sent: str) -> str:
        return sent.lower() if self.lowercase else sent

    def _reads_raw_text(self) -> bool:
        return type(self) is CHRF

    def _count_segment(self, texts: Sequence[str], raw: bool) -> tuple[list[int], int]:
        lowercase = raw and bool(self.lowercase)
        characters = (_WITH_SPACE if self.whitespace else _WITHOUT_SPACE)[lowercase]
        counts, flags = count_segment(characters, _NGRAMS, self.char_order, texts)
        words = (
            count_segment(_WORDS[lowercase], _NGRAMS, self.word_order, texts)[0] if self.word_order else []
        )
        if len(texts) == 2:
            return _triples(counts) + _triples(words) if words else _triples(counts), flags
        width, word_width = self.char_order + 2, self.word_order + 2
        rows = [
            _triples(counts[n * width : (n + 1) * width])
            + (_triples(words[n * word_width : (n + 1) * word_width]) if words else [])
            for n in range(len(texts) - 1)
        ]
        return max(rows, key=self._compute_f_score), flags

    def _count_corpus(self, corpus: NativeCorpus) -> list[Any]:
        kinds = (
            (_WITH_SPACE if self.whitespace else _WITHOUT_SPACE, self.char_order),
            (_WORDS, self.word_order),
        )
        tables = [
            corpus.count(kind[bool(self.lowercase)], _NGRAMS, orders) for kind, orders in kinds if orders
        ]
        rows: list[Any] = self._as_textgauge_metric().rows(tables, corpus.pairs).astype(np.int64).tolist()
        return rows


def _triples(counts: list[int]) -> list[int]:
    """Return the row of statistics for the two texts' sizes, followed by the matches of each order."""
    output, reference, *matches = counts
    row: list[int] = []
    for matched in matches:
        row += (output if output > 0 else 0, reference, matched) if reference > 0 else (0, 0, 0)
        output -= 1
        reference -= 1
    return row
