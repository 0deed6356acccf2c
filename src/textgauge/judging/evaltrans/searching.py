"""Finding sentences by a piece of their text."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from textgauge.core.entries import key_of_sentence, sentence
from textgauge.core.normalization import normalized

# What a keyboard types, and the marks that are printed for it. Languages differ in whether they quote with
# single or double marks, and a typist need not know.
_TYPED_FOR = {
    "'": '"`´‘’‚‛“”„‟‹›«»′″ʹʺʻʼʽ＇＂「」『』〝〞〟׳״',
    "-": "‐‑‒–—―−﹘﹣－־֊",
}
_AS_TYPED = str.maketrans({printed: typed for typed, marks in _TYPED_FOR.items() for printed in marks})
# French sets a space inside its quotation marks and before some punctuation, and dashes may have them too.
_SPACED_MARK = re.compile(r" ?(['\-;:!?%]) ?")


def matcher(query: str) -> Callable[[str], bool]:
    """Return a test of whether a sentence holds the query.

    Case, Unicode forms, invisible characters and the kinds of quotation marks, dashes and spaces are ignored.
    """
    wanted = _folded(sentence(query))
    unspaced = _unspaced(wanted)
    if _SPACED_MARK.search(wanted):
        return lambda text: unspaced in _unspaced(_folded(text))
    return lambda text: wanted in _folded(text)


def search(sentences: Mapping[int, str], query: str) -> list[int]:
    if not query.strip():
        return list(sentences)
    matches = matcher(query)
    return [number for number, text in sentences.items() if matches(text)]


def _folded(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.lower().replace('"', "'").replace("`", "'")
    # NFKC spells out ligatures, the ellipsis and wide forms. It comes second, as it would take ´ apart.
    typed = unicodedata.normalize("NFKC", key_of_sentence(text).translate(_AS_TYPED))
    # The Turkish İ folds to an i with a second dot, which nobody types.
    return normalized(typed.casefold().replace("i\u0307", "i"), "nfc")


def _unspaced(folded: str) -> str:
    """A dash may also be typed as two hyphens, and a quotation mark as two apostrophes."""
    return re.sub(r"(['-])\1+", r"\1", _SPACED_MARK.sub(r"\1", folded))
