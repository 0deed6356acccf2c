"""Find the test sets in a WMT package, which is a folder or a tar archive, by the names of its files."""

import io
import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, NamedTuple

from textgauge.core.errors import InputError, Warn, WarningRecord, listing, plural
from textgauge.formats.corpus.stream import Role
from textgauge.io.archive import (
    ChunkSource,
    ListedFile,
    StoredFile,
    TarMember,
    chunks_of,
    list_archive,
    list_folder,
)
from textgauge.io.text import BLOCK_SIZE, codec_name
from textgauge.wmt.testset import TestSet, markup_of, split_suffixes

__all__ = ["TestSet", "open_package"]

_NAMING = (
    "Names are like newstest2016-deen-src.de, newstest2016-deen-ref.en and newstest2016.SYSTEM.ID.de-en, "
    "or newstest2021.de-en.ref.A.en and newstest2021.de-en.hyp.SYSTEM.en."
)
_PAIR = re.compile(r"[a-z]{2,3}-[a-z]{2,3}")
# newstest2016-enfi-src.en, newstest2016-enfi-ref.fiB, newstest2016-enfi.fi
_DASHED = re.compile(
    r"([^.]+)-(?P<source>[a-z]{2,3})(?P<target>[a-z]{2,3})"
    r"(?:(?:-src)?\.(?P=source)|(?:-ref)?\.(?P=target)([A-Z]?))"
)
# TESTSET.PAIR.SYSTEM would match these too.
_NOT_SYSTEMS = frozenset(
    "bak csv docs html json jsonl log md md5 meta old orig pdf score scores sha256 tar tgz tmp tsv "
    "uccaids uccascores zip".split()
)
_FIRST_REFERENCE = "A"
_HYBRID_FOLDER = re.compile("[HI][0-9]")

# Memory for the distinct lines of an archive's hybrids, and what one costs besides its bytes.
_LINE_BUDGET, _LINE_OVERHEAD = 64 << 20, 130
_LARGEST_PACKED = 16 << 20


class FileRole(NamedTuple):
    """What a file of a package holds."""

    test_set: str
    language_pair: str
    role: Role | None  # None for a WMT XML file that may hold everything
    label: str = ""  # the system, or the letter of the reference


class _PackageFile(NamedTuple):
    file: StoredFile
    roles: list[FileRole]  # that its name allows
    is_hybrid: bool


@contextmanager
def open_package(
    path: str | os.PathLike[str], *, warn: Warn, encoding: str | None = None, force: bool = False
) -> Iterator[list[TestSet]]:
    """Give the package's test sets, sorted by language pair and name. They can be read within the block."""
    path = os.fspath(path)
    if encoding is not None:
        codec_name(encoding)
    new_test_set = partial(TestSet, encoding=encoding, force=force, warn=warn)
    with ExitStack() as stack:
        if os.path.isdir(path):
            listed = list_folder(path)
        else:
            from tempfile import TemporaryFile

            listed = list_archive(path, _MemberSpool(stack.enter_context(TemporaryFile())).keep)
        files = _recognized(path, listed, new_test_set(name="", language_pair=""))
        yield _test_sets(files, new_test_set)


def _recognized(package: str, listed: Iterable[ListedFile], reader: TestSet) -> list[_PackageFile]:
    """Return the files that belong to a test set, and warn of the others. `reader` has the input options."""
    files: list[_PackageFile] = []
    unknown: list[str] = []
    links: list[str] = []
    for folders, name, file in listed:
        roles = roles_of_name(name)
        if not roles and file and markup_of(file) == "xml":
            roles = _roles_of_content(file, reader)
        if roles and file:
            files.append(_PackageFile(file, roles, _holds_hybrids(folders)))
        else:
            (links if roles else unknown).append(name)
    if links:
        message = (
            f"{package}: left out {plural(len(links), 'link')} that cannot be followed: {listing(links)}. "
            "Put the files themselves there; for an archive, use tar --dereference --hard-dereference."
        )
        reader.warn(WarningRecord(message, "broken-links"))
    if not files:
        contents = f"only {listing(unknown, most=3)}" if unknown else "no files"
        raise InputError(
            f"there is no test set here, {contents}. Name one archive, or a folder of unpacked files. "
            f"{_NAMING}",
            file=package,
        )
    if unknown:
        message = (
            f"{package}: left out {plural(len(unknown), 'file')} not named as a source, a reference or an "
            f"output: {listing(sorted(unknown), most=3)}."
        )
        reader.warn(WarningRecord(message, "unknown-files"))
    return files


def _test_sets(files: list[_PackageFile], new_test_set: Callable[..., TestSet]) -> list[TestSet]:
    with_inputs = {roles[0][:2] for _, roles, _ in files if roles[0].role is not Role.OUTPUT}
    test_sets: dict[tuple[str, str], TestSet] = {}
    # Real systems first, so that a copy of one among the hybrids is known for what it is.
    for file, roles, is_hybrid in sorted(files, key=lambda file: file.is_hybrid):
        # Of two roles, that one counts whose test set has a source or a reference.
        name, pair, role, label = next((role for role in roles if role[:2] in with_inputs), roles[0])
        if (test_set := test_sets.get((pair, name))) is None:
            test_set = test_sets[pair, name] = new_test_set(name=name, language_pair=pair)
        if role is Role.OUTPUT:
            outputs = test_set.hybrids if is_hybrid and label not in test_set.systems else test_set.systems
            outputs.setdefault(label, []).append(file)
        elif role is Role.REFERENCE:
            test_set.references.setdefault(label, []).append(file)
        else:
            (test_set.bundles if role is None else test_set.sources).append(file)
    _fold_second_references(test_sets)
    return [test_sets[key] for key in sorted(test_sets)]


def _fold_second_references(test_sets: dict[tuple[str, str], TestSet]) -> None:
    """Make newstestB2016 reference B of newstest2016, unless it has systems of its own."""
    for (pair, name), second in list(test_sets.items()):
        lettered = re.fullmatch(r"(.*test)([B-Z])(\d{4})", name)
        if not lettered or second.systems or second.hybrids or second.bundles or len(second.references) != 1:
            continue
        stem, letter, year = lettered.groups()
        if first := test_sets.get((pair, stem + year)):
            first.references.setdefault(letter, []).extend(*second.references.values())
            first.sources.extend(second.sources)
            del test_sets[pair, name]


def roles_of_name(file_name: str) -> list[FileRole]:
    """Return what a file of this name may hold.

    There are two answers where a system is named like a language pair, as in newstest2016.cu-mt.cs-en.
    """
    stem, markup = split_suffixes(file_name)
    if not stem.isprintable() or stem.endswith("~"):
        return []
    if (dots := stem.count(".")) == 1 and (dashed := _DASHED.fullmatch(stem)):
        test_set, source, target, label = dashed.groups()
        if label is None:
            return [FileRole(test_set, f"{source}-{target}", Role.SOURCE)]
        return [FileRole(test_set, f"{source}-{target}", Role.REFERENCE, label or _FIRST_REFERENCE)]
    test_set, *parts = stem.split(".")
    if dots < 2 or not all(parts):
        return []
    roles = []
    if _PAIR.fullmatch(parts[-1]):
        roles.append(_role_of_parts(test_set, parts[-1], parts[:-1], markup))
    if _PAIR.fullmatch(parts[0]) and parts[-1].lower() not in _NOT_SYSTEMS:
        source, target = parts[0].split("-")
        rest = parts[1:]
        if rest in ([source], ["src", source]):
            rest = ["src"]
        elif rest[-1] == target:
            rest = rest[:-1] or ["ref"]
        roles.append(_role_of_parts(test_set, parts[0], rest, markup))
    return roles


def _role_of_parts(test_set: str, pair: str, parts: list[str], markup: str) -> FileRole:
    match parts:
        case ["src"]:
            return FileRole(test_set, pair, Role.SOURCE)
        case ["ref", *label]:
            return FileRole(test_set, pair, Role.REFERENCE, ".".join(label) or _FIRST_REFERENCE)
        case ["all"] if markup == "xml":
            return FileRole(test_set, pair, None)
        case ["hyp", _, *_]:
            parts = parts[1:]
    return FileRole(test_set, pair, Role.OUTPUT, ".".join(parts))


def _roles_of_content(file: StoredFile, reader: TestSet) -> list[FileRole]:
    """Return the test set that an XML file of WMT's names itself."""
    with file.open(reader.encoding, lambda _: None) as text:
        if not re.search(r"<dataset[\s>].*<doc\s", text.head(), re.DOTALL):
            return []
    stream = reader.cursor(file, None, reader.warn).stream
    if not (stream.test_set and stream.source_language and stream.target_language):
        return []
    return [FileRole(stream.test_set, f"{stream.source_language}-{stream.target_language}", None)]


def _holds_hybrids(folders: Iterable[str]) -> bool:
    return any(map(_HYBRID_FOLDER.fullmatch, folders))


class _MemberSpool:
    """Keeps an archive's members in one temporary file, since the archive is read only once.

    A hybrid is kept as the numbers of its lines, which is some thirty times smaller.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._numbers: dict[bytes, int] = {}
        self._lines: list[bytes] = []
        self._room = _LINE_BUDGET

    def keep(self, member: TarMember) -> ChunkSource | None:
        """Store a member if it may belong to a test set, and return how to read it again."""
        *folders, name = member.name.split("/")
        if not member.content or not (roles_of_name(name) or split_suffixes(name)[1] == "xml"):
            return None
        if _holds_hybrids(folders) and member.size <= _LARGEST_PACKED:
            return self._pack(member.content)
        return self._copy(member.content)

    def _copy(self, content: IO[bytes]) -> ChunkSource:
        start = self._spool.seek(0, os.SEEK_END)
        self._spool.writelines(chunks_of(content))
        return partial(self._read, start, self._spool.tell())

    def _pack(self, content: IO[bytes]) -> ChunkSource:
        data = content.read()
        lines = data.split(b"\n")
        if new := set(lines).difference(self._numbers):
            cost = sum(map(len, new)) + _LINE_OVERHEAD * len(new)
            if cost > self._room:
                return self._copy(io.BytesIO(data))
            self._room -= cost
            self._numbers.update((line, number) for number, line in enumerate(new, len(self._lines)))
            self._lines += new
        numbers = array("I", map(self._numbers.__getitem__, lines))
        return partial(self._unpack, self._copy(io.BytesIO(numbers.tobytes())))

    def _read(self, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, BLOCK_SIZE):
            self._spool.seek(offset)
            yield self._spool.read(min(BLOCK_SIZE, end - offset))

    def _unpack(self, packed: ChunkSource) -> Iterator[bytes]:
        yield b"\n".join(map(self._lines.__getitem__, array("I", b"".join(packed()))))
