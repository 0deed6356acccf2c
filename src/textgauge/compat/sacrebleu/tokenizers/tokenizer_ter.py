from functools import cache

from textgauge._native import Split, Tokenizer

from .tokenizer_base import BaseTokenizer, spaced


@cache
def _native(normalized: bool, no_punct: bool, asian_support: bool, case_sensitive: bool) -> Tokenizer:
    return Tokenizer(
        Split.WHITESPACE,
        lowercase=not case_sensitive,
        normalized=bool(normalized),
        no_punct=bool(no_punct),
        asian_support=bool(asian_support),
    )


class TercomTokenizer(BaseTokenizer):
    """The tokenizer of tercom, the original TER program. By default it only lower-cases."""

    def __init__(
        self,
        normalized: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
        case_sensitive: bool = False,
    ) -> None:
        self._settings = normalized, no_punct, asian_support, case_sensitive

    def native(self) -> Tokenizer:
        return _native(*self._settings)

    def signature(self) -> str:
        return "tercom"

    def __call__(self, sent: str) -> str:
        return spaced(self.native(), sent)
