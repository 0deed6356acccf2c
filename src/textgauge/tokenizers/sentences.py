"""Sentence boundaries, for ROUGE-Lsum. Each function returns the text with a line for each sentence."""

import re

# A full stop, question or exclamation mark with any closing quotes, and then a space; or the marks of
# scripts that put no space after them.
_SPACED_MARKS, _UNSPACED_MARKS = ".!?…؟।॥۔։።፧။។", "。！？"
_END = re.compile(rf"""([{_SPACED_MARKS}]["'”’»)\]]*(?=\s)|[{_UNSPACED_MARKS}]["”’」』）]*)""")
# Far quicker to search for, and found in every text of several sentences.
_INNER_MARK = re.compile(rf"""[{_SPACED_MARKS}{_UNSPACED_MARKS}](?!["'”’»)\]]?\Z)""")


def at_line_breaks(text: str) -> str:
    """Leave the text as it is: its lines are its sentences."""
    return text


def at_line_breaks_or_punctuation(text: str) -> str:
    """Cut a text of one line at its punctuation. Several lines are sentences already."""
    if text.isascii():
        inner = text[:-1]
        may_have_several = "." in inner or "?" in inner or "!" in inner
    else:
        may_have_several = _INNER_MARK.search(text) is not None
    return at_punctuation(text) if may_have_several and "\n" not in text.strip() else text


def at_punctuation(text: str) -> str:
    """Cut after each full stop and its like. The rule needs no model, so it cuts after "Dr." too."""
    return _END.sub("\\1\n", text)
