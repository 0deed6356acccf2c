"""Scores the judged texts themselves, so that no file of scores has to share their keys."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from textgauge.core.arguments import File
from textgauge.core.entries import PERFECT, sentence_key
from textgauge.core.errors import InputError, Warn, plural
from textgauge.core.judgments import JudgedText, Judgments
from textgauge.core.key import Key
from textgauge.core.scores import Scores
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.meta.names import folded
from textgauge.scoring.api import all_warnings
from textgauge.scoring.checks.content import checked
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.requests import Request
from textgauge.scoring.run import score_corpus


def with_compact_keys(judgments: Judgments) -> Judgments:
    """Lays the judgments of mere pairs of texts out as a table: a source's n-th target is in the n-th row."""
    sources: dict[str, int] = {}
    rows: Counter[str] = Counter()
    renamed: dict[Key, Key] = {}
    for key, (source, _) in sorted(judgments.texts.items(), key=lambda item: item[1]):
        if key in judgments.text_pairs:
            number = sources.setdefault(source, len(sources))
            renamed[key] = key._replace(system=f"(target {rows[source]})", segment=f"source {number}")
            rows[source] += 1
    return replace(
        judgments,
        values=[own._replace(key=renamed.get(own.key, own.key)) for own in judgments.values],
        texts={renamed.get(key, key): text for key, text in judgments.texts.items()},
        text_pairs={renamed.get(key, key) for key in judgments.text_pairs},
    )


def references_by_source(
    source_file: File,
    reference_files: Sequence[str],
    encoding: str | None,
    warn: Warn,
    *,
    language: str | None = None,
    force: bool = False,
) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    options = ReadOptions(encoding=encoding, force=force, language=language)
    parts = read_corpus([], reference_files, os.fspath(source_file), options=options, warn=warn)
    for part in checked(parts, warn=warn, language=language, force=force):
        for source, entry in zip(part.sources or (), part.references or (), strict=True):
            found[sentence_key(source)] |= dict.fromkeys(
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
    if references is not None:
        references = {sentence_key(source): texts for source, texts in references.items()}
    for pair, texts in by_pair.items():
        own = (
            _references(texts, perfect)
            if references is None
            else {key: references.get(sentence_key(text.source), ()) for key, text in texts.items()}
        )
        if not (keys := [key for key in texts if own.get(key) or not needed]):
            raise InputError("no judged output has a reference. Give them with -s SOURCE -r REFERENCE.")
        serving = perfect if references is None else set()  # as references, like the systems not in `own`
        if lacking := len(own.keys() - serving - set(keys)):
            warn(f"left out {plural(lacking, 'judged output')}, for want of a reference.")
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
        # Made-up ids say nothing of the test set's order, so that of the judgments stands in for it.
        ids = dict.fromkeys(key.segment or "" for key in keys) if set(keys) <= judgments.text_pairs else {}
        lines = {id: line for line, id in enumerate(ids, 1)}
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
            direction = result.higher_is_better
            scores.append(Scores(metric=label, values=values, higher_is_better=direction, line_numbers=lines))
    return scores


def _references(texts: Mapping[Key, JudgedText], perfect: set[Key]) -> dict[Key, list[str]]:
    """The outputs of the systems ref, refA and so on; failing those, the other targets that score 10."""
    human: dict[str, list[str]] = defaultdict(list)
    good: dict[str, list[str]] = defaultdict(list)
    is_human = {key: folded(key.system or "")[:-1] == "ref" for key in texts}
    for key, (source, output) in texts.items():
        if is_human[key] or key in perfect:
            (human if is_human[key] else good)[sentence_key(source)].append(output)
    return {
        key: list(
            dict.fromkeys(
                human[sentence_key(source)]
                or (text for text in good[sentence_key(source)] if sentence_key(text) != sentence_key(output))
            )
        )
        for key, (source, output) in texts.items()
        if not is_human[key]
    }
