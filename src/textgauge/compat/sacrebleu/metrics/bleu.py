"""BLEU. Its formula takes sacreBLEU's steps, in whatever type the counts have, for the same last digit."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from math import exp, log
from typing import Any, ClassVar

import numpy as np

from textgauge._native import Kernel, Split, Tokenizer, count_segment
from textgauge.core.options import require_range
from textgauge.metrics.counting import MAX_ORDER, ngram_totals

from .._checks import logger, warn
from ..tokenizers import BaseTokenizer
from ..tokenizers.tokenizer_13a import Tokenizer13a
from ..tokenizers.tokenizer_char import TokenizerChar
from ..tokenizers.tokenizer_intl import TokenizerV14International
from ..tokenizers.tokenizer_ja_mecab import TokenizerJaMecab
from ..tokenizers.tokenizer_ko_mecab import TokenizerKoMecab
from ..tokenizers.tokenizer_none import NoneTokenizer
from ..tokenizers.tokenizer_spm import Flores101Tokenizer, Flores200Tokenizer, TokenizerSPM, spBLEU1KTokenizer
from ..tokenizers.tokenizer_zh import TokenizerZh
from ._counted import CountedMetric, NativeCorpus
from .base import Score, Signature, Streams, UnknownChoice

MAX_NGRAM_ORDER = 4

_TOKENIZERS: dict[str, Callable[[], BaseTokenizer]] = {
    "none": NoneTokenizer,
    "zh": TokenizerZh,
    "13a": Tokenizer13a,
    "intl": TokenizerV14International,
    "char": TokenizerChar,
    "ja-mecab": TokenizerJaMecab,
    "ko-mecab": TokenizerKoMecab,
    "spm": TokenizerSPM,
    "flores101": Flores101Tokenizer,
    "flores200": Flores200Tokenizer,
    "spBLEU-1K": spBLEU1KTokenizer,
}
# By exact class, because a subclass may cut differently; then by whether to lower-case.
_NATIVE: dict[type, tuple[Tokenizer, Tokenizer]] = {
    kind: (Tokenizer(split), Tokenizer(split, lowercase=True))
    for kind, split in {
        NoneTokenizer: Split.WHITESPACE,
        TokenizerZh: Split.CHINESE,
        Tokenizer13a: Split.MTEVAL_13A,
        TokenizerV14International: Split.INTERNATIONAL,
        TokenizerChar: Split.EACH_CHARACTER,
    }.items()
}
_AT_SPACES = _NATIVE[NoneTokenizer][False]
_POOLED = Kernel.POOLED_NGRAMS
_SMOOTH_VALUES: dict[str, float | None] = {"none": None, "floor": 0.1, "add-k": 1, "exp": None}


def _get_tokenizer(name: str) -> Callable[[], BaseTokenizer]:
    if name not in _TOKENIZERS:
        raise UnknownChoice("tokenizer", name, _TOKENIZERS)
    return _TOKENIZERS[name]


class BLEUSignature(Signature):
    def __init__(self, args: Mapping[str, Any]) -> None:
        super().__init__(args)
        smoothing, value = args["smooth_method"], args["smooth_value"]
        if (usual := _SMOOTH_VALUES[smoothing]) is not None:
            smoothing = f"{smoothing}[{usual if value is None else value:.2f}]"
        self._extend(
            case=("c", "lc" if args["lowercase"] else "mixed"),
            eff=("e", "yes" if args["effective_order"] else "no"),
            tok=("tok", args["tokenizer_signature"]),
            smooth=("s", smoothing),
        )


class BLEUScore(Score):
    """A BLEU score, with each order's matches (`counts`) and n-grams (`totals`), and the brevity penalty."""

    def __init__(
        self,
        score: float,
        counts: Any,
        totals: Any,
        precisions: list[float],
        bp: float,
        sys_len: int,
        ref_len: int,
    ) -> None:
        self.name, self.score, self.bp = "BLEU", score, bp
        self.counts, self.totals, self.precisions = counts, totals, precisions
        self.sys_len, self.ref_len = sys_len, ref_len
        self.ratio = sys_len / ref_len if ref_len else 0

    # Formatting takes longer than scoring a segment, so it waits until someone prints.
    @cached_property
    def prec_str(self) -> str:
        return "/".join(f"{precision:.1f}" for precision in self.precisions)

    @cached_property
    def _verbose(self) -> str:  # type: ignore[override]
        lengths = f"hyp_len = {int(self.sys_len)} ref_len = {int(self.ref_len)}"
        return f"{self.prec_str} (BP = {self.bp:.3f} ratio = {self.ratio:.3f} {lengths})"


class BLEU(CountedMetric[BLEUScore]):
    """BLEU (Papineni et al. 2002), with sacreBLEU's settings.

    A row of statistics is the output's length, the nearest reference's, each order's matches, and each
    order's n-grams.

    Args:
        lowercase: Whether to ignore case.
        force: Whether to leave out the warning about tokenized outputs.
        tokenize: One of `TOKENIZERS`. By default that of `trg_lang`, or else 13a.
        smooth_method: For an order without a match: exp, floor, add-k or none.
        smooth_value: The floor (default 0.1), or k (default 1).
        max_ngram_order: The longest n-gram.
        effective_order: Whether to leave out the orders that the output is too short for.
        trg_lang: The target language. zh, ja and ko have tokenizers of their own.
        references: As [reference][segment], to be prepared once for calls that give none.
    """

    SMOOTH_DEFAULTS = _SMOOTH_VALUES
    TOKENIZERS = _TOKENIZERS.keys()
    TOKENIZER_DEFAULT = "13a"
    _TOKENIZER_MAP: ClassVar[dict[str, str]] = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
    _SIGNATURE_TYPE = BLEUSignature

    def __init__(
        self,
        lowercase: bool = False,
        force: bool = False,
        tokenize: str | None = None,
        smooth_method: str = "exp",
        smooth_value: float | None = None,
        max_ngram_order: int = MAX_NGRAM_ORDER,
        effective_order: bool = False,
        trg_lang: str = "",
        references: Streams | None = None,
    ) -> None:
        super().__init__()
        if smooth_method not in _SMOOTH_VALUES:
            raise UnknownChoice("smooth_method", smooth_method, _SMOOTH_VALUES)
        require_range("max_ngram_order", max_ngram_order, 1, MAX_ORDER)
        if _SMOOTH_VALUES[smooth_method] and smooth_value is not None:
            require_range("smooth_value", smooth_value, 0, 1e6)
        self.lowercase, self._force, self.trg_lang = lowercase, force, trg_lang
        self.smooth_method, self.smooth_value = smooth_method, smooth_value
        self.max_ngram_order, self.effective_order = max_ngram_order, effective_order
        standard = self._TOKENIZER_MAP.get(trg_lang)
        if standard and tokenize not in (None, standard):
            logger.warning(f"The standard tokenizer for '{trg_lang}' is '{standard}', not '{tokenize}'.")
        if smooth_method == "floor" and (smooth_value or 0) > 1:
            warn(
                "a floor above 1 counts an order without a match for more than a match. The usual is 0.1.",
                "unusual-setting",
            )
        name = (standard or self.TOKENIZER_DEFAULT) if tokenize is None else tokenize
        self.tokenizer = _get_tokenizer(name)()
        self.tokenizer_signature = self.tokenizer.signature()
        if references is not None:
            self._ref_cache = self._cache_references(references)

    @staticmethod
    def compute_bleu(
        correct: Any,
        total: Any,
        sys_len: int,
        ref_len: int,
        smooth_method: str = "none",
        smooth_value: float | None = None,
        effective_order: bool = False,
        max_ngram_order: int = MAX_NGRAM_ORDER,
    ) -> BLEUScore:
        """Compute BLEU from each order's matches and n-grams, and the two lengths."""
        if smooth_method not in _SMOOTH_VALUES:
            raise UnknownChoice("smooth_method", smooth_method, _SMOOTH_VALUES)
        penalty = 1.0 if sys_len >= ref_len else exp(1 - ref_len / sys_len) if sys_len > 0 else 0.0
        precisions = [0.0] * max_ngram_order
        if not (correct[0] or any(correct)):
            return BLEUScore(0.0, correct, total, precisions, penalty, sys_len, ref_len)
        value: Any = _SMOOTH_VALUES[smooth_method] if smooth_value is None else smooth_value
        if smooth_method == "add-k":
            correct, total = copy(correct), copy(total)
            for n in range(1, max_ngram_order):
                correct[n] += value
                total[n] += value
        n, divisor = 0, 1.0
        while n < max_ngram_order and (ngrams := total[n]):
            if matches := correct[n]:
                precisions[n] = 100.0 * matches / ngrams
            elif smooth_method == "exp":
                divisor *= 2.0
                precisions[n] = 100.0 / (divisor * ngrams)
            elif smooth_method == "floor":
                precisions[n] = 100.0 * value / ngrams
            n += 1
        used = precisions[:n] if effective_order and 0 < n < max_ngram_order else precisions
        score = penalty * exp(sum(map(log, used)) / len(used)) if all(used) else 0.0
        return BLEUScore(score, correct, total, precisions, penalty, sys_len, ref_len)

    def corpus_score(
        self, hypotheses: Sequence[str], references: Streams | None, n_bootstrap: int = 1
    ) -> BLEUScore:
        score = super().corpus_score(hypotheses, references, n_bootstrap)
        if score.score == 0 and score.counts[0] and not score.totals[-1] and not self.effective_order:
            warn(
                f"BLEU is 0 because the outputs have no {self.max_ngram_order}-grams. The effective order "
                "leaves out such orders.",
                "short-outputs",
            )
        return score

    def sentence_score(self, hypothesis: str, references: Sequence[str]) -> BLEUScore:
        if not self.effective_order:
            logger.warning(
                f"Without effective_order, BLEU is 0 for every segment of under {self.max_ngram_order} words."
            )
        return CountedMetric.sentence_score(self, hypothesis, references)

    def _compute_score_from_stats(self, stats: Any) -> BLEUScore:
        orders = self.max_ngram_order
        return self.compute_bleu(
            stats[2 : 2 + orders],
            stats[2 + orders :],
            int(stats[0]),
            int(stats[1]),
            self.smooth_method,
            self.smooth_value,
            self.effective_order,
            orders,
        )

    def _preprocess_segment(self, sent: str) -> str:
        return self.tokenizer((sent.lower() if self.lowercase else sent).rstrip())

    def _get_closest_ref_len(self, hyp_len: int, ref_lens: Sequence[int]) -> int:
        return min(ref_lens, key=lambda length: (abs(length - hyp_len), length))

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[Any]:
        row = super()._compute_segment_statistics(hypothesis, ref_kwargs)
        # A subclass may choose another length, such as the shortest.
        row[1] = self._get_closest_ref_len(row[0], [len(text.split()) for text in ref_kwargs["references"]])
        return row

    def _needs_spaces(self) -> bool:
        return type(self.tokenizer) in (Tokenizer13a, TokenizerV14International, NoneTokenizer)

    def _reads_raw_text(self) -> bool:
        return type(self) is BLEU and type(self.tokenizer) in _NATIVE

    def _count_segment(self, texts: Sequence[str], raw: bool) -> tuple[list[int], int]:
        tokenizer = _NATIVE[type(self.tokenizer)][1 if self.lowercase else 0] if raw else _AT_SPACES
        return count_segment(tokenizer, _POOLED, self.max_ngram_order, texts)

    def _count_corpus(self, corpus: NativeCorpus) -> list[Any]:
        orders = self.max_ngram_order
        table = corpus.count(_NATIVE[type(self.tokenizer)][bool(self.lowercase)], _POOLED, orders)
        rows: list[Any] = np.hstack([table, ngram_totals(table[:, 0], orders)]).astype(np.int64).tolist()
        return rows
