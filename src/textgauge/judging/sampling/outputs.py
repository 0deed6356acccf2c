"""A system's outputs that are to be judged, and what the database already says of them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from textgauge.core.arguments import File
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, choices, listing
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key
from textgauge.core.language import normal_pair
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.judging.sampling.plan import SampleDesign
from textgauge.judging.sampling.predict import JudgedOutput
from textgauge.meta.system_names import folded_name
from textgauge.scoring.checks.content import check_content


class SystemOutputs(NamedTuple):
    """A system's output, to be judged."""

    system: str
    ids: Sequence[str]
    sources: Sequence[str]
    outputs: Sequence[str]


def read_system_outputs(
    source_file: File, output_file: File, system: str | None, options: ReadOptions, warnings: list[str]
) -> SystemOutputs:
    read = read_corpus(
        [os.fspath(output_file)], source=os.fspath(source_file), options=options, warn=warnings.append
    )
    parts = list(check_content(read, warn=warnings.append, force=options.force))
    names = list(parts[0].outputs)
    if len(names) > 1 and system not in names:
        raise InputError(
            f"this file has several systems. Pick one of {listing(names)} with --system.",
            file=os.fspath(output_file),
        )
    name = system if system in names else names[0]
    return SystemOutputs(
        system or name,
        [part.segment_id(at) for part in parts for at in range(len(part))],
        [text for part in parts for text in part.sources or ()],
        [text for part in parts for text in part.outputs[name]],
    )


def of_one_pair(judgments: Judgments, language: str | None) -> tuple[Judgments, str | None]:
    """Translations of the same source into another language are no neighbours."""
    pairs = sorted({own.key.language_pair or "" for own in judgments.values} - {""})
    if language is None and len(pairs) > 1:
        raise InputError(f"these sources are judged in {listing(pairs)}. Name the system's pair with -l.")
    pair = normal_pair(language) if language else next(iter(pairs), None)
    values = [own for own in judgments.values if own.key.language_pair in (None, pair)]
    return replace(judgments, values=values), pair


def chosen_dimension(judgments: Judgments, wanted: str | None) -> str:
    """A database without judgments of these sources takes any."""
    if wanted is not None:
        if judgments.scales and wanted not in judgments.scales:
            raise InputError(
                f"these sources have no dimension '{wanted}'. {choices(wanted, judgments.scales)}"
            )
        return wanted
    if len(main := judgments.main_dimensions or list(judgments.scales)) > 1:
        raise InputError(f"these sources are judged on {listing(main)}. Pick one with --dimension.")
    return main[0] if main else "score"


def judged_values(
    judgments: Judgments, candidate: SystemOutputs, dimension: str
) -> tuple[list[float | None], list[list[JudgedOutput]]]:
    """For each segment, its own judges' mean, and the other judged outputs for its source."""
    by_key: dict[Key, list[float]] = defaultdict(list)
    for judgment in judgments.values:
        if judgment.dimension == dimension and judgment.key in judgments.texts:
            by_key[judgment.key].append(judgment.value)
    by_source: dict[str, list[tuple[Key, JudgedOutput]]] = defaultdict(list)
    for key in sorted(by_key, key=str):
        source, output = map(sentence_key, judgments.texts[key])
        by_source[source].append((key, JudgedOutput(key.system or "", output, fmean(by_key[key]))))

    name = folded_name(sentence_key(candidate.system))
    own: list[float | None] = []
    others = []
    for id, source, output in zip(*candidate[1:], strict=True):
        entries, output = by_source.get(sentence_key(source), []), sentence_key(output)
        same = [(key, entry) for key, entry in entries if entry.text == output]
        named = [(key, entry) for key, entry in same if folded_name(sentence_key(entry.system)) == name]
        mine = [entry for key, entry in named if key.segment == id] or [entry for _, entry in named]
        mine = mine or [entry for key, entry in same if key in judgments.text_pairs]
        own.append(fmean(entry.value for entry in mine) if mine else None)
        others.append([entry for _, entry in entries if entry not in mine])
    return own, others


def design_for(
    judgments: Judgments, candidate: SystemOutputs, dimension: str, *, reuse: bool
) -> SampleDesign:
    own, others = judged_values(judgments, candidate, dimension)
    sources, outputs = (list(map(sentence_key, texts)) for texts in (candidate.sources, candidate.outputs))
    return SampleDesign(sources, outputs, own=own, others=others, reuse=reuse)
