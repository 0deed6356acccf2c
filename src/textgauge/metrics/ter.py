"""Translation edit rate: Snover et al. (2006), as in sacreBLEU."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from textgauge._native import Kernel
from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Preparation, columns
from textgauge.metrics.counting import Count, ReferencePairs, SegmentFlag, TokenMetric
from textgauge.metrics.error_rate import ErrorRate


class Ter(ErrorRate, TokenMetric):
    """Word edits per reference word, where moving a phrase is one edit.

    A row is the fewest edits to any reference, and the references' mean length.
    """

    usual_tokenizer = "tercom"

    lowercase: bool = True
    normalized: bool = False
    no_punct: bool = False
    asian_support: bool = False

    def prepare(self, preparation: Preparation) -> Self:
        if self.tokenize == "auto" and self.normalized and self.asian_support and self.spm_model is None:
            # Together, the two ask for tercom's own way with Chinese.
            return replace(self, tokenize="tercom").prepare(preparation)
        if self.tokenize == "xml" and (self.normalized or self.no_punct or self.asian_support):
            raise InputError(
                "normalized, no_punct and asian_support would cut the tokens of tokenize=xml. Leave them out."
            )
        prepared = super().prepare(preparation)
        if self.asian_support and not (self.normalized or self.no_punct) and prepared.needs_spaces():
            raise InputError("asian_support has no effect alone. Add normalized=true or no_punct=true.")
        return prepared

    def needs_spaces(self) -> bool:
        return super().needs_spaces() and not (self.normalized and self.asian_support)

    def counts(self) -> Sequence[Count]:
        tokenizer = self.tokenizer()._replace(
            normalized=self.normalized, no_punct=self.no_punct, asian_support=self.asian_support
        )
        return [Count(tokenizer, Kernel.TER)]

    def rows(self, tables: Sequence[Array], pairs: ReferencePairs) -> Array:
        length, edits = tables[0][:, 1], tables[0][:, 2]
        return columns(pairs.best(edits, -edits), pairs.mean(length))

    def flags(self, tables: Sequence[Array], pairs: ReferencePairs) -> Sequence[SegmentFlag]:
        message = (
            "TER's search hit a limit, as sacreBLEU's does, so the edits may be overcounted. "
            "Shorter segments avoid this."
        )
        hit_limit = pairs.any(tables[0][:, 3] > 0)
        return [SegmentFlag(message, hit_limit)]
