"""XML automarkup translation error rate, from Paul Prescod's Markup Metrics, with pyter3's edits."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from itertools import chain
from typing import ClassVar, Literal

from textgauge._native_xater import shift_edits
from textgauge.core.errors import InputError, WarningRecord, plural
from textgauge.core.metric import Array, Batch, Metric
from textgauge.tokenizers.tokenizer import fold
from textgauge.tokenizers.xml import XmlTokens, xml_tokens

MAX_TOKENS = 10_000
# Counted, not timed, so that a pair is refused on every machine or on none.
MAX_STEPS = 10**10


def xater_edits(hypothesis_tokens: Sequence[str], reference_tokens: Sequence[str]) -> int:
    """Count the shifts of blocks plus the edit distance that remains, exactly as pyter3 0.3 does."""
    hypothesis, reference = list(hypothesis_tokens), list(reference_tokens)
    if hypothesis == reference or not hypothesis or not reference:
        return abs(len(hypothesis) - len(reference))
    remedy = "Score the document in parts, or use wer:tokenize=xml, which does not search for shifts."
    for which, tokens in (("output", hypothesis), ("reference", reference)):
        if len(tokens) > MAX_TOKENS:
            raise InputError(
                f"the {which} has {len(tokens):,} tokens, and xater's limit is {MAX_TOKENS:,}. {remedy}"
            )
    # Ties between shifts go by the order of the tokens, so their numbers must keep it.
    rank = {token: index for index, token in enumerate(sorted({*hypothesis, *reference}))}
    edits = shift_edits(
        [rank[token] for token in hypothesis], [rank[token] for token in reference], MAX_STEPS
    )
    if edits is None:
        raise InputError(
            f"xater's search needs over {MAX_STEPS:,} steps for an output of {len(hypothesis):,} tokens "
            f"and a reference of {len(reference):,}. {remedy}"
        )
    return edits


class Xater(Metric):
    """Edits per token of a reference XML document, where moving a block is one edit.

    A row is the rate for the nearest reference, 1, and whether the output is malformed or empty, so a
    corpus gets the plain mean of its documents.
    """

    higher_is_better = False
    bounds = (0.0, math.inf)
    # Lower case would turn <!DOCTYPE into an error, so it is applied to the tokens.
    _folds_tokens: ClassVar[bool] = True

    tokenize: Literal["xml", "char"] = "xml"
    # A markup run's plug-in tokenizer, which then cuts the raw text in place of `char`.
    _split: Callable[[str], Sequence[str]] | None = field(default=None, repr=False)

    def statistics(self, batch: Batch) -> list[tuple[float, float, float]]:
        distinct = dict.fromkeys(chain(batch.outputs, *batch.references))
        tokenized = {text: self.tokens(text) for text in distinct}
        rows = []
        for output, group in zip(batch.outputs, batch.references, strict=True):
            tokens, error = tokenized[output]
            rate = min(_rate(tokens, tokenized[text], error is not None) for text in dict.fromkeys(group))
            rows.append((self._scaled(rate), 1.0, float(error is not None)))
        return rows

    def details(self, total: Array) -> Mapping[str, float]:
        return {"malformed": int(total[2])}

    def remarks(self, total: Array) -> Sequence[str]:
        documents, malformed = map(int, total[1:])
        if not malformed:
            return ()
        message = (
            f"in {malformed:,} of {plural(documents, 'document')} the output is empty or is not "
            "well-formed XML, and counts as an error rate of at least 100."
        )
        return [WarningRecord(message, "malformed-xml", metric=self.name)]

    def _scaled(self, rate: float) -> float:
        return rate

    def tokens(self, text: str) -> XmlTokens:
        """Return the tokens that are compared, after `lowercase` and `normalize`."""
        if self._split is not None:
            return XmlTokens(list(map(self._folded, self._split(text))), None)
        if self.tokenize == "char" and text.strip():
            return XmlTokens(list(self._folded(text)), None)
        tokens, error = xml_tokens(text)
        # A reference to a character may spell one that the text itself lacks.
        if self.lowercase or "&" in text or self._folded(text) != text:
            tokens = list(map(self._folded, tokens))
        return XmlTokens(tokens, error)

    def _folded(self, text: str) -> str:
        return fold(text, lowercase=self.lowercase, normalize=self.normalize, case_rules=self.case_rules)


class XaterScore(Xater):
    """100 minus xater, and at least 0: the scale of Markup Metrics' code."""

    name = "xater-score"
    higher_is_better = True
    bounds = (0.0, 100.0)

    def _scaled(self, rate: float) -> float:
        return max(0.0, 100 - rate)


def _rate(output: list[str], reference: XmlTokens, malformed: bool) -> float:
    if reference.error is not None:
        raise InputError(
            f"a reference is not well-formed XML ({reference.error}). Each segment must be a whole document. "
            "To score a file as one document, use `textgauge markup score`."
        )
    if malformed and len(output) <= len(reference.tokens):
        return 100.0  # The edits never outnumber the longer text's tokens.
    rate = 100 * xater_edits(output, reference.tokens) / len(reference.tokens)
    return max(rate, 100.0) if malformed else rate
