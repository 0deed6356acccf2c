"""The functions that score text."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from textgauge.core.arguments import File, paths_of
from textgauge.core.corpus import Corpus, References
from textgauge.core.errors import InputError, Warn, emit
from textgauge.core.metric import Normalization
from textgauge.core.scores import Results, with_warnings
from textgauge.scoring.checks.content import checked, reads_markup
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import MetricLike, Request, request_metrics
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
    force: bool = False,
) -> Results:
    """Score one system. `references` has an entry for each output: a string, or a list of them."""
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    columns = {
        "references": references,
        "reference_streams": reference_streams,
        "sources": sources,
        "documents": documents,
        "domains": domains,
    }
    run = _Run(requests, language, force, segments=segments, threads=thread_count(threads), client=client)
    results = run.of_iterables({OUTPUTS: outputs}, columns)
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
    force: bool = False,
) -> dict[str, Results]:
    """Score several systems against references that are prepared once. Gives results by system."""
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    columns = {
        "references": references,
        "reference_streams": reference_streams,
        "sources": sources,
        "documents": documents,
        "domains": domains,
    }
    run = _Run(requests, language, force, segments, thread_count(threads), keep_texts, client)
    results = run.of_iterables(named_outputs(systems), columns)
    emit(all_warnings(results))
    return results


def score_segment(
    output: str,
    *,
    references: References | None = None,
    source: str | None = None,
    metric: MetricLike = "chrf",
    language: str | None = None,
    normalize: Normalization | None = None,
) -> float | None:
    """The segment score of one output, or None if the metric gives it none."""
    requests = request_metrics([metric], normalize=normalize)
    if len(requests) != 1:
        raise InputError("score_segment takes one metric. For several, use score.")
    corpus = corpus_parts(
        {"output": [output]},
        references=None if references is None else [references],
        sources=None if source is None else [source],
    )
    noticed: list[str] = []
    parts = checked(corpus, warn=noticed.append, language=language, requests=requests, force=True, quick=True)
    results = score_corpus(
        parts, requests, language=language, segments=True, threads=1, corpus_remarks=False, lenient=True
    )
    emit([*noticed, *all_warnings(results)])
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
    force: bool = False,
) -> dict[str, Results]:
    """Score files of outputs as `textgauge score` does, and return the results by system.

    If a table has several language pairs and `language` chooses none, the keys are "SYSTEM (PAIR)". With
    `force`, files with markup, ids or shifted lines are scored as they stand. `progress` is called with the
    number of segments done so far.
    """
    from textgauge.formats.corpus import read_corpus
    from textgauge.formats.corpus.language_pairs import SeveralPairs
    from textgauge.formats.corpus.options import ReadOptions
    from textgauge.formats.corpus.system_names import parse_argument

    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    if isinstance(outputs, Mapping):
        outputs = [f"{name}={os.fspath(file)}" for name, file in outputs.items()]
    if not (files := paths_of(outputs)):
        raise InputError("there is no output file to score. Name one.")
    reference_paths = paths_of(reference_files)
    source, documents = (None if file is None else os.fspath(file) for file in (source_file, documents_file))
    options = ReadOptions(
        encoding=encoding,
        format=input_format,
        output_fields=_names(output_fields),
        reference_fields=_names(reference_fields),
        source_field=source_field,
        id_field=id_field,
        ignore_ids=ignore_ids,
        force=force,
        markup=reads_markup(requests),
        language=language,
    )
    arguments = filter(None, (*files, *reference_paths, source, documents))
    can_reread = all(os.path.isfile(parse_argument(argument).path) for argument in arguments)
    run = _Run(requests, language, force, segments, thread_count(threads), keep_texts, client, progress)

    def of_pair(pair: str | None) -> dict[str, Results]:
        chosen = replace(options, pair=pair)
        return replace(run, language=pair or language).of_parts(
            lambda warn: read_corpus(
                files, reference_paths, source, documents=documents, options=chosen, warn=warn
            ),
            can_reread=can_reread,
        )

    try:
        results = of_pair(None)
    except SeveralPairs as several:
        if not can_reread:
            raise
        results = {
            f"{system} ({pair})": scored for pair in several.pairs for system, scored in of_pair(pair).items()
        }
    emit(all_warnings(results))
    return results


def by_pair(results: Mapping[str, Results]) -> dict[str | None, dict[str, Results]]:
    """Split results by language pair. Of several pairs, each gets its systems' plain names back."""
    keys = {name: next(iter(scored.values())).key for name, scored in results.items()}
    pairs: dict[str | None, dict[str, Results]] = {}
    for name, key in keys.items():
        system = name.removesuffix(f" ({key.language_pair})") if name != key.system else name
        pairs.setdefault(key.language_pair, {})[system] = results[name]
    return pairs


class Notices:
    """Warnings from reading and checking a corpus, to be kept with its results."""

    def __init__(self) -> None:
        self._messages: list[tuple[str | None, str]] = []

    def warn(self, message: str) -> None:
        self._messages.append((None, message))

    def warn_of_system(self, system: str, message: str) -> None:
        self._messages.append((system, message))

    def added_to(self, results: dict[str, Results]) -> dict[str, Results]:
        """Return the results, each with the warnings that concern its system."""
        if not self._messages:
            return results
        return {
            system: with_warnings(scored, [text for about, text in self._messages if about in (None, system)])
            for system, scored in results.items()
        }


@dataclass(frozen=True)
class _Run:
    """How to check and score a corpus."""

    requests: Sequence[Request]
    language: str | None
    force: bool
    segments: bool
    threads: int
    keep_texts: bool = False
    client: ClientLike = None
    progress: Callable[[int], None] | None = None

    def of_iterables(
        self, systems: Mapping[str, Iterable[str]], columns: Mapping[str, Any]
    ) -> dict[str, Results]:
        streams = columns["reference_streams"]
        given = [
            *systems.values(),
            *columns.values(),
            *(streams if isinstance(streams, list | tuple) else ()),
        ]
        return self.of_parts(
            lambda _: corpus_parts(systems, **columns),
            can_reread=all(isinstance(values, list | tuple | None) for values in given),
            quick=True,
        )

    def of_parts(
        self, read: Callable[[Warn], Iterable[Corpus]], *, can_reread: bool, quick: bool = False
    ) -> dict[str, Results]:
        notices = Notices()
        parts = checked(
            read(notices.warn),
            warn=notices.warn,
            warn_of_system=notices.warn_of_system,
            language=self.language,
            requests=self.requests,
            force=self.force,
            quick=quick,
        )
        results = score_corpus(
            parts,
            self.requests,
            language=self.language,
            segments=self.segments,
            threads=self.threads,
            keep_texts=self.keep_texts,
            client=self.client,
            progress=self.progress,
            reread=(lambda: read(lambda _: None)) if can_reread else None,
        )
        return notices.added_to(results)


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
