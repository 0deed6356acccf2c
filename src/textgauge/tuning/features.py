"""What `tune` works out from the texts: each input metric's scores, and which outputs belong together."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from textgauge.core.errors import InputError, Warn, listing
from textgauge.core.metric import Array, Metric, origin_of, reads_references
from textgauge.core.normalization import normalized
from textgauge.core.options import option_types
from textgauge.core.scores import Result
from textgauge.core.spelling import parse_spelling, spell
from textgauge.formats.tuned_json import TunedInput
from textgauge.metrics.catalogue import named_metric
from textgauge.metrics.tuned import Fitted
from textgauge.scoring.api import all_warnings
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.requests import Request
from textgauge.scoring.run import score_corpus
from textgauge.stats.method import Indices
from textgauge.tuning.data import JudgedSet

# Unrelated questions share an answer such as "yes". A reference of this many characters is no accident.
_TELLING_LENGTH = 20


def require_nameable(metric: Metric) -> None:
    origin = origin_of(metric)
    name = origin.name if origin else metric.name
    try:
        if (origin and origin.file) or named_metric(name) is type(metric):
            return
    except InputError:
        pass
    raise InputError(
        f"{metric.name} is defined in this program, so a file cannot name it. Put it in a Python file of its "
        "own, and give custom:file=FILE."
    )


def input_files(metric: Metric) -> dict[str, str]:
    """By option, the absolute path of each file or folder that the metric's signature names."""
    values = {option: getattr(metric, option) for option in option_types(type(metric))}
    if (origin := origin_of(metric)) and origin.file:
        values["file"] = origin.file
    return {
        option: os.path.realpath(os.path.expanduser(value))
        for option, value in values.items()
        if isinstance(value, Path)
        or (option in ("model", "encoder") and isinstance(value, str) and _is_local_model(value))
    }


def _is_local_model(name: str) -> bool:
    path = os.path.expanduser(name)
    return os.path.isdir(path) or (path.endswith(".ckpt") and os.path.isfile(path))


def score_sets(
    sets: Sequence[JudgedSet],
    requests: Sequence[Request],
    *,
    threads: int,
    warn: Warn,
    progress: Callable[[int], None] | None,
) -> tuple[Array, tuple[TunedInput, ...]]:
    """A row for each output and a column for each metric, with NaN for no score; and those metrics."""
    tables: list[Array] = []
    by_set: list[list[Result]] = []
    reads = any(reads_references(request.metric) for request in requests)
    for own in sets:
        name = f"the judged outputs of {own.name}"
        has_sources = any(row.source is not None for row in own.rows)
        corpus = corpus_parts(
            {name: [row.output for row in own.rows]},
            references=[row.references for row in own.rows]
            if reads and all(row.references for row in own.rows)
            else None,
            sources=[row.source or "" for row in own.rows] if has_sources else None,
        )
        results = score_corpus(
            corpus, requests, language=own.language, segments=True, threads=threads, corpus_remarks=False
        )
        for warning in all_warnings(results):
            warn(warning)
        by_set.append(list(results[name].values()))
        tables.append(np.column_stack([result.statistics.segment_scores for result in by_set[-1]]))
        if progress:
            progress(sum(map(len, tables)))
    return np.concatenate(tables), tuple(map(_pinned, zip(*by_set, strict=True)))


def _pinned(results: Sequence[Result]) -> TunedInput:
    """One signature for the sets' results, which may differ in the number of references alone."""
    label, metric = results[0].metric, results[0].statistics.metric
    spellings = [parse_spelling(result.signature) for result in results]
    name, options = spellings[0][0], dict(spellings[0][1])
    differing = {key for _, own in spellings for key, _ in own.items() ^ options.items()}
    if isinstance(metric, Fitted):  # Its own file pins its inputs, and it must hear the real language.
        options.pop("language", None)
        differing.discard("language")
    if "nrefs" in differing:
        options["nrefs"] = "var"
    if differing := differing - {"nrefs"}:
        raise InputError(
            f"{label} is set up differently for these sets, in {listing(sorted(differing))}. Set that "
            f"yourself, as in {name}:OPTION=VALUE, or fit each target language apart."
        )
    needs = ("references",) * metric.needs_references + ("sources",) * metric.needs_sources
    return TunedInput(name=label, signature=spell(name, options), needs=needs, files=input_files(metric))


def segment_groups(sets: Sequence[JudgedSet]) -> Indices:
    """A number for each output, shared by all that a segment, a source or a reference ties together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def plain(text: str | None) -> str:
        return "".join(normalized(text or "").casefold().split())

    rows = [(number, row) for number, own in enumerate(sets) for row in own.rows]
    sourceless = {plain(text) for _, row in rows if not plain(row.source) for text in row.references}
    first: dict[object, int] = {}
    links = []
    for at, (number, row) in enumerate(rows):
        references = (plain(text) for text in row.references)
        ties = [
            (number, f"#{row.segment}"),
            ("source", plain(row.source)),
            *(("target", text) for text in references if len(text) >= _TELLING_LENGTH or text in sourceless),
            ("output", "" if row.source or row.references else plain(row.output)),
        ]
        links += [(at, first.setdefault(tie, at)) for tie in ties if tie[1]]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)
