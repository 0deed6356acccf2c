"""Tells the formats that have no reader, and whose markup would be scored if they were read as lines."""

import re
from collections.abc import Sequence

# How many lines at the start of a file show its format.
HEAD_LINES = 60

XML_DOCUMENT, HTML_PAGE = "an XML document", "an HTML page"
XML_PROLOGUE = r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)*+"
_XML_ROOTS = {
    "xliff": "XLIFF",
    "tmx": "a translation memory (TMX)",
    "tbx": "a term base (TBX)",
    "martif": "a term base (TBX)",
    "tt": "a file of subtitles (TTML)",
    "TS": "a Qt translation file",
    "resources": "a file of Android resources",
}
_STARTS = (*"<#[{0123456789", "WEBVTT", "msg", "/*", "//", '"', "File type")
# For each format, a text that is quick to look for, and a pattern that settles it.
_SIGNS = {
    "a file of subtitles (WebVTT)": ("WEBVTT", r"\A\s*WEBVTT\b"),
    "a file of subtitles (SRT)": ("-->", r"\A\s*(?:\d+\s*\n)?\d+:\d\d(?::\d\d)?[,.]\d+ *--> *\d+:\d\d"),
    "a file of subtitles (SBV)": ("0:0", r"\A\s*\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+\s*\n"),
    "a file of subtitles (SubStation Alpha)": ("[Script Info]", r"\A\s*\[Script Info\]"),
    "a gettext catalogue (PO)": (
        'msgid "',
        r'\A(?:\s|#.*+)*+(?:msgctxt ".*+\s+)?msgid ".*+\n(?:(?:msgid_plural )?".*+\n)*+msgstr',
    ),
    "a file of Apple's localized strings": (
        '" = "',
        r'(?m)^"[^"\n]+" = ".*";\s*\n(?:\s|/[/*].*+)*+"[^"\n]+" = "',
    ),
    "a Praat TextGrid": ("ooTextFile", r'\A\s*File type = "ooTextFile"'),
    "rich text (RTF)": ("{\\rtf", r"\A\s*\{\\rtf"),
}


def other_format(lines: Sequence[str]) -> str | None:
    """Return what a file that begins with these lines is, in words, or None if it may be plain text."""
    first = next(filter(None, map(str.strip, lines)), "")
    if not first.startswith(_STARTS):
        return None
    head = "\n".join(lines).lstrip()
    if head.startswith("<") and (name := _xml_format(head)):
        return name
    return next(
        (name for name, (hint, pattern) in _SIGNS.items() if hint in head and re.search(pattern, head)), None
    )


def _xml_format(head: str) -> str | None:
    if not (root := re.match(XML_PROLOGUE + r"<(?:\w+:)?([\w.-]+)[\s>]", head, re.DOTALL)):
        return None
    first_line = head.partition("\n")[0].rstrip()
    is_declared = head.startswith(("<?xml", "<!"))
    if root[1] in _XML_ROOTS and (is_declared or root[1] != "tt" or "ttml" in head):
        return _XML_ROOTS[root[1]]
    # A segment may have tags, or be a whole document. Only one that goes on over several lines is a file's.
    if (is_declared or root[1].lower() == "html") and not first_line.endswith(
        (f"/{root[1]}>", f":{root[1]}>", "/>")
    ):
        return HTML_PAGE if root[1].lower() == "html" else XML_DOCUMENT
    return XML_DOCUMENT if is_declared and root.end() > len(first_line) + 1 else None


def is_json(lines: Sequence[str]) -> bool:
    """Return whether the lines are JSON objects, or the start of an array or object that holds the rest."""
    filled = [line.strip() for line in lines if line.strip()]
    if not filled or not filled[0].startswith(("{", "[")):
        return False
    if not re.match(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\n"', "\n".join(filled[:3])):
        return False
    # One answer in JSON, at the start of a text file, is a system's own failure.
    return not filled[0].endswith("}") or 2 * sum(line.startswith(("{", "\ufeff{")) for line in filled) > len(
        filled
    )
