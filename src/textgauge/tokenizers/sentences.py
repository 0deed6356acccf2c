"""Sentence boundaries, for ROUGE-Lsum. Each function returns the text with a line for each sentence."""

import re

# A full stop, question or exclamation mark with any closing quotes, and then a space; or the marks of
# scripts that put no space after them.
_END = re.compile(r"""([.!?…؟।॥۔։።፧။។]["'”’»)\]]*(?=\s)|[。！？]["”’」』）]*)""")


def at_line_breaks(text: str) -> str:
    return text


def at_line_breaks_or_punctuation(text: str) -> str:
    """A text of several lines has a line for each sentence already."""
    return text if "\n" in text.strip() else at_punctuation(text)


def at_punctuation(text: str) -> str:
    """A plain rule that needs no model, and so also cuts after an abbreviation."""
    return _END.sub("\\1\n", text)
