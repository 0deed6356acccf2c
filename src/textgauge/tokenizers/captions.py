"""Words as the COCO caption evaluation has them: Penn Treebank tokens, less most punctuation."""

import re
import unicodedata

_WORD = r"[^\W_]+"
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))\b"
_TOKEN = re.compile(
    rf"""
      (?:[a-z]\.){{2,}}(?!\w)                                           # u.s.
    | (?:mrs?|ms|dr|prof|st|mt|jr|sr|vs|etc|inc|co|corp|ltd|ave)\.(?!\w)
    | 'n' | '\d0s\b | {_CLITIC}
    | (?:\d+(?:[.,:]\d+)+ | (?:[dlo]'(?=\w\w))?{_WORD}) (?:(?:[-/_]|\.(?=[a-z])){_WORD})*
    | [^\s.,:;?!'"`_-]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TWO_WORDS = {"cannot", "gonna", "wanna", "gotta", "gimme", "lemme"}
_SECOND_PART = re.compile(
    "|".join([r"(?<=\w)n't\b", *(rf"(?<=\b{word[:3]}){word[3:]}\b" for word in _TWO_WORDS)]), re.IGNORECASE
)
_MARKS = re.compile(r"[^\x00-\x7f\w]")


def caption_words(text: str) -> str:
    """Return the text with spaces between its words."""
    text = text.removesuffix(" .")
    if text.replace(" ", "").isalpha() and _TWO_WORDS.isdisjoint(text.lower().split()):
        return text
    if not text.isascii():
        text = _MARKS.sub(_plain_mark, text)
    words = [
        chunk if chunk.isalpha() and chunk.lower() not in _TWO_WORDS else _words(chunk)
        for chunk in text.split()
    ]
    return " ".join(words)


def _plain_mark(match: re.Match[str]) -> str:
    """Replace a mark beyond ASCII: punctuation is dropped, and a symbol becomes a word."""
    if match[0] == "’":
        return "'"
    category = unicodedata.category(match[0])[0]
    return {"P": " ", "S": f" {match[0]} "}.get(category, match[0])


def _words(chunk: str) -> str:
    # Python's patterns take a combining mark, such as a Hindi vowel, for the end of a word.
    if _MARKS.search(chunk):
        return chunk.strip(".,:;?!'\"`_-")
    return " ".join(_TOKEN.findall(_SECOND_PART.sub(r" \g<0>", chunk)))
