from textgauge._native import Split, Tokenizer

from .tokenizer_base import BaseTokenizer, spaced

_NATIVE = Tokenizer(Split.INTERNATIONAL)


class TokenizerV14International(BaseTokenizer):
    """Splits off Unicode's punctuation and symbols, as mteval-v14 does."""

    def signature(self) -> str:
        return "intl"

    def __call__(self, line: str) -> str:
        return spaced(_NATIVE, line)
