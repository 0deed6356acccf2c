"""Which format a corpus file has, and the reader for it."""

import os
import re
from importlib import import_module

from textgauge.core.corpus import forceable
from textgauge.core.errors import InputError, advice
from textgauge.formats.corpus.options import ReadOptions, Request, named_fields
from textgauge.formats.corpus.other_formats import (
    HEAD_LINES,
    HTML_PAGE,
    XML_DOCUMENT,
    XML_PROLOGUE,
    is_json,
    other_format,
)
from textgauge.formats.corpus.stream import Stream
from textgauge.io.compression import SUFFIXES
from textgauge.io.text import TextFile

# Each format's module, imported when a file needs it, and the arguments of its `read`.
FORMATS: dict[str, tuple[str, dict[str, str]]] = {
    "text": ("plain", {}),
    "sgml": ("sgml", {}),
    "xml": ("wmt_xml", {}),
    "jsonl": ("json_lines", {}),
    "csv": ("delimited", {"delimiter": ","}),
    "tsv": ("delimited", {"delimiter": "\t"}),
}
_EXTENSIONS = {
    ".sgm": "sgml",
    ".sgml": "sgml",
    ".xml": "xml",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
}


def read_file(file: TextFile, request: Request) -> Stream:
    file.is_normalized_later = True
    module, arguments = FORMATS[request.options.format or _detect(file, request.options)]
    stream: Stream = import_module(f"{__package__}.{module}").read(file, request, **arguments)
    return stream


def _detect(file: TextFile, options: ReadOptions) -> str:
    stem, extension = os.path.splitext(file.path.lower())
    if extension in SUFFIXES:
        extension = os.path.splitext(stem)[1]
    head = file.head().lstrip()
    if certain := _markup(head):
        return certain
    lines = head.split("\n", HEAD_LINES)[:HEAD_LINES]
    kind = None if options.markup else other_format(lines)
    # The XML reader says itself what is wrong with a file that may be a damaged one of WMT's.
    if extension in _EXTENSIONS and kind in (None, XML_DOCUMENT):
        return _EXTENSIONS[extension]
    if kind:
        fault = (
            f"this is {kind}, and its markup would be scored as if it were the text. Export the texts, one "
            "segment on each line."
        )
        if kind in (XML_DOCUMENT, HTML_PAGE):
            fault += " To score a file as one document, use `textgauge markup score`."
    elif not (likely := "jsonl" if is_json(lines) else _table(lines[0], options, is_txt=extension == ".txt")):
        return "text"
    elif named_fields(options):
        return likely
    else:
        fault = (
            f"this looks like {'JSON' if likely == 'jsonl' else 'a table with a header'}, not plain text. To "
            f"read its fields, name it *.{likely}{advice(f' or use --input-format {likely}')}."
        )
    if not options.force:
        raise InputError(forceable(fault), file=file.name)
    file.warn(f"{file.name}: {fault}")
    return "text"


def _markup(head: str) -> str | None:
    if not head.startswith("<"):
        return None
    flags = re.IGNORECASE | re.DOTALL
    if re.match(XML_PROLOGUE + r"<(?:(?:src|ref|tst)set[\s>]|doc\s[^>]*\bdocid\s*=)", head, flags):
        return "sgml"
    # NIST's <mteval> is not read, but the XML reader says so, where plain text would score its tags.
    return "xml" if re.match(XML_PROLOGUE + r"<(?:dataset|mteval)[\s>].*<doc\s", head, flags) else None


def _table(first: str, options: ReadOptions, *, is_txt: bool) -> str | None:
    # Most sentences end here, before the table reader is imported.
    if not named_fields(options) and not re.match(r'"?[\w -]{0,24}"?[,;\t]', first):
        return None
    from textgauge.formats.corpus.fields import given_names, is_usual
    from textgauge.io.table import header_names

    given = given_names(options)
    for names in header_names(first):
        known = {name for name in names if name in given or is_usual(name)}
        # A sentence may begin with a field's name, and have a second between commas.
        is_sentence = "\t" not in first and first.rstrip().endswith((".", "?", "!"))
        if (len(known) > 1 and not is_sentence) or (given & known and not is_txt):
            return "tsv" if "\t" in first else "csv"
    return "csv" if re.fullmatch(r"sep=.\r?", first) else None
