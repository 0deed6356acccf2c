"""A campaign's test set and references, read from files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from textgauge.core.arguments import File, paths_of
from textgauge.core.corpus import Corpus
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, Warn, plural
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.scoring.checks.content import checked
from textgauge.scoring.checks.findings import Findings
from textgauge.scoring.part import Part
from textgauge.store.campaigns.records import Line


class Texts(NamedTuple):
    systems: Sequence[str]
    lines: Sequence[Line]
    test_set: str | None  # if the files name one, and likewise the next
    language_pair: str | None


def read_texts(
    source_file: File,
    outputs: File | Iterable[File] | Mapping[str, File],
    reference_files: File | Iterable[File],
    documents_file: File | None,
    options: ReadOptions,
    warn: Warn,
) -> Texts:
    if isinstance(outputs, Mapping):
        outputs = [f"{name}={os.fspath(file)}" for name, file in outputs.items()]
    if not (files := paths_of(outputs)):
        raise InputError("there is no output file to judge. Name one.")
    documents = None if documents_file is None else os.fspath(documents_file)
    corpus = read_corpus(
        files,
        paths_of(reference_files),
        os.fspath(source_file),
        documents=documents,
        options=options,
        warn=warn,
    )
    parts = list(checked(corpus, warn=warn, language=options.language, force=options.force))
    findings = Findings([])
    lines = []
    for part in parts:
        for column in Part.of(part).outputs.values():
            findings.check_outputs(column, part)
        for at, (source, *own) in enumerate(zip(part.sources or (), *part.outputs.values(), strict=True)):
            document = part.documents[at] if part.documents else None
            lines.append(Line(part.segment_id(at), document, source, own, _references(part, at)))
    if not lines:
        raise InputError("there are no segments to judge. Give at least one.", file=os.fspath(source_file))
    for finding in findings.report(len(lines)):
        warn(finding.message)
    return Texts(list(parts[0].outputs), lines, parts[0].test_set, parts[0].language_pair)


def read_references(
    reference_files: File | Iterable[File],
    systems: Sequence[str],
    lines: Sequence[Line],
    options: ReadOptions,
    warn: Warn,
) -> list[list[str]]:
    """For each line: by id if the files have ids, and otherwise in order."""
    files = paths_of(reference_files)
    parts = list(read_corpus([], files, options=options, warn=warn))
    rows = [(part, at) for part in parts for at in range(len(part))]
    if len(rows) != len(lines):
        raise InputError(
            f"it has {plural(len(rows), 'segment')}, but the campaign's source has {len(lines):,}. Give a "
            "reference for each, judged or not.",
            file=files[0],
        )
    by_id = {part.segment_id(at): (part, at) for part, at in rows}
    if by_id.keys() == {line.segment for line in lines}:
        rows = [by_id[line.segment] for line in lines]
    elif parts[0].ids is not None and any(line.segment != str(at) for at, line in enumerate(lines, 1)):
        raise InputError("its segment ids are not the campaign's. Give the same test set.", file=files[0])
    for line, (part, at) in zip(lines, rows, strict=True):
        if part.sources and sentence_key(part.sources[at]) != sentence_key(line.source):
            message = f"{part.place(at)} has another source than in the campaign. Give the same test set."
            raise InputError(message, file=files[0])
    references = [_references(part, at) for part, at in rows]
    corpus = Corpus(
        outputs={system: [line.outputs[number] for line in lines] for number, system in enumerate(systems)},
        references=[texts or [""] for texts in references],
        reference_name=files[0],
    )
    list(checked([corpus], warn=warn, language=options.language, force=options.force))
    return references


def _references(part: Corpus, at: int) -> list[str]:
    entry = part.references[at] if part.references else ()
    return [text for text in ([entry] if isinstance(entry, str) else entry) if text and text.strip()]
