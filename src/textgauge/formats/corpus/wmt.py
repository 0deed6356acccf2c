"""Test sets in which each system, translator and source is a layer of segments, as in WMT's files."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.core.corpus import MAX_SEGMENT_LENGTH
from textgauge.core.errors import InputError, advice, choices, listing, plural
from textgauge.core.language import normal_pair
from textgauge.formats.corpus.options import Request, Role
from textgauge.formats.corpus.stream import (
    DOCUMENTS,
    DOMAINS,
    IDS,
    LINES,
    REFERENCES,
    SIZES,
    SOURCES,
    Batch,
    Stream,
    as_references,
    output_column,
    primary_language,
    repeated_id,
    size_of,
    too_long,
)


class Segment(NamedTuple):
    document: str
    number: str
    domain: str
    line: int
    text: str


@dataclass(frozen=True)
class Layer:
    role: Role
    name: str
    language: str | None
    segments: list[Segment] = field(default_factory=list)


# A segment's id, and how many times the layer has had that id before.
_Key = tuple[str, int]


def stream_of(
    layers: list[Layer],
    request: Request,
    *,
    file: str,
    test_set: str | None,
    source_language: str | None = None,
) -> Stream:
    """The layers that were asked for, aligned by id. References may have gaps, and nothing else may."""
    chosen = {
        role: _choose(layers, role, request, file) for role in (Role.OUTPUT, Role.REFERENCE, Role.SOURCE)
    }
    sources = [layer for layer in layers if layer.role is Role.SOURCE]
    targets = chosen[Role.REFERENCE] + chosen[Role.OUTPUT]
    # The source counts even where it is not wanted: it shows what every system has left out.
    indexed = {id(layer): _index(layer, request, file) for layer in sources + targets}
    order: dict[_Key, Segment] = {}
    for segments in indexed.values():
        order |= {key: segment for key, segment in segments.items() if key not in order}

    def texts(layer: Layer) -> list[str]:
        segments = indexed[id(layer)]
        if missing := [key for key in order if key not in segments]:
            who = "the source" if layer.role is Role.SOURCE else f"system '{layer.name}'"
            raise InputError(
                f"{who} lacks {plural(len(missing), 'segment')}: {listing([key[0] for key in missing])}. "
                "Add what is missing (a <seg> may be empty)"
                f"{advice(', or choose other systems with --output-field')}.",
                file=file,
                line=order[missing[0]].line,
            )
        return [segments[key].text for key in order]

    several = sum(layer.role is Role.OUTPUT for layer in layers) > 1
    batch: Batch = {
        output_column(layer.name if several else ""): texts(layer) for layer in chosen[Role.OUTPUT]
    }
    if references := [indexed[id(layer)] for layer in chosen[Role.REFERENCE]]:
        batch[REFERENCES] = [
            as_references([each[key].text if key in each else None for each in references]) for key in order
        ]
    if chosen[Role.SOURCE]:
        batch[SOURCES] = texts(chosen[Role.SOURCE][0])
    batch[SIZES] = list(map(size_of, zip(*batch.values(), strict=True)))
    batch[DOCUMENTS] = [segment.document for segment in order.values()]
    if any(segment.domain for segment in order.values()):
        batch[DOMAINS] = [segment.domain for segment in order.values()]
    if request.options.ignore_ids:
        request.found.add(Role.ID)
    else:
        batch[IDS] = [key[0] for key in order]
        batch[LINES] = [segment.line for segment in order.values()]
    return Stream(
        name=file,
        batches=iter([batch] if order else []),
        unit="segment",
        test_set=test_set or None,
        source_language=_language(sources, file) or _tag(source_language),
        # The references say which language it is, even where they are not wanted.
        target_language=_language([*_naming(layers, targets), *targets], file),
    )


def _naming(layers: list[Layer], targets: list[Layer]) -> list[Layer]:
    """Return the references that are in the language of the first of `targets`."""
    tag = targets[0].language if targets else None
    references = (layer for layer in layers if layer.role is Role.REFERENCE)
    return [layer for layer in references if tag and layer.language and is_same_language(tag, layer.language)]


def _choose(layers: list[Layer], role: Role, request: Request, file: str) -> list[Layer]:
    if not request.wants(role):
        return []
    held = [layer for layer in layers if layer.role is role]
    if not held and role is request.role and layers:
        kinds = " and ".join(dict.fromkeys(f"{layer.role.value}s" for layer in layers))
        raise InputError(f"there are no {role.value}s in it, only {kinds}. Check the arguments.", file=file)
    if not held or role is Role.SOURCE:
        return held
    request.found.add(role)
    if not (names := request.named(role)):
        return held
    known = list(dict.fromkeys(layer.name for layer in held))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{role.flag}: there is no '{unknown[0]}'. {choices(unknown[0], known)}", file=file)
    return [layer for name in names for layer in held if layer.name == name]


def _index(layer: Layer, request: Request, file: str) -> dict[_Key, Segment]:
    segments: dict[_Key, Segment] = {}
    seen: Counter[str] = Counter()
    for segment in layer.segments:
        name = f"{segment.document}::{segment.number}"
        if seen[name] and not request.options.ignore_ids:
            raise repeated_id(name, file=file, line=segment.line, first_line=segments[name, 0].line)
        if len(segment.text) > MAX_SEGMENT_LENGTH:
            raise too_long(file, segment.line)
        segments[name, seen[name]] = segment
        seen[name] += 1
    return segments


def _language(layers: list[Layer], file: str) -> str | None:
    tags = list(dict.fromkeys(tag for layer in layers if (tag := _tag(layer.language))))
    if not all(is_same_language(tag, tags[0]) for tag in tags):
        raise InputError(
            f"the file mixes languages ({listing(tags)}). Use one file for each language pair.", file=file
        )
    return tags[0] if tags else None


def is_same_language(tag: str, other: str) -> bool:
    """Return whether two tags may name one language. WMT's tools cut some to two letters: iv for liv."""
    codes = (primary_language(each.replace("-", "_")) for each in (tag, other))
    short, long = sorted(codes, key=len)
    if short == long or (len(long) == 3 and long.endswith(short)):
        return True
    return normal_pair(f"en-{short}") == normal_pair(f"en-{long}")


def _tag(language: str | None) -> str | None:
    """A language tag without hyphens, which separate the two halves of a pair."""
    if language and language.lower() != "any" and re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", language):
        return language.replace("-", "_")
    return None
