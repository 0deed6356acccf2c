"""Output, reference and source files, in any mix of formats, as one streamed Corpus."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any

from textgauge.core.corpus import Corpus, References, forceable
from textgauge.core.errors import InputError, advice, choices
from textgauge.core.normalization import normalized
from textgauge.formats.corpus.align import Cursor, join
from textgauge.formats.corpus.detection import FORMATS, read_file
from textgauge.formats.corpus.options import ReadOptions, Request, Role, named_fields
from textgauge.formats.corpus.stream import (
    DOCUMENTS,
    DOMAINS,
    IDS,
    PAIRS,
    REFERENCES,
    SOURCES,
    Batch,
    Column,
    Stream,
)
from textgauge.formats.corpus.system_names import parse_argument, refuse_rereading, system_names
from textgauge.io.text import TextFile

__all__ = ["ReadOptions", "read_corpus"]

_DEFAULTS = ReadOptions()


def read_corpus(
    outputs: Sequence[str],
    references: Sequence[str] = (),
    source: str | None = None,
    *,
    documents: str | None = None,
    options: ReadOptions = _DEFAULTS,
    warn: Callable[[str], None],
) -> Iterator[Corpus]:
    """Consecutive parts of the corpus. Each argument is FILE, NAME=FILE or '-'.

    Some faults, such as unequal lengths and repeated ids, show only at the end of the files. Report
    nothing before the iterator is exhausted.
    """
    _check(options)
    sources = [] if source is None else [source]
    arguments = [parse_argument(text) for text in (*outputs, *references, *sources)]
    if not arguments:
        raise InputError("there is nothing to read. Name at least one file.")
    labels = [] if documents is None else [parse_argument(documents)]
    refuse_rereading([*arguments, *labels])
    requests = _requests(len(outputs), len(references), len(sources), options)
    warn = _once_each(warn)
    with ExitStack() as files:
        cursors = []
        for argument, request in zip(arguments, requests, strict=True):
            file = files.enter_context(TextFile(argument.path, encoding=options.encoding, warn=warn))
            cursors.append(Cursor(read_file(file, request)))
        _refuse_idle_options(options, requests)
        if not options.force:
            _refuse_swapped(cursors[: len(outputs)], cursors[len(outputs) :])
        for argument in labels:
            from textgauge.formats.corpus.documents import read as read_documents

            file = files.enter_context(TextFile(argument.path, encoding=options.encoding, warn=warn))
            cursors.append(Cursor(read_documents(file)))

        held = [
            [column for column in cursor.columns if column.kind == Role.OUTPUT.value]
            for cursor in cursors[: len(outputs)]
        ]
        names = system_names(arguments[: len(outputs)], [[each.system for each in own] for own in held])
        holders = [index for index, cursor in enumerate(cursors) if REFERENCES in cursor.columns]
        used = holders if references else holders[:1]
        # What the references say about the test set counts for more than what a submission says.
        streams = [cursor.stream for cursor in cursors[len(outputs) :] + cursors[: len(outputs)]]
        language_pair = _pair_of_rows(cursors) or _language_pair(streams, warn)
        escaped = _to_unescape(cursors[: len(outputs) + len(references)], cursors)
        start = 0
        for batches in join(cursors, warn):
            for index in escaped:
                _unescape(batches[index], cursors[index].name, warn)
            if not references:
                _refuse_different_references([(cursors[i].name, batches[i]) for i in holders], start)
            for column in (SOURCES, DOCUMENTS):
                _check_order(
                    column,
                    [
                        (c.name, b)
                        for c, b in zip(cursors[: len(arguments)], batches, strict=False)
                        if column in b
                    ],
                    start,
                    warn,
                    force=options.force,
                )
            labelled = batches[len(arguments) :] + batches[len(outputs) :] + batches[: len(outputs)]
            part = Corpus(
                outputs={
                    name: batch[column]
                    for batch, columns, own in zip(batches, held, names, strict=False)
                    for column, name in zip(columns, own, strict=True)
                },
                references=_merged([batches[index][REFERENCES] for index in used]),
                sources=_first(batches, SOURCES),
                documents=_first(labelled, DOCUMENTS),
                domains=_first(labelled, DOMAINS),
                ids=_first(batches, IDS),
                test_set=next((stream.test_set for stream in streams if stream.test_set), None),
                language_pair=language_pair,
                start=start,
                reference_name=", ".join(arguments[i].name or cursors[i].name for i in used) or "references",
                unit=_unit(cursors),
            )
            start += len(part)
            yield part


def _check(options: ReadOptions) -> None:
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"unknown input format '{options.format}'. {choices(options.format, FORMATS)}")
    if options.ignore_ids and options.id_field is not None:
        raise InputError("--id-field has no effect with --ignore-ids. Leave one of them out.")


def _requests(outputs: int, references: int, sources: int, options: ReadOptions) -> list[Request]:
    spare_source = frozenset(() if sources else (Role.SOURCE,))
    spare = spare_source if references else spare_source | {Role.REFERENCE}
    return [
        *(Request(role=Role.OUTPUT, also=spare, options=options) for _ in range(outputs)),
        *(Request(role=Role.REFERENCE, also=spare_source, options=options) for _ in range(references)),
        *(Request(role=Role.SOURCE, options=options) for _ in range(sources)),
    ]


def _once_each(warn: Callable[[str], None]) -> Callable[[str], None]:
    """A file that is given twice is read twice, but its warnings are wanted once."""
    seen: set[str] = set()

    def once(message: str) -> None:
        if message not in seen:
            seen.add(message)
            warn(message)

    return once


def _refuse_idle_options(options: ReadOptions, requests: list[Request]) -> None:
    found = {role for request in requests for role in request.found}
    for role in named_fields(options):
        if role in found:
            continue
        for request in requests:
            if role in request.missed:
                raise request.missed[role]
        raise InputError(
            f"{role.flag} has no effect: no file that gives the {role.value}s has named fields. Leave it "
            "out, or state the files' format with --input-format."
        )
    if options.ignore_ids and Role.ID not in found:
        raise InputError("--ignore-ids has no effect: no file has ids. Leave it out.")


def _refuse_different_references(files: list[tuple[str, Batch]], start: int) -> None:
    for name, batch in files[1:]:
        first_name, first = files[0]
        if batch[REFERENCES] != first[REFERENCES]:
            at = next(i for i, entry in enumerate(batch[REFERENCES]) if entry != first[REFERENCES][i])
            raise InputError(
                f"the references of segment {batch[IDS][at] if IDS in batch else start + at + 1} differ from "
                f"those in {first_name}. Check that both files hold the same segments, in the same order if "
                "they have no ids." + advice(" To use one file's references for all, name it with -r."),
                file=name,
            )


def _check_order(
    column: Column, files: list[tuple[str, Batch]], start: int, warn: Callable[[str], None], *, force: bool
) -> None:
    """Files that both have sources, or both name documents, show whether they were paired rightly."""
    what = "source" if column == SOURCES else "document"
    for name, batch in files[1:]:
        first_name, first = files[0]
        if batch[column] == first[column]:
            continue
        ours, theirs = (
            [" ".join(normalized(text).split()) for text in each[column]] for each in (batch, first)
        )
        known = set(theirs) - {""}
        for at, (text, other) in enumerate(zip(ours, theirs, strict=True)):
            if other and text != other and text in known:
                raise InputError(
                    f"segment {batch[IDS][at] if IDS in batch else start + at + 1} has a {what} that "
                    f"{first_name} has in another place, so the files are in different orders. Sort them "
                    "alike, or give both ids.",
                    file=name,
                )
        if ours == theirs:
            continue
        message = f"{name} and {first_name} differ in their {what}s. Check that they hold the same segments."
        if column == SOURCES and not force and 2 * sum(map(_are_unrelated, ours, theirs)) > len(ours):
            raise InputError(forceable(message))
        warn(message)


def _are_unrelated(source: str, other: str) -> bool:
    """Return whether two sources differ in more than tokenizing, a correction or a prompt around one."""
    texts = (re.sub(r"\W", "", text.casefold()) for text in (source, other))
    fewer, more = sorted(({text[at : at + 4] for at in range(len(text) - 3)} for text in texts), key=len)
    return 2 * len(fewer & more) < len(fewer)


def _refuse_swapped(outputs: Sequence[Cursor], others: Sequence[Cursor]) -> None:
    for output in outputs:
        for other in others:
            if output.stream.miscast is Role.REFERENCE and other.stream.miscast is Role.OUTPUT:
                raise InputError(
                    forceable(
                        f"{output.name} holds references and {other.name} outputs, but each was given as the "
                        "other. Swap them."
                    )
                )


def _to_unescape(compared: Sequence[Cursor], cursors: Sequence[Cursor]) -> list[int]:
    """Return the SGML files, unless every text compared with them is SGML or was cut out of it."""
    escaped = [index for index, cursor in enumerate(cursors) if cursor.stream.is_escaped]
    for cursor in compared if escaped else ():
        if not cursor.stream.is_escaped:
            text = str([cursor.peek(column) for column in cursor.columns])
            if not (entities := len(re.findall(r"&#?\w+;", text))) or 2 * entities < text.count("&"):
                return escaped
    return []


def _unescape(batch: Batch, name: str, warn: Callable[[str], None]) -> None:
    from textgauge.formats.corpus.sgml import unescaped

    for column, entries in batch.items():
        if column.kind in (Role.OUTPUT.value, Role.REFERENCE.value, Role.SOURCE.value):
            batch[column] = [
                unescaped(entry)
                if isinstance(entry, str)
                else tuple(text and unescaped(text) for text in entry)
                for entry in entries
            ]
            if batch[column] != entries:
                warn(f"{name}: entities such as &amp; were decoded, as other files are not SGML.")


def _pair_of_rows(cursors: Sequence[Cursor]) -> str | None:
    """Return the language pair that the rows of any tables name."""
    tables = [cursor for cursor in cursors if PAIRS in cursor.columns]
    pairs = [cursor.peek(PAIRS, 1)[0] for cursor in tables]
    for cursor, pair in zip(tables, pairs, strict=True):
        if pair != pairs[0]:
            for table in tables:
                table.rest()  # It may have several.
            raise InputError(
                f"the rows are of {pair}, but those of {tables[0].name} are of {pairs[0]}. Check the files.",
                file=cursor.name,
            )
    return pairs[0] if pairs else None


def _merged(columns: list[list[References]]) -> Sequence[References] | None:
    if len(columns) <= 1:
        return columns[0] if columns else None
    rows: list[Any] = list(zip(*columns, strict=True))
    if set(map(type, chain.from_iterable(columns))) == {str}:
        return rows
    return [tuple(chain.from_iterable((e,) if isinstance(e, str) else e for e in row)) for row in rows]


def _first(batches: list[Batch], column: Column) -> list[str] | None:
    return next((batch[column] for batch in batches if column in batch), None)


def _unit(cursors: list[Cursor]) -> str:
    units = {"segment" if IDS in cursor.columns else cursor.stream.unit for cursor in cursors}
    return next(unit for unit in ("segment", "record", "line") if unit in units)


def _language_pair(streams: list[Stream], warn: Callable[[str], None]) -> str | None:
    targets = [(stream.name, stream.target_language) for stream in streams if stream.target_language]
    if not targets:
        return None
    from textgauge.formats.corpus.wmt import is_same_language

    first, target = targets[0]
    for name, other in targets:
        if not is_same_language(other, target):
            warn(f"{name} says that its language is {other}, but {first} says {target}. Check the files.")
    source = next((stream.source_language for stream in streams if stream.source_language), None)
    return f"{source}-{target}" if source else target
