"""Gives judgments the texts that their files lack, from a source file and the systems' outputs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textgauge.core.errors import InputError, Warn, advice, listing, plural
from textgauge.core.judgments import JudgedText, Judgments
from textgauge.core.key import Key
from textgauge.core.language import pair_in_name
from textgauge.formats.corpus.system_names import parse_argument
from textgauge.io.text import TextFile
from textgauge.meta.system_names import match_systems, parse_system


def judged_keys(judgments: Judgments) -> list[Key]:
    """Those of single outputs, rated or ranked."""
    ranked = (
        ranking.key._replace(system=system)
        for ranking in judgments.rankings
        for _, systems in ranking.entries
        for system in systems
    )
    keys = dict.fromkeys([*(judgment.key for judgment in judgments.values), *ranked])
    return [key for key in keys if key.segment]


def with_texts(
    judgments: Judgments,
    *,
    source_file: str,
    outputs: Sequence[str],
    encoding: str | None,
    warn: Warn,
) -> Judgments:
    """A segment id is a line number. Texts that the judgments already have stay."""

    def read(path: str) -> list[str]:
        with TextFile(path, encoding=encoding, warn=warn) as file:
            file.is_normalized_later = True
            return list(file.lines())

    if not (keys := [key for key in judged_keys(judgments) if key not in judgments.texts]):
        given = advice("--source-file and --outputs", page="the source file and the outputs")
        warn(f"{given} were not needed for judgments that have texts or no segments.")
        return judgments
    if len(places := {" ".join(filter(None, key[:2])) for key in keys}) > 1:
        raise InputError(
            f"the judgments are of {listing(sorted(places))}, but the texts can be of only one. Choose a "
            f"language pair{advice(' with -l', language=' under {}')}, and import one test set at a time."
        )
    pair = keys[0].language_pair
    if pair and (named := pair_in_name(Path(source_file).name)) and named.split("-")[0] != pair.split("-")[0]:
        raise InputError(f"its name says {named}, but the judgments are of {pair}.", file=source_file)
    sources = read(source_file)
    for segment in {key.segment or "" for key in keys}:
        if not (segment.isdecimal() and 1 <= int(segment) <= len(sources)):
            raise InputError(
                f"segment '{segment}' is judged, but is not the number of one of these "
                f"{plural(len(sources), 'line')}. Give the whole test set, with segments counted from 1.",
                file=source_file,
            )
    if judgments.counts_rated_only and max(int(key.segment or 0) for key in keys) != len(sources):
        raise InputError(
            "the judgments number only the segments that were rated, and so not the lines of this file. "
            "Import the test set's .docs file with them, or give files of only the rated segments.",
            file=source_file,
        )
    files = _files_by_system({key.system for key in keys}, _named_files(outputs, pair), warn)
    lines = {system: read(path) for system, path in files.items()}
    for system, own in lines.items():
        if len(own) != len(sources):
            raise InputError(
                f"it has {plural(len(own), 'line')}, but {source_file} has {len(sources):,}. Give a line for "
                "each source.",
                file=files[system],
            )
    texts = dict(judgments.texts)
    for key in keys:
        if key.system in lines:
            at = int(key.segment or 0) - 1
            texts[key] = JudgedText(sources[at], lines[key.system][at])
    return replace(judgments, texts=texts)


def _named_files(outputs: Sequence[str], pair: str | None) -> dict[str, str]:
    """Paths by system. In a folder, what is named after another language pair is left out."""
    files: dict[str, str] = {}
    for argument in map(parse_argument, outputs):
        paths = [argument.path]
        if os.path.isdir(argument.path):
            folder = Path(argument.path)
            folder = folder / pair if pair and (folder / pair).is_dir() else folder
            inside = sorted(path for path in folder.glob("[!.]*") if path.is_file())
            paths = [str(path) for path in inside if not pair or pair_in_name(path.name) in (None, pair)]
        for path in paths:
            if pair and (named := pair_in_name(Path(path).absolute().parent.name)) not in (None, pair):
                raise InputError(f"its folder says {named}, but the judgments are of {pair}.", file=path)
            name = argument.name or parse_system(Path(path).name.removeprefix(f"{pair}.")).name
            if files.setdefault(name, path) != path:
                remedy = advice("Use NAME=FILE.", page="Rename one.")
                raise InputError(f"{files[name]} and {path} are both the system '{name}'. {remedy}")
    return files


def _files_by_system(judged: set[str | None], files: dict[str, str], warn: Warn) -> dict[str | None, str]:
    if judged == {None} and len(files) == 1:
        return {None: next(iter(files.values()))}
    systems = sorted(filter(None, judged))
    matches = match_systems(systems, files, {})
    if not matches.scored_name:
        raise InputError(
            f"no output ({listing(list(files)) or 'no files'}) is named after a judged system "
            f"({listing(systems) or 'one without a name'}). "
            + advice("Give each as --outputs NAME=FILE.", page="Name each file after its system.")
        )
    for system in matches.guessed:
        warn(f"took {files[matches.scored_name[system]]} for the judged system '{system}'.")
    if missing := [system for system in systems if system not in matches.scored_name]:
        remedy = advice("Add it as --outputs NAME=FILE.", page="Import again with a file of that name.")
        warn(f"no output is named after {listing(missing)}. {remedy}")
    return {system: files[name] for system, name in matches.scored_name.items()}
