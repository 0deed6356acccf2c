"""WMT's XML, used from 2021: documents with a source, references and system outputs."""

import re
from dataclasses import replace

from lxml import etree

from textgauge.core.errors import InputError, advice, plural
from textgauge.formats.corpus.options import Request, Role
from textgauge.formats.corpus.stream import Omitted, Stream, too_long
from textgauge.formats.corpus.wmt import Layer, Segment, is_same_language, stream_of
from textgauge.io.text import TextFile, too_deep

_ROLES = {"src": Role.SOURCE, "ref": Role.REFERENCE, "hyp": Role.OUTPUT}
_NAMED_BY = {Role.REFERENCE: "translator", Role.OUTPUT: "system"}


def read(file: TextFile, request: Request) -> Stream:
    """The whole file but for its test suites. A segment's id is 'document::number'."""
    root = _parse(file)
    layers: dict[tuple[Role, str], Layer] = {}
    suites, omitted = 0, Omitted()
    for document in root.iter("{*}doc"):
        is_suite = document.get("testsuite") is not None
        parts = document.iterchildren("{*}src", "{*}ref", "{*}hyp")
        omitted.add([not is_suite] * max((len(part.findall(".//{*}seg")) for part in parts), default=0))
        if is_suite:
            suites += 1
            continue
        if not (name := document.get("id", "").strip()):
            raise InputError('<doc> has no id. Add id="...".', file=file.name, line=_line(document))
        for part in document.iterchildren("{*}src", "{*}ref", "{*}hyp"):
            layer = _layer(layers, part, file.name)
            layer.segments.extend(
                Segment(
                    name,
                    segment.get("id", "").strip() or str(position),
                    document.get("domain", ""),
                    _line(segment),
                    _text(segment, file.name),
                )
                for position, segment in enumerate(part.iter("{*}seg"), 1)
            )
    if suites:
        file.warn(
            f"{file.name}: left out {plural(suites, 'document')} with a testsuite attribute, "
            "as WMT's published scores do."
        )
    stream = stream_of(list(layers.values()), request, file=file.name, test_set=root.get("id"))
    remark = f"and {omitted.kept.count(0):,} more in test suites" if suites else ""
    return replace(stream, omitted=omitted, remark=lambda: remark)


def _parse(file: TextFile) -> etree._Element:
    text = file.read()
    # The parser would expand an entity inside an attribute whatever its settings.
    if (at := text.partition("<dataset")[0].find("<!ENTITY")) >= 0:
        raise InputError(
            "the file declares entities, which are never expanded. Write their text out.",
            file=file.name,
            line=text.count("\n", 0, at) + 1,
        )
    if not text.strip():
        return etree.Element("dataset")
    # The text is decoded already, so its declaration goes. Its line breaks stay, for line numbers.
    text = re.sub(r"\A\s*<\?xml\s[^>]*>", lambda found: "\n" * found[0].count("\n"), text)
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True, remove_pis=True
    )
    other_formats = advice(
        "For another format, use --input-format sgml or --input-format text.",
        page="Otherwise, save the segments as plain text.",
    )
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        # libxml2's own limits, whose messages name a setting that users do not have.
        if "Excessive depth" in error.msg:
            raise too_deep(file.name, error.lineno, "XML") from None
        if re.search("Text node too long|huge text node", error.msg):
            raise too_long(file.name, error.lineno) from None
        raise InputError(
            f"the XML is not well-formed ({error.msg}). Check that the file is not truncated, and that "
            f"text has &amp; for & and &lt; for <. {other_formats}",
            file=file.name,
            line=error.lineno,
        ) from None
    if (name := _name(root)) != "dataset":
        raise InputError(
            f"this is not WMT's XML: its root is <{name}>, not <dataset>. {other_formats} To score a "
            "file as one XML document, use `textgauge markup score`.",
            file=file.name,
            line=_line(root),
        )
    return root


def _layer(layers: dict[tuple[Role, str], Layer], part: etree._Element, file: str) -> Layer:
    role = _ROLES[_name(part)]
    name = part.get(_NAMED_BY[role], "").strip() if role in _NAMED_BY else ""
    language = part.get("lang") or part.get("language")
    layer = layers.setdefault((role, name), Layer(role, name or role.value, language))
    if language and layer.language and not is_same_language(language, layer.language):
        raise InputError(
            f"the file mixes languages ({layer.language}, {language}). Use one file for each language pair.",
            file=file,
            line=_line(part),
        )
    return layer


def _text(segment: etree._Element, file: str) -> str:
    if len(segment):
        raise InputError(
            "<seg> holds an element or an undefined entity, not just text. Write &lt; for < and &amp; for &.",
            file=file,
            line=_line(segment),
        )
    return (segment.text or "").strip()


def _name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]


def _line(element: etree._Element) -> int:
    line: object = element.sourceline
    return line if isinstance(line, int) else 1
