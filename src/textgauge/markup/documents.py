"""Whole files as text, and XML as it is saved."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from textgauge.core.arguments import File
from textgauge.core.errors import InputError
from textgauge.io.output import final_path
from textgauge.io.text import TextFile, display_name
from textgauge.tokenizers.xml import XmlTokens, xml_tokens

# For a plug-in. To our own metrics a document is a segment, which has a lower limit.
MAX_DOCUMENT_LENGTH = 10_000_000

_DECLARED = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8)["'])[\w.-]+""")


@dataclass(frozen=True)
class Document:
    path: Path
    text: str

    @property
    def name(self) -> str:
        return display_name(str(final_path(self.path)))

    @cached_property
    def xml(self) -> XmlTokens:
        return xml_tokens(self.text)

    @property
    def status(self) -> str:
        return "ok" if not self.xml.error else "malformed" if self.text.strip() else "empty"

    def require_well_formed(self) -> None:
        if self.xml.error:
            raise InputError(
                f"this reference is not well-formed XML ({self.xml.error}). Correct it.", file=self.name
            )


def read_document(path: File, encoding: str | None, warnings: list[str]) -> Document:
    """A byte-order mark or an XML declaration comes before `encoding`. Lines end in LF, as in XML itself."""
    with TextFile(os.fspath(path), encoding=encoding, warn=warnings.append) as file:
        blocks, length = [], 0
        for block in file.blocks():
            if (length := length + len(block)) > MAX_DOCUMENT_LENGTH:
                raise too_long(file.name, MAX_DOCUMENT_LENGTH)
            blocks.append(block)
    return Document(Path(path), with_line_feeds("".join(blocks)))


def too_long(file: str, limit: int) -> InputError:
    return InputError(f"the document is longer than {limit:,} characters. Score it in parts.", file=file)


def with_line_feeds(text: str) -> str:
    return re.sub("\r\n?", "\n", text)


def declared_utf8(text: str) -> str:
    """We save everything as UTF-8, and a declaration that says otherwise would garble it."""
    return _DECLARED.sub(r"\1UTF-8", text)
