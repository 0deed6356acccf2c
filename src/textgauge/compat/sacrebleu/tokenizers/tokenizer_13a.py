from textgauge._native import Split, Tokenizer

from .tokenizer_base import BaseTokenizer, spaced

_NATIVE = Tokenizer(Split.MTEVAL_13A)


class Tokenizer13a(BaseTokenizer):
    """Splits off ASCII punctuation, as mteval-v13a does."""

    def signature(self) -> str:
        return "13a"

    def __call__(self, line: str) -> str:
        return spaced(_NATIVE, line)
