"""Reads the files of one test set into parallel columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import unescape
from itertools import chain
from typing import Any, NamedTuple

from textgauge.core.corpus import Corpus, References
from textgauge.core.errors import InputError, Warn, listing, plural
from textgauge.formats.corpus.align import Cursor, join
from textgauge.formats.corpus.detection import read_file
from textgauge.formats.corpus.options import ReadOptions, Request, Role
from textgauge.formats.corpus.stream import DOCUMENTS, IDS, LINES, REFERENCES, SIZES, SOURCES, Batch, Stream
from textgauge.wmt.names import split_suffixes
from textgauge.wmt.storage import StoredFile

# One text in one or more files, such as txt/NAME and sgm/NAME.sgm.
Copies = list[StoredFile]

_INPUTS = frozenset({Role.SOURCE, Role.REFERENCE})


class _Version(NamedTuple):
    file: StoredFile
    texts: list[Any]


@dataclass(frozen=True, kw_only=True)
class TestSet:
    """The files of one test set in one language pair. Any kind of them may be absent."""

    name: str
    language_pair: str
    encoding: str | None
    force: bool = False  # whether to take the files as they stand
    warn: Warn = field(repr=False)
    sources: Copies = field(default_factory=list)
    references: dict[str, Copies] = field(default_factory=dict)  # by letter
    systems: dict[str, Copies] = field(default_factory=dict)
    hybrids: dict[str, Copies] = field(default_factory=dict, repr=False)
    # WMT XML files. Only `read` tells which systems and references are in them.
    bundles: list[StoredFile] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.name} {self.language_pair}"

    @property
    def paths(self) -> list[str]:
        copies = (*self.references.values(), *self.systems.values(), *self.hybrids.values())
        return [file.path for files in (self.sources, self.bundles, *copies) for file in files]

    def read(self) -> Corpus:
        """The source, the references and the real systems, in the order of the reference's lines.

        `outputs` maps each system's name to a list of strings. `references` has a tuple for each segment.
        """
        wanted: list[tuple[StoredFile, Role | None, str]] = [
            *((f, Role.REFERENCE, label) for label, own in sorted(self.references.items()) for f in own),
            *((file, Role.SOURCE, "") for file in self.sources),
            *((file, None, "") for file in self.bundles),
            *((file, Role.OUTPUT, name) for name, own in self.systems.items() for file in own),
        ]
        batches = _aligned([self.cursor(file, role, self.warn) for file, role, _ in wanted])
        own: dict[tuple[Role, str], list[_Version]] = {}
        for (file, role, label), batch in zip(wanted, batches, strict=True):
            for column, texts in batch.items():
                if column.kind == Role.OUTPUT.value:
                    name = " ".join((column.system or label or self._only_system(file)).split())
                    own.setdefault((Role.OUTPUT, name), []).append(_Version(file, texts))
                elif role is not None and column.kind == role.value:
                    own.setdefault((role, label), []).append(_Version(file, texts))
        settled = {key: _settled(versions, self.warn) for key, versions in own.items()}
        held = [
            _Version(file, b[REFERENCES])
            for (file, _, _), b in zip(wanted, batches, strict=True)
            if REFERENCES in b
        ]
        separate = [texts for (role, _), texts in settled.items() if role is Role.REFERENCE]
        return Corpus(
            outputs={
                name: texts
                for (role, name), texts in sorted(settled.items(), key=lambda item: item[0][1])
                if role is Role.OUTPUT
            },
            references=self._references(separate, held),
            sources=settled.get((Role.SOURCE, ""))
            or next((b[SOURCES] for b in batches if SOURCES in b), None),
            documents=next((batch[DOCUMENTS] for batch in batches if DOCUMENTS in batch), None),
            ids=next((batch[IDS] for batch in batches if IDS in batch), None),
            test_set=self.name,
            language_pair=self.language_pair,
        )

    def read_hybrid(self, name: str, corpus: Corpus, warn: Warn) -> list[str]:
        """One hybrid's texts, in the order of `corpus`, which came from `read`."""
        pattern: Batch = {SIZES: [0] * len(corpus)}
        if corpus.ids is not None:
            pattern |= {IDS: list(corpus.ids), LINES: list(range(1, len(corpus) + 1))}
        whole = Stream(name=f"the test set {self}", batches=iter([pattern]), unit="segment")
        files = self.hybrids[name]
        _, *batches = _aligned([Cursor(whole), *(self.cursor(file, Role.OUTPUT, warn) for file in files)])
        versions = [
            _Version(file, texts)
            for file, batch in zip(files, batches, strict=True)
            for column, texts in batch.items()
            if column.kind == Role.OUTPUT.value
        ]
        return _settled(versions, warn)

    def cursor(self, file: StoredFile, role: Role | None, warn: Warn) -> Cursor:
        """A whole file, held in memory so that only one is open at a time."""
        # WMT's XML repeats the source and the references in a system's file, which may be their only place.
        also = (
            _INPUTS | {Role.OUTPUT} if role is None else _INPUTS if markup_of(file) == "xml" else frozenset()
        )
        with file.open(self.encoding, warn) as text:
            cursor = Cursor(
                read_file(
                    text,
                    Request(role=role or Role.DOCUMENT, also=also, options=ReadOptions(force=self.force)),
                )
            )
            cursor.load()
        return cursor

    def _only_system(self, file: StoredFile) -> str:
        """The reader names the systems of an XML file only if there are several."""
        with file.open(self.encoding, lambda _: None) as text:
            found = re.search(r"""<hyp\s[^>]*?\bsystem\s*=\s*(["'])(.+?)\1""", text.read())
        if not found:
            raise InputError('<hyp> does not name its system. Add system="...".', file=file.path)
        return unescape(found[2])

    def _references(self, separate: list[list[References]], held: list[_Version]) -> list[References] | None:
        """Files that are named as references come before those that an XML file also holds."""
        if not held:
            return None
        if not separate:
            separate = [_settled(held, self.warn)]
        rows = [tuple(chain.from_iterable(map(_group, row))) for row in zip(*separate, strict=True)]
        for file, texts in held:
            if len(_group(texts[0])) > len(rows[0]):
                self.warn(
                    f"{file.path} has {len(_group(texts[0]))} references, but {self} has separate files for "
                    f"{len(rows[0])}, and those are used. To use all, remove these files or add the others."
                )
        return list(rows)


def markup_of(file: StoredFile) -> str:
    return split_suffixes(file.path)[1]


def _group(entry: References) -> Sequence[str | None]:
    return (entry,) if isinstance(entry, str) else entry


def _aligned(cursors: Sequence[Cursor]) -> list[Batch]:
    if not cursors:
        return []
    return [
        {column: list(chain.from_iterable(part[column] for part in parts)) for column in parts[0]}
        for parts in zip(*join(cursors), strict=True)
    ]


def _words(entry: References) -> Iterable[list[str]]:
    return [(text or "").split() for text in _group(entry)]


def _settled(versions: list[_Version], warn: Warn) -> list[Any]:
    """The text that several files claim to hold. Plain text wins, as the task defines its segments by it."""
    first, *others = sorted(versions, key=lambda version: bool(markup_of(version.file)))
    for other in others:
        pairs = enumerate(zip(first.texts, other.texts, strict=True), 1)
        if lines := [line for line, (a, b) in pairs if a != b and _words(a) != _words(b)]:
            difference = (
                f"{first.file.path} and {other.file.path} should hold the same text, but differ in "
                f"{plural(len(lines), 'segment')} ({listing(lines)})."
            )
            # Markup escapes a few characters. More than that is another text, or another order.
            if markup_of(first.file) or not markup_of(other.file) or 2 * len(lines) > len(first.texts):
                raise InputError(f"{difference} Remove the wrong one, or rename it.")
            warn(f"{difference} The plain text is used.")
    return first.texts
