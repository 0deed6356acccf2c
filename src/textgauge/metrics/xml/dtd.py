"""DTDs, flattened by Expat: libxml2 takes the parameter entities of modular ones, as DITA's, for an attack.

What libxml2 is given has no parameter entity and names no file.
"""

import os
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from lxml import etree

from textgauge.core.errors import InputError, listing
from textgauge.metrics.xml.catalog import Catalog, local_file, stamp
from textgauge.tokenizers.xml import expands_too_far

# Expat recurses on both, so a scored document could exhaust the stack.
_MOST_ENTITIES, _DEEPEST_MODEL = 2000, 100
# Expat limits expansion to 100 times the document, which here is a mere DOCTYPE.
_BALLAST = " " * 1_000_000
_LAST = "textgauge.last"
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&%<"\t\r\n'}


class SubsetError(ValueError):
    """A scored document's internal subset is malformed."""


class SubsetTooLarge(SubsetError):
    """A scored document's internal subset is too large or too deep to read."""


class Attribute(NamedTuple):
    """An attribute's declaration: its type and its default, as a DTD spells them."""

    kind: str
    default: str


@dataclass(frozen=True)
class Declarations:
    """A DTD's declarations by name, each as one line. The first declaration of a name holds."""

    elements: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    entities: dict[str, str] = field(default_factory=dict)
    unparsed: dict[str, str] = field(default_factory=dict)  # entities that attributes name
    notations: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def before(self, other: "Declarations") -> "Declarations":
        """Return both sets as one, in which these come first and so prevail."""
        attributes = {
            element: other.attributes.get(element, {}) | self.attributes.get(element, {})
            for element in other.attributes | self.attributes
        }
        return Declarations(
            elements=other.elements | self.elements,
            attributes=attributes,
            entities=other.entities | self.entities,
            unparsed=other.unparsed | self.unparsed,
            notations=other.notations | self.notations,
            faults=[f"Redefinition of element {name}" for name in self.elements if name in other.elements],
        )

    def flat(self) -> str:
        """Return the text of a DTD with all that validation needs."""
        lines = [*self.notations.values(), *self.unparsed.values(), *self.elements.values()]
        for element, attributes in self.attributes.items():
            definitions = (f"{name} {kind} {default}" for name, (kind, default) in attributes.items())
            lines.append(f"<!ATTLIST {element} {' '.join(definitions)}>")
        return "\n".join(lines)

    def for_parsing(self, elements: Iterable[str]) -> str:
        """Return what changes how these elements are parsed: default namespaces, and trimmed values."""
        lines = []
        for element in elements:
            for name, (kind, default) in self.attributes.get(element, {}).items():
                if name.partition(":")[0] == "xmlns":
                    lines.append(f"<!ATTLIST {element} {name} CDATA {default}>")
                elif kind != "CDATA" and name != "xml:id":
                    lines.append(f"<!ATTLIST {element} {name} NMTOKENS #IMPLIED>")
        return "".join(lines)


class Dtd:
    """Declarations that libxml2 has compiled. Threads can share it."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self._lock = threading.Lock()
        try:
            self._compiled = etree.DTD(BytesIO(f"{declarations.flat()}\n".encode()))
        except etree.DTDParseError as error:
            raise SubsetError(str(error)) from None
        # libxml2 reports an ambiguous content model once, and from then on lets any content pass.
        names = "".join(f"<{name}/>" for name in declarations.elements)
        self._compiled.validate(etree.fromstring(f"<a>{names}</a>", etree.XMLParser(recover=True)))
        log: Any = self._compiled.error_log
        for entry in log:
            if entry.type_name == "DTD_CONTENT_NOT_DETERMINIST":
                raise SubsetError(entry.message.strip())

    def errors(self, root: etree._Element) -> list[tuple[int, str]]:
        """Return each error's line and message. Unlike a validating parse, this goes past the hundredth."""
        with self._lock:
            self._compiled.validate(root)
            log: Any = self._compiled.error_log
            return [(entry.line, entry.message.strip()) for entry in log]


class _SubsetReader:
    """Collects declarations. As it stands it opens nothing, and is fit for a scored document."""

    def __init__(self) -> None:
        self.declarations = Declarations()
        self._entities = 0
        self.parser = parser = expat.ParserCreate()
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.ElementDeclHandler = self._element
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.NotationDeclHandler = self._notation
        parser.SkippedEntityHandler = self.undeclared
        parser.ExternalEntityRefHandler = self.include

    def _element(self, name: str, model: Any) -> None:
        if name in self.declarations.elements:
            self.declarations.faults.append(f"Redefinition of element {name}")
        self.declarations.elements.setdefault(name, f"<!ELEMENT {name} {_content(model)}>")

    def _attribute(self, element: str, name: str, kind: str, value: str | None, required: int) -> None:
        if value is None:
            default = "#REQUIRED" if required else "#IMPLIED"
        else:
            default = f'{"#FIXED " if required else ""}"{value.translate(_ESCAPES)}"'
        attribute = Attribute(kind.replace("NOTATION(", "NOTATION ("), default)
        self.declarations.attributes.setdefault(element, {}).setdefault(name, attribute)

    def _notation(self, name: str, *_: object) -> None:
        self.declarations.notations.setdefault(name, f'<!NOTATION {name} SYSTEM "unread">')

    def _entity(self, name: str, is_parameter: int, value: str | None, *rest: str | None) -> None:
        value = self.admit(is_parameter, value)
        if notation := rest[-1]:
            self.declarations.unparsed.setdefault(name, f'<!ENTITY {name} SYSTEM "unread" NDATA {notation}>')
        elif not is_parameter and value is not None:
            self.declarations.entities.setdefault(name, f'<!ENTITY {name} "{value.translate(_ESCAPES)}">')

    def admit(self, is_parameter: int, value: str | None) -> str | None:
        """Return an entity's text, within the limits. None leaves it undeclared."""
        self._entities += 1
        if self._entities > _MOST_ENTITIES:
            raise SubsetTooLarge(f"more than {_MOST_ENTITIES:,} entities")
        if is_parameter and value:
            if re.search(r"%[^\s%;]++;|&#", value):
                raise SubsetTooLarge("nested parameter entities")
            _refuse_depth(value)
        return value

    def undeclared(self, name: str, _is_parameter: int) -> None:
        raise SubsetError(f"the parameter entity %{name}; is not declared")

    def include(self, context: str | None, base: str | None, system: str | None, public: str | None) -> int:
        self.declarations.faults.append(f"'{system}' is not read: a scored document cannot bring files")
        # As if it were empty, or Expat would pass over all later declarations.
        return self.parser.ExternalEntityParserCreate(context).Parse(" ", True)


class _TrustedSubsetReader(_SubsetReader):
    """Also reads what the catalog names, and the modules that those files name."""

    def __init__(self, catalog: Catalog | None) -> None:
        super().__init__()
        self._catalog = catalog
        self._open = [self.parser]
        self.stamps = {path: stamp(path) for path in (catalog.catalogs() if catalog else ())}

    def admit(self, is_parameter: int, value: str | None) -> str | None:
        return value or ""

    def include(self, context: str | None, base: str | None, system: str | None, public: str | None) -> int:
        path = _locate(self._catalog, public, system, Path(base) if base else None)
        self.stamps[path] = stamp(path)
        parser = self._open[-1].ExternalEntityParserCreate(context)
        parser.SetBase(str(path))
        self._open.append(parser)
        try:
            parser.Parse(path.read_bytes(), True)
        except InputError:
            raise
        except (OSError, expat.ExpatError, ValueError, LookupError) as error:
            cause = error.strerror if isinstance(error, OSError) else _cause(error)
            raise _unloadable(public, system, cause, path, parser.CurrentLineNumber) from None
        self._open.pop()
        if len(self._open) == 1:
            # After an undeclared parameter entity inside a declaration, Expat silently ignores the rest.
            last = f"{_LAST}{len(self.stamps)}.{self.parser.CurrentByteIndex}"
            self.parser.ExternalEntityParserCreate(context).Parse(f'<!ENTITY {last} "">', True)
            if not self.declarations.entities.pop(last, None):
                raise _unloadable(public, system, "it uses a parameter entity that is not declared", path)
        return 1


def _content(model: Any) -> str:
    """Spell one of Expat's content models as a DTD does."""
    kind, quantity, name, children = model
    if kind in (expat.model.XML_CTYPE_EMPTY, expat.model.XML_CTYPE_ANY):
        return "EMPTY" if kind == expat.model.XML_CTYPE_EMPTY else "ANY"
    quantifier = ("", "?", "*", "+")[quantity]
    if name:
        return f"{name}{quantifier}"
    parts = ["#PCDATA"] if kind == expat.model.XML_CTYPE_MIXED else []
    parts += [_content(child) for child in children]
    separator = "," if kind == expat.model.XML_CTYPE_SEQ else "|"
    return f"({separator.join(parts)}){quantifier}"


def _refuse_depth(text: str) -> None:
    steps = (1 if bracket == "(" else -1 for bracket in re.findall("[()]", text))
    if max(accumulate(steps, lambda depth, step: max(0, depth + step), initial=0)) > _DEEPEST_MODEL:
        raise SubsetTooLarge(f"a content model more than {_DEEPEST_MODEL} deep")


def _cause(error: Exception) -> str:
    return expat.errors.messages[error.code] if isinstance(error, expat.ExpatError) else str(error)


def _named(public: str | None, system: str | None) -> str:
    return f'PUBLIC "{public}" "{system}"' if public else f'SYSTEM "{system}"'


def _unloadable(
    public: str | None, system: str | None, cause: object, path: Path | None, line: int | None = None
) -> InputError:
    subject = "the reference's internal subset" if system is None else _named(public, system)
    message = f"{subject} cannot be loaded: {cause}. Correct it, or name another copy in the catalog."
    return InputError(message, file=str(path) if path else None, line=line)


def _locate(catalog: Catalog | None, public: str | None, system: str | None, includer: Path | None) -> Path:
    """Return the local file of a DTD, or of a module that the file `includer` names."""
    named = _named(public, system)
    entry = f'<public publicId="{public}"' if public else f'<system systemId="{system}"'
    entry += ' uri="FILE"/>'
    if catalog is None:
        raise InputError(
            f"the DTD {named} needs an XML catalog with the entry {entry}. "
            "Give it with --catalog FILE, or as validation:catalog=FILE."
        )
    uri = catalog.resolve(public, system)
    if uri is None and includer is None:
        absent = [path for path in catalog.catalogs() if not os.path.exists(path)]
        also = f" These chained catalogs do not exist: {listing(absent)}." if absent else ""
        raise InputError(
            f"the DTD {named} is not in this catalog. Add {entry}.{also}", file=str(catalog.path)
        )
    path = local_file(uri or system or "", beside=includer)
    if path is None or not os.path.isfile(path):
        cause = (
            f"{path} is not a file" if path else f"{uri or system} is not local, and nothing is downloaded"
        )
        raise InputError(
            f"{named} cannot be loaded: {cause}. Name a local copy in the catalog: {entry}.",
            file=str(includer or catalog.path),
        )
    return path


def read_subset(subset: str) -> Declarations:
    """Return the declarations that a scored document brings."""
    if not subset:
        return Declarations()
    _refuse_depth(subset)
    reader = _SubsetReader()
    try:
        reader.parser.Parse(f"<!DOCTYPE a [{subset}]><a/>", True)
    except (expat.ExpatError, UnicodeError) as error:
        kind = SubsetTooLarge if expands_too_far(error) else SubsetError
        raise kind(_cause(error)) from None
    return reader.declarations


_loaded: dict[object, tuple[Dtd, dict[Path, object]]] = {}
_loading = threading.Lock()
_MOST_KEPT = 64


def load_dtd(public: str | None, system: str | None, subset: str, catalog: Catalog | None) -> Dtd:
    """Return a trusted internal subset with the DTD after it. They are read again only if a file changes."""
    path = None if system is None else _locate(catalog, public, system, None)
    key = (path, subset, catalog)
    with _loading:
        dtd, stamps = _loaded.get(key, (None, {}))
        if dtd is not None and all(stamp(file) == earlier for file, earlier in stamps.items()):
            return dtd
        reader = _TrustedSubsetReader(catalog)
        try:
            doctype = f"<!DOCTYPE a {_external_id(public, system)} [{subset}]>"
            reader.parser.Parse(f"{_BALLAST}{doctype}<a/>", True)
            dtd = Dtd(reader.declarations)
        except (expat.ExpatError, SubsetError, UnicodeError, RecursionError) as error:
            raise _unloadable(public, system, _cause(error), None if subset else path) from None
        if len(_loaded) >= _MOST_KEPT:
            del _loaded[next(iter(_loaded))]
        _loaded[key] = dtd, dict(reader.stamps)
        return dtd


def _external_id(public: str | None, system: str | None) -> str:
    """Spell the identifiers as in a DOCTYPE, each in quotes that it does not contain."""
    if system is None:
        return ""
    keyword, identifiers = ("PUBLIC", [public, system]) if public else ("SYSTEM", [system])
    return " ".join([keyword, *(f"'{text}'" if '"' in text else f'"{text}"' for text in identifiers)])
