"""WMT's SGML, used until 2020. It is not XML: '&' and '<' stand for themselves, and tags have any case."""

import html
import re
from dataclasses import replace
from typing import NamedTuple

from textgauge.core.errors import InputError, advice
from textgauge.formats.corpus.options import Request, Role
from textgauge.formats.corpus.stream import Stream
from textgauge.formats.corpus.wmt import Layer, Segment, stream_of
from textgauge.io.text import TextFile

_SETS = {"tstset": Role.OUTPUT, "refset": Role.REFERENCE, "srcset": Role.SOURCE}
_MARKUP = re.compile(
    r"""<!--.*?-->|<(?!!--)[!?][^>]*>|<(/?)(\w+)((?:=\s*"[^"\n]*"|=\s*'[^'\n]*'|[^<>])*+)>""", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_SEGMENT_END = re.compile(r"(</seg\s*>)|<seg\s+id\b|<seg>|</doc>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_NOT_SPACE = re.compile(r"\S")


class _Element(NamedTuple):
    name: str
    line: int
    attributes: dict[str, str]


def read(file: TextFile, request: Request) -> Stream:
    """The whole file. A segment's id is 'document::number'."""
    layers, about = _parse(file.read(), file.name, request.role)
    roles = {layer.role for layer in layers}
    miscast = roles.pop() if len(roles) == 1 and request.role not in roles else None
    if miscast:
        # Scoring one reference against another is legitimate.
        file.warn(f"{file.name} holds {miscast.value}s, but was given as {request.role.value}.")
        layers = [replace(layer, role=request.role) for layer in layers]
    stream = stream_of(
        layers, request, file=file.name, test_set=about.get("setid"), source_language=about.get("srclang")
    )
    return replace(stream, is_escaped=True, miscast=miscast)


def unescaped(text: str) -> str:
    """Return the text with the characters for XML's five entities and for numeric references."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _parse(text: str, file: str, default_role: Role) -> tuple[list[Layer], dict[str, str]]:
    layers: dict[tuple[Role, str], Layer] = {}
    about: dict[str, str] = {}
    group: _Element | None = None
    document: _Element | None = None
    at = counted = position = 0
    line = 1
    while start := _NOT_SPACE.search(text, at):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        if not (tag := _MARKUP.match(text, start.start())):
            raise InputError(
                "there is text outside any <seg>, or a broken tag. Mend the markup"
                f"{advice(', or use --input-format text if this is not SGML')}.",
                file=file,
                line=line,
            )
        at, name = tag.end(), (tag[2] or "").lower()
        if name in _SETS or name == "doc":
            unfinished = document if name in _SETS or not tag[1] else None
            if unfinished := unfinished or (group if name in _SETS and not tag[1] else None):
                raise _unclosed(unfinished, file)
            element = None if tag[1] else _Element(name, line, _attributes(tag[3]))
            if name == "doc":
                document, position = element, 0
            elif group := element:
                about = group.attributes | about
        elif name == "seg":
            if tag[1] or not document:
                what = "</seg> closes nothing" if tag[1] else "<seg> is outside any <doc>"
                raise InputError(f"{what}. Mend the markup.", file=file, line=line)
            element, content = _Element(name, line, _attributes(tag[3])), ""
            if not tag[3].endswith("/"):
                if not (end := _SEGMENT_END.search(text, at)) or not end[1]:
                    raise _unclosed(element, file)
                content, at = text[at : end.start()], end.end()
            position += 1
            layer = _layer(layers, group, document, default_role)
            layer.segments.append(_segment(element, content, document, position, file))
    if unfinished := document or group:
        raise _unclosed(unfinished, file)
    return list(layers.values()), about


def _layer(
    layers: dict[tuple[Role, str], Layer], group: _Element | None, document: _Element, default_role: Role
) -> Layer:
    role = _SETS[group.name] if group else default_role
    outer = group.attributes if group else {}
    name = outer.get("refid") or document.attributes.get("sysid") or outer.get("sysid") or role.value
    key = (role, "" if role is Role.SOURCE else name)
    if key not in layers:
        layers[key] = Layer(*key, outer.get("srclang" if role is Role.SOURCE else "trglang"))
    return layers[key]


def _segment(element: _Element, content: str, document: _Element, position: int, file: str) -> Segment:
    if not (name := document.attributes.get("docid") or document.attributes.get("id")):
        raise InputError('<doc> has no docid. Add docid="...".', file=file, line=document.line)
    # Line breaks between the tags are layout.
    text = " ".join(map(str.strip, content.strip().split("\n")))
    number = element.attributes.get("id") or str(position)
    return Segment(name, number, document.attributes.get("genre", ""), element.line, text)


def _attributes(text: str) -> dict[str, str]:
    """The first of repeated attributes counts: WMT's wrapping script puts the system's own name first."""
    found = _ATTRIBUTE.findall(text)
    return {name.lower(): "".join(values).strip() for name, *values in reversed(found)}


def _unclosed(element: _Element, file: str) -> InputError:
    return InputError(
        f"<{element.name}> is never closed. Check that the file is not truncated, or add </{element.name}>.",
        file=file,
        line=element.line,
    )
