"""Counters of n-grams, for programs that import them. The metrics count in the native core."""

from collections import Counter
from collections.abc import Iterator, Sequence


def _ngrams(items: Sequence[str], order: int) -> Iterator[tuple[str, ...]]:
    return zip(*(items[start:] for start in range(order)), strict=False)


def extract_word_ngrams(tokens: Sequence[str], n: int) -> Counter[str]:
    return Counter(map(" ".join, _ngrams(tokens, n)))


def extract_char_ngrams(line: str, n: int, include_whitespace: bool = False) -> Counter[str]:
    return Counter(map("".join, _ngrams(line if include_whitespace else "".join(line.split()), n)))


def extract_all_word_ngrams(
    line: str, min_order: int, max_order: int
) -> tuple[Counter[tuple[str, ...]], int]:
    """Count the n-grams of these orders. Also return the number of words."""
    words = line.split()
    return Counter(gram for n in range(min_order, max_order + 1) for gram in _ngrams(words, n)), len(words)


def extract_all_char_ngrams(
    line: str, max_order: int, include_whitespace: bool = False
) -> list[Counter[str]]:
    return [extract_char_ngrams(line, n + 1, include_whitespace) for n in range(max_order)]
