"""Length, repetition and abstractness, as in BEAMetrics: Scialom and Hill (2021). None needs references."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from textgauge._native import Texts, variety
from textgauge.core.errors import InputError, advice, option_hint, plural
from textgauge.core.metric import Array, Batch, Preparation, columns, ratio
from textgauge.core.options import require_range
from textgauge.metrics.counting import MAX_ORDER, WordMetric
from textgauge.tokenizers.choice import tells_script


class _Surface(WordMetric):
    """A row is the value, 1, whether the tokenizer cannot cut the output, and any further figures."""

    bounds = (0.0, math.inf)
    needs_references = False
    usual_tokenizer = "intl"

    def prepare(self, preparation: Preparation) -> Self:
        # Without references, nothing tells the script. `mixed` is `intl` for text that has spaces.
        is_unknown = not (tells_script(preparation.language) or preparation.has_references)
        if is_unknown and self.tokenize == "auto" and self.spm_model is None:
            return replace(self, tokenize="mixed").prepare(preparation)
        return super().prepare(preparation)

    def values(self, outputs: Texts, batch: Batch) -> Sequence[Array]:
        """Return the column of scores, and then any further columns."""
        raise NotImplementedError

    def statistics(self, batch: Batch) -> Array:
        scores, *others = self.values(self.tokenizer().rewrite_groups(batch.outputs), batch)
        unsegmented = _unsegmented(batch.outputs) if self.needs_spaces() else 0
        return columns(scores, 1, unsegmented, *others)

    def remarks(self, total: Array) -> Sequence[str]:
        segments, unsegmented = total[1:3]
        # A few such outputs are a system's own fault.
        if 10 * unsegmented < segments:
            return ()
        how = advice(f" ({option_hint('language')}), or use tokenize=char")
        return [
            f"in {plural(int(unsegmented), 'segment')} the output is written without spaces, which "
            f"{advice('tokenize=', page='the tokenizer ')}{self.tokenize} cannot cut into words. Name the "
            f"language{how}."
        ]


def _unsegmented(texts: Sequence[str]) -> Array:
    """Return 1 for each text in a script without spaces, unless someone has cut it into words."""
    marks = np.zeros(len(texts))
    for index in Texts(texts).survey().unspaced:
        words = len(texts[index].split())
        marks[index] = words == 1 or len(texts[index]) > 8 * words
    return marks


class Length(_Surface):
    """Tokens in the output, punctuation included."""

    def values(self, outputs: Texts, batch: Batch) -> Sequence[Array]:
        return [variety(outputs, None, self.tokenizer().native(), 1)[:, 0]]


class _OfNgrams(_Surface):
    """A surface metric on the n-grams of one order."""

    order: int = 1
    n: int | None = None  # another spelling of `order`

    def prepare(self, preparation: Preparation) -> Self:
        order = self.order if self.n is None else self.n
        if order != self.order and (self.order != 1 or self.name[-1].isdigit()):
            raise InputError(f"n is another spelling of order, which is {self.order}. Leave it out.")
        require_range("order", order, 1, MAX_ORDER)
        return replace(super().prepare(preparation), order=order, n=None)


class Repetition(_OfNgrams):
    """Repeats of an n-gram in the output, per distinct n-gram."""

    higher_is_better = False

    # BEAMetrics' formula as it was published, which lacks its brackets and so measures length.
    original: bool = False

    def values(self, outputs: Texts, batch: Batch) -> Sequence[Array]:
        total, distinct, _ = variety(outputs, None, self.tokenizer().native(), self.order).T
        return [total - distinct / (distinct + 1e-5) if self.original else ratio(total - distinct, distinct)]


class Abstractness(_OfNgrams):
    """The share of the output's distinct n-grams that the source lacks.

    A row ends with whether the output is too short to have any.
    """

    bounds = (0.0, 1.0)
    needs_sources = True

    def values(self, outputs: Texts, batch: Batch) -> Sequence[Array]:
        assert batch.sources is not None
        tokenizer = self.tokenizer()
        sources = tokenizer.rewrite_groups(batch.sources)
        _, distinct, novel = variety(outputs, sources, tokenizer.native(), self.order).T
        return [ratio(novel, distinct), distinct == 0]

    def remarks(self, total: Array) -> Sequence[str]:
        remarks = list(super().remarks(total))
        if too_short := int(total[3]):
            segments = plural(too_short, "segment")
            remarks.append(f"in {segments} the output has no {self.order}-gram, and scores 0.")
        return remarks


class Repetition1(Repetition):
    """Repeats of a token in the output, per distinct token."""

    order: Literal[1] = 1


class Repetition2(Repetition):
    """Repeats of a bigram in the output, per distinct bigram."""

    order: Literal[2] = 2


class Repetition3(Repetition):
    """Repeats of a trigram in the output, per distinct trigram."""

    order: Literal[3] = 3


class Abstractness1(Abstractness):
    """The share of the output's distinct tokens that the source lacks."""

    order: Literal[1] = 1


class Abstractness2(Abstractness):
    """The share of the output's distinct bigrams that the source lacks."""

    order: Literal[2] = 2


class Abstractness3(Abstractness):
    """The share of the output's distinct trigrams that the source lacks."""

    order: Literal[3] = 3
