"""The functions that score text."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from textgauge.core.arguments import File, paths_of, thread_count
from textgauge.core.corpus import Corpus, References
from textgauge.core.errors import InputError, Warn, WarningRecord, emit
from textgauge.core.metric import Normalization
from textgauge.core.results import Results, all_warnings, with_input_warnings
from textgauge.scoring.checks.content import check_content, reads_markup
from textgauge.scoring.inputs import OUTPUTS, corpus_chunks, named_outputs
from textgauge.scoring.scorer import ClientLike, ScoringOptions, score_corpus
from textgauge.scoring.spec import MetricLike, Metrics, MetricSpec, metric_specs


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
    annotations: bool = False,
) -> Results:
    """Score one system's outputs.

    Args:
        outputs: A text for each segment, in any iterable of strings, such as a list or an open file.
        references: An entry for each output: a string, or a list of strings in which None is absent.
        reference_streams: In place of `references`: parallel lists or open files, as sacreBLEU takes them.
        sources: Each output's source text.
        documents: Each output's document label.
        domains: Each output's domain label.
        metrics: Names such as "bleu:lowercase=true", signatures, functions or `Metric`s. The default is
            BLEU, chrF and TER.
        language: The language pair or the target language, such as "de-en", which picks the tokenizer.
        lowercase: Sets that option in every metric that has it and does not set it itself.
        normalize: Likewise: clean, none, nfc, nfkc, nfd or nfkd. "none" gives sacreBLEU's number.
        tokenize: Likewise, by the tokenizer's name.
        segments: Whether to keep each segment's score and statistics. Without them, memory stays flat.
        threads: The default is TEXTGAUGE_THREADS, or else all cores. Results never depend on it.
        client: A Dask client, a scheduler's address or "local", to score on a cluster.
        force: Whether to score texts with markup, ids or shifted lines as they stand, and only warn.
        annotations: Whether to keep the metrics' error spans and explanations, and with them the segments.

    Returns:
        The results by the metrics' labels, as in `results["bleu"].score`.
    """
    specs = metric_specs(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    columns = {
        "references": references,
        "reference_streams": reference_streams,
        "sources": sources,
        "documents": documents,
        "domains": domains,
    }
    options = ScoringOptions(
        language=language,
        threads=thread_count(threads),
        segments=segments,
        annotations=annotations,
        cluster=client,
    )
    results = _score_iterables({OUTPUTS: outputs}, columns, specs, options, force=force)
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
    annotations: bool = False,
) -> dict[str, Results]:
    """Score several systems against references that are prepared once.

    Args:
        systems: The outputs by system, each with a text for every segment.
        references: An entry for each output: a string, or a list of strings in which None is absent.
        reference_streams: In place of `references`: parallel lists or open files, as sacreBLEU takes them.
        sources: Each output's source text.
        documents: Each output's document label.
        domains: Each output's domain label.
        metrics: Names such as "bleu:lowercase=true", signatures, functions or `Metric`s. The default is
            BLEU, chrF and TER.
        language: The language pair or the target language, such as "de-en", which picks the tokenizer.
        lowercase: Sets that option in every metric that has it and does not set it itself.
        normalize: Likewise: clean, none, nfc, nfkc, nfd or nfkd. "none" gives sacreBLEU's number.
        tokenize: Likewise, by the tokenizer's name.
        segments: Whether to keep each segment's score and statistics. Without them, memory stays flat.
        keep_texts: Whether to keep the texts with the results, for `write_compare_page`.
        threads: The default is TEXTGAUGE_THREADS, or else all cores. Results never depend on it.
        client: A Dask client, a scheduler's address or "local", to score on a cluster.
        force: Whether to score texts with markup, ids or shifted lines as they stand, and only warn.
        annotations: Whether to keep the metrics' error spans and explanations, and with them the segments.

    Returns:
        The results by system, and then by label, as in `results["base"]["bleu"].score`.
    """
    specs = metric_specs(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    columns = {
        "references": references,
        "reference_streams": reference_streams,
        "sources": sources,
        "documents": documents,
        "domains": domains,
    }
    options = ScoringOptions(
        language=language,
        threads=thread_count(threads),
        segments=segments,
        annotations=annotations,
        cluster=client,
    )
    results = _score_iterables(
        named_outputs(systems), columns, specs, options, force=force, keep_texts=keep_texts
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
    normalize: Normalization | None = None,
) -> float | None:
    """Score one output. Like a `Scorer`, it warns of doubtful text where `score` stops.

    Args:
        output: The text to score.
        references: A string, or a list of them.
        source: The source text, for a metric that reads it.
        metric: A name such as "bleu:lowercase=true", a signature, a function or a `Metric`.
        language: The language pair or the target language, which picks the tokenizer.
        normalize: The Unicode form of the texts: clean, none, nfc, nfkc, nfd or nfkd.

    Returns:
        The segment score, or None if the metric gives it none.
    """
    specs = metric_specs([metric], normalize=normalize)
    if len(specs) != 1:
        raise InputError("score_segment takes one metric. For several, use score.")
    corpus = corpus_chunks(
        {"output": [output]},
        references=None if references is None else [references],
        sources=None if source is None else [source],
    )
    options = ScoringOptions(language=language, threads=1, corpus_warnings=False, lenient=True)
    results = _check_and_score(lambda _: corpus, specs, options, force=True, quick=True)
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
    force: bool = False,
    annotations: bool = False,
) -> dict[str, Results]:
    """Score files of outputs as `textgauge score` does, in constant memory.

    Args:
        outputs: A path, several, or paths by system. A file may be plain text, a table, JSON or XML.
        reference_files: A path for each reference, unless the outputs' file has them.
        source_file: The file of the source texts.
        documents_file: A file with each segment's document, and perhaps its domain.
        metrics: Names such as "bleu:lowercase=true", signatures, functions or `Metric`s. The default is
            BLEU, chrF and TER.
        language: The language pair or the target language, such as "de-en", which picks the tokenizer.
        lowercase: Sets that option in every metric that has it and does not set it itself.
        normalize: Likewise: clean, none, nfc, nfkc, nfd or nfkd. "none" gives sacreBLEU's number.
        tokenize: Likewise, by the tokenizer's name.
        segments: Whether to keep each segment's score and statistics. Without them, memory stays flat.
        keep_texts: Whether to keep the texts with the results, for `write_compare_page`.
        threads: The default is TEXTGAUGE_THREADS, or else all cores. Results never depend on it.
        client: A Dask client, a scheduler's address or "local", to score on a cluster.
        progress: Is called with the number of segments done so far.
        encoding: The files' encoding, if it is not UTF-8 and they have no byte-order mark.
        input_format: The files' format, as for --input-format, if it is not to be detected.
        output_fields: The columns or JSON fields with the outputs, if their names are not the usual ones.
        reference_fields: Likewise for the references.
        source_field: Likewise for the sources.
        id_field: Likewise for the segments' ids.
        ignore_ids: Whether to pair segments by position, although they have ids.
        force: Whether to score texts with markup, ids or shifted lines as they stand, and only warn.
        annotations: Whether to keep the metrics' error spans and explanations, and with them the segments.

    Returns:
        The results by system, and then by label. If a table has several language pairs and `language`
        chooses none, the keys are "SYSTEM (PAIR)".
    """
    from textgauge.formats.corpus import ReadOptions, SeveralPairs, read_corpus
    from textgauge.formats.corpus.system_names import parse_argument

    specs = metric_specs(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    if isinstance(outputs, Mapping):
        outputs = [f"{name}={os.fspath(file)}" for name, file in outputs.items()]
    if not (files := paths_of(outputs)):
        raise InputError("there is no output file to score. Name one.")
    reference_paths = paths_of(reference_files)
    source, documents = (None if file is None else os.fspath(file) for file in (source_file, documents_file))
    read_options = ReadOptions(
        encoding=encoding,
        format=input_format,
        output_fields=_names(output_fields),
        reference_fields=_names(reference_fields),
        source_field=source_field,
        id_field=id_field,
        ignore_ids=ignore_ids,
        force=force,
        markup=reads_markup(specs),
        language=language,
    )
    arguments = filter(None, (*files, *reference_paths, source, documents))
    can_reread = all(os.path.isfile(parse_argument(argument).path) for argument in arguments)
    options = ScoringOptions(
        threads=thread_count(threads),
        segments=segments,
        annotations=annotations,
        cluster=client,
        progress=progress,
    )

    def of_pair(pair: str | None) -> dict[str, Results]:
        chosen = replace(read_options, pair=pair)
        read = partial(read_corpus, files, reference_paths, source, documents=documents, options=chosen)
        return _check_and_score(
            lambda warn: read(warn=warn),
            specs,
            replace(options, language=pair or language),
            force=force,
            can_reread=can_reread,
            keep_texts=keep_texts,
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


def write_statistics(scores: Mapping[str, Results] | Results, *, file: File) -> None:
    """Save segment statistics for `correlate` and `compare_systems`, as `score --statistics` does.

    Args:
        scores: Results with their segments, by system or of one system.
        file: The NumPy .npz file to write.
    """
    from textgauge.formats import statistics_npz

    by_system = {"": scores} if isinstance(scores, Results) else scores
    systems = list(by_system.values()) if isinstance(by_system, Mapping) else []
    if not systems or not all(isinstance(results, Results) for results in systems):
        raise InputError("these are not results. Pass what score_systems or score_files returns.")
    statistics_npz.write_statistics(file, (result for results in systems for result in results.values()))


def _score_iterables(
    systems: Mapping[str, Iterable[str]],
    columns: Mapping[str, Any],
    specs: Sequence[MetricSpec],
    options: ScoringOptions,
    *,
    force: bool,
    keep_texts: bool = False,
) -> dict[str, Results]:
    streams = columns["reference_streams"]
    given = [*systems.values(), *columns.values(), *(streams if isinstance(streams, list | tuple) else ())]
    return _check_and_score(
        lambda _: corpus_chunks(systems, **columns),
        specs,
        options,
        force=force,
        can_reread=all(isinstance(values, list | tuple | None) for values in given),
        keep_texts=keep_texts,
        quick=True,
    )


def _check_and_score(
    read: Callable[[Warn], Iterable[Corpus]],
    specs: Sequence[MetricSpec],
    options: ScoringOptions,
    *,
    force: bool,
    can_reread: bool = False,
    keep_texts: bool = False,
    quick: bool = False,
) -> dict[str, Results]:
    """Read a corpus, check its content and score it. The results get the warnings of all three steps."""
    warnings: list[WarningRecord] = []
    chunks = check_content(
        read(warnings.append),
        warn=warnings.append,
        language=options.language,
        specs=specs,
        force=force,
        quick=quick,
    )
    reread = (lambda: read(lambda _: None)) if can_reread else None
    results = score_corpus(chunks, specs, options, keep_texts=keep_texts, reread=reread)
    return with_input_warnings(results, warnings)


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
