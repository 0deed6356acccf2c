from .tokenizer_base import BaseTokenizer


class NoneTokenizer(BaseTokenizer):
    """For text that is already tokenized."""

    def signature(self) -> str:
        return "none"

    def __call__(self, line: str) -> str:
        return line
