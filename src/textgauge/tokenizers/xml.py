"""XML as tokens, as in Markup Metrics: the parts of each tag, and one token for each run of text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from textgauge.core.metric import Normalization
from textgauge.tokenizers.tokenizer import fold

MAX_DEPTH = 256
# Entities whose text refers to others. Expat before 2.7 follows a chain of them by recursion.
MAX_NESTING_ENTITIES = 500
# Entities and default attributes may make a document this many times as long, plus the allowance.
MAX_GROWTH, GROWTH_ALLOWANCE = 10, 1_000_000

# Python hands Expat this many bytes at a time, and Expat cuts the text there.
_BUFFER = 1 << 20
_ESCAPED = re.compile(r"[^\S ]|[▁␛]")


class XmlTokens(NamedTuple):
    """A document's tokens, and what is wrong with it."""

    tokens: list[str]
    error: str | None  # the line and the cause, if the text is not well-formed or exceeds a limit


def xml_tokens(text: str) -> XmlTokens:
    """Return the tokens of a document. Nothing outside the text is read, not even its DTD.

    Malformed text has the tokens that libxml2 recovers, and text that exceeds a limit has none.
    """
    text = text.lstrip("\ufeff")
    if not text.strip():
        return XmlTokens([], "line 1: the document is empty")
    reader = _XmlTokenReader(text)
    try:
        reader.read()
    except _OverLimit as limit:
        return XmlTokens([], str(limit))
    except expat.ExpatError as error:
        tokens = [] if expands_too_far(error) else _recovered(text)
        return XmlTokens(tokens, f"line {error.lineno}: {expat.ErrorString(error.code)}")
    return XmlTokens(reader.tokens, None)


def xml_error(text: str) -> str | None:
    """Return the `error` of `xml_tokens`, but sooner for a document that is sound."""
    # Without declarations it cannot grow, and with few elements it cannot be too deep.
    if "<!ENTITY" not in text and "<!ATTLIST" not in text and text.count("<") <= MAX_DEPTH:
        with suppress(expat.ExpatError):
            expat.ParserCreate("utf-8").Parse(_encoded(text), True)
            return None
    return xml_tokens(text).error


def expands_too_far(error: Exception) -> bool:
    """Tell whether Expat stopped at its own limit on the expansion of entities."""
    limit = expat.errors.codes[expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH]
    return isinstance(error, expat.ExpatError) and error.code == limit


def as_words(tokens: Iterable[str]) -> str:
    """Return a text with one word for each token. Different lists of tokens give different texts.

    A space becomes ▁, so that it stays one character. Other whitespace, ▁ and ␛ are spelt out after a ␛.
    """
    return " ".join(
        _ESCAPED.sub(lambda match: f"␛{ord(match[0]):04x}", token).replace(" ", "▁") or "␛"
        for token in tokens
    )


class XmlWords(NamedTuple):
    """The segmenter of `tokenize=xml`. It normalizes after parsing, because NFKC would make ＜ open a tag."""

    normalize: Normalization = "none"

    def __call__(self, text: str) -> str:
        tokens = xml_tokens(text).tokens
        return as_words(fold(token, lowercase=False, normalize=self.normalize) for token in tokens)


def _encoded(text: str) -> bytes:
    # Expat rejects a surrogate where it stands. It would take a NUL for a sign of UTF-16.
    return text.replace("\0", "\1").encode(errors="surrogatepass")


class _OverLimit(Exception):
    """The document is nested too deeply, or its entities expand too far."""


class _XmlTokenReader:
    """Collects tokens from Expat's events, and enforces the limits on depth and growth."""

    def __init__(self, text: str) -> None:
        self.tokens: list[str] = []
        self._data = _encoded(text)
        self._budget = MAX_GROWTH * len(text) + GROWTH_ALLOWANCE
        self._pieces: list[str] = []
        self._depth = self._nesting_entities = 0
        self._literal_end = -1
        self._in_cdata = False
        # Naming the encoding overrides the declaration, which is about a file that is already decoded.
        self._parser = expat.ParserCreate("utf-8")

    def read(self) -> None:
        parser = self._parser
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE)
        parser.ExternalEntityRefHandler = lambda *_: 1  # go on without it
        parser.EntityDeclHandler = self._entity
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        # Only a declared entity can make text grow.
        parser.CharacterDataHandler = self._text if b"<!ENTITY" in self._data else self._pieces.append
        if len(self._data) > _BUFFER:
            parser.CharacterDataHandler = self._text_across_buffers
            parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata
        try:
            parser.Parse(self._data, True)
        finally:
            del self._parser  # its handlers hold this reader

    def _refuse(self, cause: str) -> None:
        raise _OverLimit(f"line {self._parser.CurrentLineNumber}: {cause}")

    def _spend(self, characters: int) -> None:
        self._budget -= characters
        if self._budget < 0:
            self._refuse(f"entities or defaults make the document over {MAX_GROWTH} times as long")

    def _entity(self, name: str, is_parameter: int, value: str | None, *_: object) -> None:
        if value and ("&" in value or (is_parameter and "%" in value)):
            self._nesting_entities += 1
            if self._nesting_entities > MAX_NESTING_ENTITIES:
                self._refuse(f"over {MAX_NESTING_ENTITIES} entities refer to other entities")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self._refuse(f"elements are nested over {MAX_DEPTH} deep")
        if self._pieces:
            self._end_run()
        self._spend(len(name) + 3)
        self.tokens.append(f"<{name} ")
        for key, value in sorted(attributes.items()) if attributes else ():
            self._spend(len(key) + len(value) + 4)
            self.tokens.append(f'id="ID {len(self.tokens)}" ' if key == "id" else f'{key}="{value}" ')
        self.tokens.append(">")

    def _end(self, name: str) -> None:
        self._depth -= 1
        if self._pieces:
            self._end_run()
        self.tokens.append(f"</{name}>")

    def _text(self, piece: str) -> None:
        self._spend(len(piece))
        self._pieces.append(piece)

    def _text_across_buffers(self, piece: str) -> None:
        """Do as `_text` does, but add no space where only the end of a buffer cut the text."""
        start = self._parser.CurrentByteIndex
        first = self._data[start : start + 1]
        is_reference = first == b"&" and not self._in_cdata
        always_cut = is_reference or (first == b"]" and self._in_cdata)
        self._spend(len(piece))
        if start == self._literal_end and not always_cut:
            self._pieces[-1] += piece
        else:
            self._pieces.append(piece)
        self._literal_end = -1 if is_reference else start + len(piece.encode())

    def _toggle_cdata(self) -> None:
        self._in_cdata = not self._in_cdata

    def _end_run(self) -> None:
        # The space is the original's quirk: references, comments and CDATA boundaries split words.
        if words := " ".join(self._pieces).split():
            self.tokens.append(" ".join(words))
        self._pieces.clear()


def _recovered(text: str) -> list[str]:
    """Return the tokens of what libxml2 can recover from a malformed document."""
    from lxml import etree

    parser = etree.XMLParser(
        recover=True, encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True
    )
    try:
        # libxml2 gives up at once on words before the first tag, such as a chat model's greeting.
        root = etree.fromstring(text[max(text.find("<"), 0) :].encode(errors="replace"), parser)
        mended = "" if root is None else etree.tostring(root, encoding="unicode")
    except (etree.LxmlError, UnicodeError):
        return []
    # With an external DTD in name, the entities that are left vanish.
    reader = _XmlTokenReader(f'<!DOCTYPE a SYSTEM "a">{mended}')
    with suppress(expat.ExpatError, _OverLimit):
        reader.read()
    return reader.tokens
