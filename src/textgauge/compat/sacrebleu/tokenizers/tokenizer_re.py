import re
import string

from .tokenizer_base import BaseTokenizer

_ALWAYS_APART = {ord(mark): f" {mark} " for mark in string.punctuation if mark not in "'-.,"}


class TokenizerRegexp(BaseTokenizer):
    """13a's rules for punctuation alone, without its treatment of markup and of the line's ends."""

    def signature(self) -> str:
        return "re"

    def __call__(self, line: str) -> str:
        line = re.sub(r"(?a)(\D)([.,])", r"\1 \2 ", line.translate(_ALWAYS_APART))
        line = re.sub(r"(?a)([.,])(\D)", r" \1 \2", line)
        return " ".join(re.sub(r"(?a)(?<=\d)-", " - ", line).split())
