"""Which format a corpus file has, and the reader for it."""

import os
import re
from importlib import import_module

from textgauge.formats.compression import SUFFIXES
from textgauge.formats.options import ReadOptions, Request, named_fields
from textgauge.formats.stream import Stream
from textgauge.formats.text import TextFile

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
_PROLOGUE = r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)*+"


def read_file(file: TextFile, request: Request) -> Stream:
    module, arguments = FORMATS[request.options.format or _detect(file, request.options)]
    stream: Stream = import_module(f"{__package__}.{module}").read(file, request, **arguments)
    return stream


def _detect(file: TextFile, options: ReadOptions) -> str:
    stem, extension = os.path.splitext(file.path.lower())
    if extension in SUFFIXES:
        extension = os.path.splitext(stem)[1]
    head = file.head().lstrip()
    if certain := _markup(head) or _EXTENSIONS.get(extension):
        return certain
    if not (likely := _records(head, options)):
        return "text"
    if named_fields(options) and extension != ".txt":
        return likely
    file.warn(
        f"{file.name} looks like {'JSON Lines' if likely == 'jsonl' else 'a table with a header'}, but was "
        f"read as plain text. Use --input-format {likely} or name it *.{likely} to read its fields, or "
        "--input-format text if it is text."
    )
    return "text"


def _markup(head: str) -> str | None:
    if not head.startswith("<"):
        return None
    flags = re.IGNORECASE | re.DOTALL
    if re.match(_PROLOGUE + r"<(?:(?:src|ref|tst)set[\s>]|doc\s[^>]*\bdocid\s*=)", head, flags):
        return "sgml"
    # NIST's <mteval> is not read, but the XML reader says so, where plain text would score its tags.
    return "xml" if re.match(_PROLOGUE + r"<(?:dataset|mteval)[\s>].*<doc\s", head, flags) else None


def _records(head: str, options: ReadOptions) -> str | None:
    if head.startswith(("{", "[")) and re.match(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:', head):
        return "jsonl"
    first = head.partition("\n")[0]
    # Most sentences end here, before the table reader is imported.
    if not named_fields(options) and not re.match(r'"?[\w -]{0,24}"?[,;\t]', first):
        return None
    from textgauge.formats.fields import given_names, is_usual
    from textgauge.formats.table import header_names

    given = given_names(options)
    for names in header_names(first):
        if given.intersection(names) or len(set(filter(is_usual, names))) > 1:
            return "tsv" if "\t" in first else "csv"
    return "csv" if re.fullmatch(r"sep=.\r?", first) else None
