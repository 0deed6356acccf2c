"""Finding sentences by a piece of their text."""

from collections.abc import Callable, Mapping

from textgauge.model.entries import key_of_sentence, sentence
from textgauge.model.normalization import normalized


def matcher(query: str) -> Callable[[str], bool]:
    """Whether a sentence holds the query, whatever its case, Unicode form and invisible characters."""
    wanted = _folded(sentence(query))
    return lambda text: wanted in _folded(text)


def search(sentences: Mapping[int, str], query: str) -> list[int]:
    if not query.strip():
        return list(sentences)
    matches = matcher(query)
    return [number for number, text in sentences.items() if matches(text)]


def _folded(text: str) -> str:
    # The Turkish İ folds to an i with a second dot, which nobody types.
    return normalized(key_of_sentence(text).casefold().replace("i\u0307", "i"), "nfc")
