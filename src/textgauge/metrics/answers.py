"""Exact match and token F1 of short answers: Rajpurkar et al. (2016), or as in SQuAD 2.0's script."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, Self

import numpy as np

from textgauge._native import Split
from textgauge.core.errors import plural
from textgauge.core.metric import Array, Batch, Metric, Preparation, columns, may_be_english
from textgauge.tokenizers.tokenizer import Tokenizer

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_ARTICLES = re.compile(r"\b(?:[Aa]|[Aa][Nn]|[Tt][Hh][Ee])\b")
_NOT_LATIN = re.compile(r"[^\W\d\x00-\u02ff\u1e00-\u1eff]")
_NO_LETTER = re.compile(r"[^\w\s]")

_MARK = re.compile(r"[^\w\s]|_")
_DASH = re.compile("[\u2010-\u2015\u2212\uff0d]")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
# Before a lone letter or an operator, A is a letter too.
_ARTICLE_BEFORE_WORD = re.compile(
    r"(?<![^\s\"'“‘(\[*_`])(?:a(?!\s+(?:[^\W\d_][.,;)]?|[-+*/=<>^&])(?!\S))|an|the)[*_]*\s+(?=\S)",
    re.IGNORECASE,
)
_OPERAND = r"(?:\d|[A-Za-z](?![^\W_]))"
# An operator between numbers, lone letters or brackets, as in 3 - 2 and x/y.
_OPERATOR = re.compile(rf"(?:(?<=[\d)])|(?<=(?<![A-Za-z'’.])[A-Za-z])) ?([-/*:]) ?(?=-?\(|-?{_OPERAND})")
_INTERVAL = re.compile(r"[\[(\]] ?-?[\w.∞/]{1,20} ?[,;] ?[-+]?[\w.∞/]{1,20} ?[\])\[]")
# The brackets of a sum, as in 2*(3+4).
_GROUP = re.compile(r"\([^()+]{1,40}\+[^()]{1,40}\)")
# The sign of an exponent (1e-5), before a name (-x), or after a grade or a charge (A-, Cl-).
_SIGN = re.compile(
    r"(?<=\d[eE])-(?=\d)|(?<![^\s(\[=$])-(?=[^\W\d_]|[(\\])"
    r"|(?:(?<=\b[A-Za-z])|(?<=\b[A-Za-z]{2}))-(?![\w-])"
)
# What is between two digits (3.5, 1/2, 10:30), and a sign or a decimal point before the first.
_PART_OF_NUMBER = re.compile(
    r"(?<=\d)[^\w\s]{1,3}(?=\d)|(?<![A-Za-z\xc0-\u052f\d.-])(?:-[$£¥€]?\.?|\.)(?=\d)"
)
# Unicode calls the first three punctuation. The backtick, a symbol, is a quotation mark in Markdown.
_IS_SYMBOL = {"%": True, "‰": True, "#": True, "`": False}


class _AnswerMetric(Metric):
    """Compares the words of an answer with those of each reference.

    A row is the best score, 1, whether SQuAD's rules met another script, and whether the rules left no
    word of the references.
    """

    higher_is_better = True
    bounds = (0.0, 100.0)

    # `general` drops the punctuation that is not part of a number, and `english` also the articles. `squad`
    # drops ASCII's punctuation and symbols, and the articles; `unicode` all punctuation and no article.
    rules: Literal["auto", "english", "general", "squad", "unicode"] = "auto"
    lowercase: bool = True

    def compare(self, output: list[str], reference: list[str]) -> float:
        """Return the score of two lists of words, from 0 to 1."""
        raise NotImplementedError

    def prepare(self, preparation: Preparation) -> Self:
        if self.rules != "auto":
            return self
        is_english = may_be_english(preparation)
        return replace(self, rules="english" if is_english else "general")

    def statistics(self, batch: Batch) -> Array:
        texts = list(dict.fromkeys(chain(batch.outputs, *batch.references)))
        words = dict(zip(texts, self._words(texts), strict=True))
        scores, foreign, emptied = np.zeros((3, len(batch.outputs)))
        for index, (output, group) in enumerate(zip(batch.outputs, batch.references, strict=True)):
            references = [words[text] for text in group if words[text]]
            scores[index] = max(self.compare(words[output], other) for other in references or [[]])
            foreign[index] = self.rules == "squad" and _NOT_LATIN.search(group[0]) is not None
            emptied[index] = not references and bool(group[0].strip())
        return columns(100 * scores, 1, foreign, emptied)

    def _words(self, texts: Sequence[str]) -> list[list[str]]:
        if self.rules == "squad":
            return list(map(_squad_words, texts))
        if self.rules == "unicode":
            return _unicode_words(texts)
        return _meaningful_words(texts, is_english=self.rules == "english")

    def remarks(self, total: Array) -> Sequence[str]:
        segments, foreign, emptied = map(int, total[1:])
        remarks = []
        if 10 * foreign >= segments:  # English has a few foreign names too.
            remarks.append(
                f"in {plural(foreign, 'segment')} the reference is not in Latin letters, but "
                "rules=squad is for English. Use rules=general."
            )
        if emptied:
            remarks.append(
                f"in {plural(emptied, 'segment')} the references are only articles or punctuation, "
                "which are dropped, so any such output matches, and so does an empty one. "
                "To keep an answer such as 'A', use rules=auto."
            )
        return remarks


class ExactMatch(_AnswerMetric):
    """Whether an answer equals a reference, apart from case, punctuation and articles."""

    name = "exact-match"

    def compare(self, output: list[str], reference: list[str]) -> float:
        return output == reference


class AnswerF1(_AnswerMetric):
    """Overlap of an answer's words with the best reference's, apart from case, punctuation and articles."""

    name = "answer-f1"

    def compare(self, output: list[str], reference: list[str]) -> float:
        if output == reference:
            return 1
        unclaimed, shared = Counter(reference), 0
        for word in output:
            if unclaimed.get(word):
                unclaimed[word] -= 1
                shared += 1
        return 2 * shared / (len(output) + len(reference))


def _meaningful_words(texts: Sequence[str], *, is_english: bool) -> list[list[str]]:
    """Return the words under the rules `english` and `general`.

    A number is one word, and so is each symbol. An answer of nothing but punctuation keeps it.
    """
    plain = []
    for text in texts:
        if is_english:
            text = _ARTICLE_BEFORE_WORD.sub("", text)
        if _MARK.search(text):
            if is_english and "," in text:
                text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
            text = _with_formulas_spelt(text)
            text = _PART_OF_NUMBER.sub(lambda marks: _as_letters(marks[0]), text)
            text = _MARK.sub(_symbol_as_word, text)
        plain.append(text)
    tokenized = Tokenizer(Split.UNICODE_WORDS).tokenize(plain)
    return [words or text.split() for words, text in zip(tokenized, texts, strict=True)]


def _with_formulas_spelt(text: str) -> str:
    """Spell the signs, operators and brackets that are notation, and so are not to be dropped."""

    def with_brackets(match: re.Match[str]) -> str:
        if re.search(r"\b(?!inf)[A-Za-z]{3}|[^\x00-\x7fǂπ∞]", match[0]):
            return match[0]  # These are words in brackets.
        inside = re.sub(r" ?([,;]) ?", r"\1", match[0][1:-1].strip())
        return f" {_as_letters(match[0][0])} {inside} {_as_letters(match[0][-1])} "

    text = _SIGN.sub(_as_letters("-"), text.replace("\u2212", "-"))
    text = _OPERATOR.sub(lambda match: _as_letters(match[1]), _DASH.sub("-", text))
    text = _INTERVAL.sub(with_brackets, text)
    return text if _GROUP.fullmatch(text) else _GROUP.sub(with_brackets, text)


def _as_letters(marks: str) -> str:
    """Spell marks so that the tokenizer keeps them in their word. ǂ is a letter."""
    return "".join(f"ǂ{ord(mark):x}ǂ" for mark in marks)


def _symbol_as_word(match: re.Match[str]) -> str:
    if _IS_SYMBOL.get(match[0], unicodedata.category(match[0])[0] == "S"):
        return f" {_as_letters(match[0])} "
    return "" if match[0] == "`" else _unless_punctuation(match)


def _squad_words(text: str) -> list[str]:
    """Return the words as SQuAD's script has them, without ASCII's punctuation and the articles."""
    return _ARTICLES.sub(" ", _PUNCTUATION.sub("", text)).split()


def _unicode_words(texts: Sequence[str]) -> list[list[str]]:
    """Return the words without any punctuation. Symbols beyond ASCII, such as €, come last."""
    plain = [_NO_LETTER.sub(_unless_punctuation, _PUNCTUATION.sub("", text)) for text in texts]
    tokenized = Tokenizer(Split.UNICODE_WORDS).tokenize(plain)
    for words, text in zip(tokenized, plain, strict=True):
        words.extend(mark for mark in _NO_LETTER.findall(text) if unicodedata.category(mark)[0] == "S")
    return tokenized


def _unless_punctuation(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0])[0] == "P" else match[0]
