"""The functions that score text."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from textgauge.model.arguments import File, paths_of
from textgauge.model.corpus import References
from textgauge.model.errors import InputError, emit
from textgauge.model.metric import Normalization
from textgauge.model.scores import Results, with_warnings
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import MetricLike, request_metrics
from textgauge.scoring.run import score_corpus

if TYPE_CHECKING:
    from distributed import Client

Metrics = MetricLike | Iterable[MetricLike] | None
# A Dask client, a scheduler's address, or "local".
ClientLike: TypeAlias = "Client | str | None"

# What the one system of `score` is called in messages and keys.
OUTPUTS = "outputs"


def all_warnings(results: Mapping[str, Results]) -> list[str]:
    return list(dict.fromkeys(warning for own in results.values() for warning in own.warnings))


def named_outputs(systems: Mapping[str, Iterable[str]]) -> dict[str, Iterable[str]]:
    if not hasattr(systems, "items") or not (named := {str(name): texts for name, texts in systems.items()}):
        raise InputError('systems must map at least one name to its outputs, as in {"base": outputs}.')
    if len(named) < len(list(systems.items())):
        raise InputError("two systems have the same name as text. Rename one.")
    return named


def score(
    outputs: Iterable[str],
    *,
    references: Iterable[References] | None = None,
    reference_streams: Iterable[Iterable[str | None]] | None = None,
    sources: Iterable[str] | None = None,
    documents: Iterable[str] | None = None,
    domains: Iterable[str] | None = None,
    metrics: Metrics = None,
    language: str | None = None,
    lowercase: bool | None = None,
    normalize: Normalization | None = None,
    tokenize: str | None = None,
    segments: bool = True,
    threads: int | None = None,
    client: ClientLike = None,
) -> Results:
    """Score one system. `references` has an entry for each output: a string, or a list of them."""
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    corpus = corpus_parts(
        {OUTPUTS: outputs},
        references=references,
        reference_streams=reference_streams,
        sources=sources,
        documents=documents,
        domains=domains,
    )
    results = score_corpus(
        corpus, requests, language=language, segments=segments, threads=thread_count(threads), client=client
    )
    emit(all_warnings(results))
    return results[OUTPUTS]


def score_systems(
    systems: Mapping[str, Iterable[str]],
    *,
    references: Iterable[References] | None = None,
    reference_streams: Iterable[Iterable[str | None]] | None = None,
    sources: Iterable[str] | None = None,
    documents: Iterable[str] | None = None,
    domains: Iterable[str] | None = None,
    metrics: Metrics = None,
    language: str | None = None,
    lowercase: bool | None = None,
    normalize: Normalization | None = None,
    tokenize: str | None = None,
    segments: bool = True,
    keep_texts: bool = False,
    threads: int | None = None,
    client: ClientLike = None,
) -> dict[str, Results]:
    """Score several systems against references that are prepared once. Gives results by system."""
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    corpus = corpus_parts(
        named_outputs(systems),
        references=references,
        reference_streams=reference_streams,
        sources=sources,
        documents=documents,
        domains=domains,
    )
    results = score_corpus(
        corpus,
        requests,
        language=language,
        segments=segments,
        threads=thread_count(threads),
        keep_texts=keep_texts,
        client=client,
    )
    emit(all_warnings(results))
    return results


def score_segment(
    output: str,
    *,
    references: References | None = None,
    source: str | None = None,
    metric: MetricLike = "chrf",
    language: str | None = None,
) -> float | None:
    """The segment score of one output, or None if the metric gives it none."""
    requests = request_metrics([metric])
    if len(requests) != 1:
        raise InputError("score_segment takes one metric. For several, use score.")
    corpus = corpus_parts(
        {"output": [output]},
        references=None if references is None else [references],
        sources=None if source is None else [source],
    )
    results = score_corpus(
        corpus, requests, language=language, segments=True, threads=1, corpus_remarks=False
    )
    emit(all_warnings(results))
    (result,) = results["output"].values()
    return (result.segments or [None])[0]


def score_files(
    outputs: File | Iterable[File] | Mapping[str, File],
    *,
    reference_files: File | Iterable[File] = (),
    source_file: File | None = None,
    documents_file: File | None = None,
    metrics: Metrics = None,
    language: str | None = None,
    lowercase: bool | None = None,
    normalize: Normalization | None = None,
    tokenize: str | None = None,
    segments: bool = False,
    keep_texts: bool = False,
    threads: int | None = None,
    client: ClientLike = None,
    progress: Callable[[int], None] | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    output_fields: str | Iterable[str] = (),
    reference_fields: str | Iterable[str] = (),
    source_field: str | None = None,
    id_field: str | None = None,
    ignore_ids: bool = False,
) -> dict[str, Results]:
    """What `textgauge score` does. `progress` is called with the number of segments done so far."""
    from textgauge.formats.corpus import read_corpus
    from textgauge.formats.options import ReadOptions

    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    if isinstance(outputs, Mapping):
        outputs = [f"{name}={os.fspath(file)}" for name, file in outputs.items()]
    if not (files := paths_of(outputs)):
        raise InputError("there is no output file to score. Name one.")
    noticed: list[str] = []
    corpus = read_corpus(
        files,
        paths_of(reference_files),
        None if source_file is None else os.fspath(source_file),
        documents=None if documents_file is None else os.fspath(documents_file),
        options=ReadOptions(
            encoding=encoding,
            format=input_format,
            output_fields=_names(output_fields),
            reference_fields=_names(reference_fields),
            source_field=source_field,
            id_field=id_field,
            ignore_ids=ignore_ids,
        ),
        warn=noticed.append,
    )
    results = score_corpus(
        corpus,
        requests,
        language=language,
        segments=segments,
        threads=thread_count(threads),
        keep_texts=keep_texts,
        client=client,
        progress=progress,
    )
    results = {system: with_warnings(own, noticed) for system, own in results.items()}
    emit(all_warnings(results))
    return results


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
