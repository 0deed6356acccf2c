"""Finding sentences by a piece of their text."""

import unicodedata
from collections.abc import Callable, Mapping

from textgauge.model.entries import sentence


def matcher(query: str) -> Callable[[str], bool]:
    """Whether a sentence holds the query, whatever its case and however its accents are encoded."""
    wanted = _folded(sentence(query))
    return lambda text: wanted in _folded(text)


def search(sentences: Mapping[int, str], query: str) -> list[int]:
    if not query.strip():
        return list(sentences)
    matches = matcher(query)
    return [number for number, text in sentences.items() if matches(text)]


def _folded(text: str) -> str:
    # The Turkish İ folds to an i with a second dot, which nobody types.
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i"))
