from .tokenizer_base import BaseTokenizer


class TokenizerChar(BaseTokenizer):
    """Sets every character apart."""

    def signature(self) -> str:
        return "char"

    def __call__(self, line: str) -> str:
        return " ".join(line)
