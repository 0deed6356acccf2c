"""OASIS XML Catalogs 1.1: from a DTD's identifiers to a local file, without libxml2's process-wide tables."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from lxml import etree

from textgauge.core.errors import InputError
from textgauge.io.text import too_deep

_NAMESPACE = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}"
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
# For each kind of entry, the attributes with what it matches and where it leads.
_ENTRIES = {
    "system": ("systemId", "uri"),
    "rewriteSystem": ("systemIdStartString", "rewritePrefix"),
    "systemSuffix": ("systemIdSuffix", "uri"),
    "delegateSystem": ("systemIdStartString", "catalog"),
    "public": ("publicId", "uri"),
    "delegatePublic": ("publicIdStartString", "catalog"),
    "nextCatalog": ("catalog", "catalog"),
}
_TO_CATALOGS = ("delegateSystem", "delegatePublic", "nextCatalog")
_MODULE = re.compile(rb"""(?:SYSTEM|PUBLIC\s+(?:"[^"]*"|'[^']*'))\s+["']([^"'\0]{1,250})["']""")


class _CatalogEntry(NamedTuple):
    kind: str
    key: str
    target: str  # an absolute URI
    prefers_public: bool

    def matches(self, identifier: str) -> bool:
        if self.kind in ("system", "public"):
            return identifier == self.key
        if self.kind == "systemSuffix":
            return identifier.endswith(self.key)
        return identifier.startswith(self.key)


def local_file(uri: str, *, beside: Path | None = None) -> Path | None:
    """Return the file that a URI names, or None if it is on a network."""
    try:
        parts = urlsplit(urljoin(beside.as_uri(), uri) if beside else uri)
    except ValueError:
        return None
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        return None
    path = url2pathname(parts.path)
    return None if "\0" in path else Path(os.path.normpath(path))


def stamp(path: Path) -> tuple[int, int] | None:
    """Return a value that changes when the file does, so that what was read can be kept until then."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@dataclass(frozen=True)
class Catalog:
    """A catalog file. Its entries are read once, and again when it changes."""

    path: Path  # absolute

    @staticmethod
    def at(path: Path) -> "Catalog":
        """Open the catalog at this path, and refuse a file that is none."""
        catalog = Catalog(Path(os.path.abspath(os.path.expanduser(path))))
        _entries(catalog.path)
        return catalog

    def resolve(self, public: str | None, system: str | None) -> str | None:
        """Return the URI that the catalog gives for these identifiers."""
        return _resolve(self.path, public and " ".join(public.split()), system and unquote(system), set())

    def catalogs(self) -> list[Path]:
        """Return this file and all that it chains to, whether they exist or not."""
        paths = [self.path]
        for path in paths:
            entries = _entries(path) if os.path.exists(path) else ()
            for other in (local_file(entry.target) for entry in entries if entry.kind in _TO_CATALOGS):
                if other and other not in paths:
                    paths.append(other)
        return paths

    def files(self) -> list[Path]:
        """Return the catalogs, the files that they lead to, and the modules that those name."""
        catalogs = [path for path in self.catalogs() if os.path.exists(path)]
        entries = (entry for path in catalogs for entry in _entries(path) if entry.kind not in _TO_CATALOGS)
        dtd_files: dict[Path, None] = {}
        queue = [path for entry in entries for path in _targets(entry)]
        for path in queue:
            if path and path not in dtd_files and os.path.isfile(path) and os.access(path, os.R_OK):
                dtd_files[path] = None
                # Without its NUL bytes, UTF-16 reads as ASCII.
                names = _MODULE.findall(path.read_bytes().replace(b"\0", b""))
                queue += (local_file(name.decode(errors="replace"), beside=path) for name in names)
        return [*catalogs, *dtd_files]


def _targets(entry: _CatalogEntry) -> Iterable[Path | None]:
    path = local_file(entry.target)
    if path is None or entry.kind != "rewriteSystem":
        return [path]
    below = path.rglob("*") if os.path.isdir(path) else path.parent.glob(f"{path.name}*")
    return sorted(file for file in below if file.suffix.lower() in (".dtd", ".mod", ".ent"))


def _resolve(path: Path, public: str | None, system: str | None, seen: set[object]) -> str | None:
    """Follow section 7.1.2 of the standard, which also says to pass over a missing chained catalog."""
    if (path, public, system) in seen or not os.path.exists(path):
        return None
    seen.add((path, public, system))
    entries = _entries(path)

    def longest_first(kind: str, identifier: str) -> list[_CatalogEntry]:
        matching = [entry for entry in entries if entry.kind == kind and entry.matches(identifier)]
        if system and kind in ("public", "delegatePublic"):
            matching = [entry for entry in matching if entry.prefers_public]
        return sorted(matching, key=lambda entry: -len(entry.key))

    def first_of(chained: Iterable[_CatalogEntry], public: str | None, system: str | None) -> str | None:
        paths = filter(None, (local_file(entry.target) for entry in chained))
        return next(filter(None, (_resolve(other, public, system, seen) for other in paths)), None)

    if system:
        for entry in longest_first("system", system):
            return entry.target
        for entry in longest_first("rewriteSystem", system):
            # The rest may come from a scored document, and must not lead out of the catalog's folder.
            rest = system[len(entry.key) :]
            if not re.search(r"\.\.|[%\\\0-\x1f]", rest):
                return entry.target + rest
        for entry in longest_first("systemSuffix", system):
            return entry.target
        if delegates := longest_first("delegateSystem", system):
            return first_of(delegates, None, system)
    if public:
        for entry in longest_first("public", public):
            return entry.target
        if delegates := longest_first("delegatePublic", public):
            return first_of(delegates, public, None)
    return first_of((entry for entry in entries if entry.kind == "nextCatalog"), public, system)


def _entries(path: Path) -> tuple[_CatalogEntry, ...]:
    return _read(path, stamp(path))


@lru_cache(maxsize=1024)
def _read(path: Path, _stamp: object) -> tuple[_CatalogEntry, ...]:
    remedy = f'Give an XML catalog: <catalog xmlns="{_NAMESPACE[1:-1]}">.'
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False))
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the catalog's path.", file=str(path)) from None
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise too_deep(str(path), error.lineno, "XML") from None
        raise InputError(f"{error.msg}. {remedy}", file=str(path), line=error.lineno) from None
    if root.tag not in (f"{_NAMESPACE}catalog", "catalog"):
        raise InputError(f"this is not a catalog. {remedy}", file=str(path))
    return tuple(_walk(root, path, path.as_uri(), True))


def _walk(element: etree._Element, path: Path, base: str, prefers_public: bool) -> Iterator[_CatalogEntry]:
    kind = str(element.tag).removeprefix(_NAMESPACE)
    key, target = _ENTRIES.get(kind, ("", ""))
    try:
        base = urljoin(base, element.get(_BASE, ""))
        uri = urljoin(base, element.get(target, "")) if key else ""
    except ValueError as error:
        raise InputError(f"<{kind}> has a bad address ({error}). Correct it.", file=str(path)) from None
    if kind in ("catalog", "group"):
        prefers_public = {"public": True, "system": False}.get(element.get("prefer", ""), prefers_public)
        for child in element:
            yield from _walk(child, path, base, prefers_public)
    elif key:
        for attribute in (key, target):
            if element.get(attribute) is None:
                line = cast("int | None", element.sourceline)  # The stubs have the wrong type.
                raise InputError(f"<{kind}> lacks {attribute}. Add it.", file=str(path), line=line)
        value = element.get(key, "")
        identifier = " ".join(value.split()) if "public" in key else unquote(value)
        yield _CatalogEntry(kind, identifier, uri, prefers_public)
