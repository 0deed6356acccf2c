from textgauge._native import Split, Tokenizer

from .tokenizer_base import BaseTokenizer, spaced

_NATIVE = Tokenizer(Split.CHINESE)


class TokenizerZh(BaseTokenizer):
    """Sets each Chinese character apart, and cuts the rest much as 13a does."""

    def signature(self) -> str:
        return "zh"

    def __call__(self, line: str) -> str:
        return spaced(_NATIVE, line.strip())
