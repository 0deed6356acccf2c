from textgauge.tokenizers.mecab import Mecab

from .._checks import warn
from .tokenizer_base import BaseTokenizer


class MecabTokenizer(BaseTokenizer):
    def __init__(self, name: str, dictionary: str) -> None:
        self._mecab = Mecab(name)
        self._signature = f"{name}-{self._mecab.version().partition('+')[0]}-{dictionary}"

    def signature(self) -> str:
        return self._signature

    def __call__(self, line: str) -> str:
        before_nul, nul, _ = line.partition("\0")
        if nul:
            warn(
                "MeCab stops at a NUL character, so the rest of that text is lost. Remove the NULs.",
                "nul-character",
            )
        return self._mecab(before_nul)
