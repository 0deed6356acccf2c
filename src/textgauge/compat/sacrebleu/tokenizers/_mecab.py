from textgauge.tokenizers.mecab import Mecab

from .._doubts import warn
from .tokenizer_base import BaseTokenizer


class MecabTokenizer(BaseTokenizer):
    def __init__(self, name: str, dictionary: str) -> None:
        self._mecab = Mecab(name)
        self._signature = f"{name}-{self._mecab.version().partition('+')[0]}-{dictionary}"

    def signature(self) -> str:
        return self._signature

    def __call__(self, line: str) -> str:
        read, nul, _ = line.partition("\0")
        if nul:
            warn("MeCab stops at a NUL character, so the rest of that text is lost. Remove the NULs.")
        return self._mecab(read)
