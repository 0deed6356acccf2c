"""Finds the test sets in a WMT package: a folder or a tar archive."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from textgauge.core.errors import InputError, Warn, listing, plural
from textgauge.formats.corpus.options import Role
from textgauge.io.overwriting import not_as_input, note_input
from textgauge.io.text import codec_name
from textgauge.wmt.names import Name, readings, split_suffixes
from textgauge.wmt.storage import Entry, StoredFile, archive_entries, folder_entries
from textgauge.wmt.texts import TestSet, markup_of

__all__ = ["TestSet", "open_package"]

_NAMING = (
    "Names are like newstest2016-deen-src.de, newstest2016-deen-ref.en and newstest2016.SYSTEM.ID.de-en, "
    "or newstest2021.de-en.ref.A.en and newstest2021.de-en.hyp.SYSTEM.en."
)


@contextmanager
def open_package(
    path: str | os.PathLike[str], *, warn: Warn, encoding: str | None = None, force: bool = False
) -> Iterator[list[TestSet]]:
    """The test sets, by language pair and name. They can be read until the block ends."""
    path = os.fspath(path)
    if encoding is not None:
        codec_name(encoding)
    with ExitStack() as stack:
        if os.path.isdir(path):
            entries = folder_entries(path)
        else:
            from tempfile import TemporaryFile

            entries = archive_entries(path, stack.enter_context(TemporaryFile()), _may_belong)
        yield _test_sets(path, entries, encoding, force, warn)


def _may_belong(name: str) -> bool:
    return bool(readings(name)) or split_suffixes(name)[1] == "xml"


def _test_sets(
    path: str, entries: Iterable[Entry], encoding: str | None, force: bool, warn: Warn
) -> list[TestSet]:
    new_set = partial(TestSet, encoding=encoding, force=force, warn=warn)
    named: list[tuple[list[Name], StoredFile, bool]] = []
    unknown: list[str] = []
    links: list[str] = []
    for name, is_hybrid, file in entries:
        names = readings(name)
        with not_as_input():
            if not names and file and markup_of(file) == "xml":
                names = _by_content(file, new_set(name="", language_pair=""))
        if names and file:
            note_input(file.path)
            named.append((names, file, is_hybrid))
        else:
            (links if names else unknown).append(name)
    if links:
        warn(
            f"{path}: left out {plural(len(links), 'link')} that cannot be followed: {listing(links)}. Put "
            "the files themselves there; for an archive, use tar --dereference --hard-dereference."
        )
    if not named:
        found = f"only {listing(unknown, most=3)}" if unknown else "no files"
        raise InputError(
            f"there is no test set here, {found}. Name one archive, or a folder of unpacked files. {_NAMING}",
            file=path,
        )
    if unknown:
        warn(
            f"{path}: left out {plural(len(unknown), 'file')} not named as a source, a reference or an "
            f"output: {listing(sorted(unknown), most=3)}."
        )

    anchored = {names[0][:2] for names, _, _ in named if names[0].role is not Role.OUTPUT}
    sets: dict[tuple[str, str], TestSet] = {}
    # Real systems first, so that a copy of one among the hybrids is known for what it is.
    for names, file, is_hybrid in sorted(named, key=lambda each: each[2]):
        test_set, pair, role, label = (
            names[-1] if names[0][:2] not in anchored and names[-1][:2] in anchored else names[0]
        )
        if (own := sets.get((pair, test_set))) is None:
            own = sets[pair, test_set] = new_set(name=test_set, language_pair=pair)
        if role is Role.OUTPUT:
            outputs = own.hybrids if is_hybrid and label not in own.systems else own.systems
            outputs.setdefault(label, []).append(file)
        elif role is Role.REFERENCE:
            own.references.setdefault(label, []).append(file)
        else:
            (own.bundles if role is None else own.sources).append(file)
    _fold_second_references(sets)
    return [sets[key] for key in sorted(sets)]


def _by_content(file: StoredFile, reader: TestSet) -> list[Name]:
    with file.open(reader.encoding, lambda _: None) as text:
        if not re.search(r"<dataset[\s>].*<doc\s", text.head(), re.DOTALL):
            return []
    stream = reader.cursor(file, None, reader.warn).stream
    if not (stream.test_set and stream.source_language and stream.target_language):
        return []
    return [Name(stream.test_set, f"{stream.source_language}-{stream.target_language}", None)]


def _fold_second_references(sets: dict[tuple[str, str], TestSet]) -> None:
    """newstestB2016 is reference B of newstest2016, unless it has systems of its own."""
    for (pair, name), second in list(sets.items()):
        found = re.fullmatch(r"(.*test)([B-Z])(\d{4})", name)
        if not found or second.systems or second.hybrids or second.bundles or len(second.references) != 1:
            continue
        if first := sets.get((pair, found[1] + found[3])):
            first.references.setdefault(found[2], []).extend(*second.references.values())
            first.sources.extend(second.sources)
            del sets[pair, name]
