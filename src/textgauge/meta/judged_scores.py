"""Scores the judged texts themselves, so that no file of scores has to share their keys."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.meta.names import folded
from textgauge.model.arguments import File
from textgauge.model.entries import PERFECT, sentence
from textgauge.model.errors import InputError, Warn, plural
from textgauge.model.judgments import JudgedText, Judgments, is_of_a_pair
from textgauge.model.key import Key
from textgauge.model.scores import Scores
from textgauge.scoring.api import all_warnings
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.requests import Request
from textgauge.scoring.run import score_corpus


def with_compact_keys(judgments: Judgments) -> Judgments:
    """Lays the judgments of mere pairs of texts out as a table: a source's n-th target is in the n-th row."""
    sources: dict[str, int] = {}
    rows: Counter[str] = Counter()
    renamed: dict[Key, Key] = {}
    for key, (source, _) in sorted(judgments.texts.items(), key=lambda item: item[1]):
        if is_of_a_pair(key):
            number = sources.setdefault(source, len(sources))
            renamed[key] = key._replace(system=f"target {rows[source]}", segment=f"source {number}")
            rows[source] += 1
    return replace(
        judgments,
        values=[own._replace(key=renamed.get(own.key, own.key)) for own in judgments.values],
        texts={renamed.get(key, key): text for key, text in judgments.texts.items()},
    )


def references_by_source(
    source_file: File, reference_files: Sequence[str], encoding: str | None, warn: Warn
) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for part in read_corpus(
        [], reference_files, os.fspath(source_file), options=ReadOptions(encoding=encoding), warn=warn
    ):
        for source, entry in zip(part.sources or (), part.references or (), strict=True):
            found[sentence(source)] |= dict.fromkeys(
                filter(None, [entry] if isinstance(entry, str) else entry)
            )
    return {source: list(texts) for source, texts in found.items()}


def judged_references(
    judgments: Judgments, references: Mapping[str, Sequence[str]] | None, *, needed: bool, warn: Warn
) -> Iterator[tuple[str | None, dict[Key, Sequence[str]]]]:
    """For each language pair, the references of each judged output that can be scored."""
    if not judgments.texts:
        raise InputError(
            "these judgments have no texts, so -m has nothing to score. Give files of scores instead."
        )
    by_pair: dict[str | None, dict[Key, JudgedText]] = defaultdict(dict)
    for key, text in judgments.texts.items():
        by_pair[key.language_pair][key] = text
    if references is not None and len(by_pair.keys() - {None}) > 1:
        raise InputError(
            "the judgments are of several language pairs, and the references of one. Name it with -l."
        )
    perfect = {own.key for own in judgments.values if own.dimension == "evaltrans"}
    perfect -= {own.key for own in judgments.values if own.dimension == "evaltrans" and own.value < PERFECT}
    for pair, texts in by_pair.items():
        own = (
            _references(texts, perfect)
            if references is None
            else {key: references.get(sentence(text.source), ()) for key, text in texts.items()}
        )
        if not (keys := [key for key in texts if own.get(key) or not needed]):
            raise InputError("no judged output has a reference. Give them with -s SOURCE -r REFERENCE.")
        if len(keys) < len(texts):
            warn(
                f"left out {plural(len(texts) - len(keys), 'judged output')}, which have no reference or are "
                "one."
            )
        yield pair, {key: own.get(key, ()) for key in keys}


def judged_scores(
    judgments: Judgments,
    requests: Sequence[Request],
    *,
    references: Mapping[str, Sequence[str]] | None,
    threads: int,
    warn: Warn,
) -> list[Scores]:
    needed = any(request.metric.needs_references for request in requests)
    scores = []
    for pair, own in judged_references(judgments, references, needed=needed, warn=warn):
        keys, texts = list(own), judgments.texts
        corpus = corpus_parts(
            {"the judged outputs": [texts[key].output for key in keys]},
            references=[own[key] for key in keys] if needed else None,
            sources=[texts[key].source for key in keys],
        )
        results = score_corpus(
            corpus, requests, language=pair, segments=True, threads=threads, corpus_remarks=False
        )
        for warning in all_warnings(results):
            warn(warning)
        systems = defaultdict(list)
        for at, key in enumerate(keys):
            systems[key._replace(segment=None)].append(at)
        for label, result in results["the judged outputs"].items():
            values = {
                key: value
                for key, value in zip(keys, result.segments or (), strict=True)
                if value is not None
            }
            values |= {system: result.statistics[rows].score for system, rows in systems.items()}
            scores.append(Scores(metric=label, values=values, higher_is_better=result.higher_is_better))
    return scores


def _references(texts: Mapping[Key, JudgedText], perfect: set[Key]) -> dict[Key, list[str]]:
    """The outputs of the systems ref, refA and so on; failing those, the other targets that score 10."""
    human: dict[str, list[str]] = defaultdict(list)
    good: dict[str, list[str]] = defaultdict(list)
    is_human = {key: folded(key.system or "")[:-1] == "ref" for key in texts}
    for key, (source, output) in texts.items():
        if is_human[key] or key in perfect:
            (human if is_human[key] else good)[sentence(source)].append(output)
    return {
        key: list(
            dict.fromkeys(
                human[sentence(source)] or (text for text in good[sentence(source)] if text != output)
            )
        )
        for key, (source, output) in texts.items()
        if not is_human[key]
    }
