"""Fits a combination of metrics to human judgments."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from textgauge.core.arguments import File, Names, names_of, paths_of
from textgauge.core.corpus import References
from textgauge.core.errors import InputError, Warn, emit, listing, plural
from textgauge.core.language import parse_languages
from textgauge.core.metric import Array, Normalization
from textgauge.core.options import require_range, require_seed
from textgauge.formats.tuned_json import Provenance, TuningFile
from textgauge.io.output import refuse_overwriting
from textgauge.meta.api import Human
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import Request, request_metrics
from textgauge.stats.fitting import Mask, cross_validate, fit, restricted
from textgauge.stats.method import Gold, Preferences
from textgauge.tuning.data import JudgedSet, Reading, listed_set, pooled_gold
from textgauge.tuning.features import require_nameable, score_sets, segment_groups
from textgauge.tuning.paths import file_sets, metric_files, require_told_apart
from textgauge.tuning.result import Agreement, Tuning
from textgauge.tuning.review import agreement_of, oriented, review

TUNED = "tuned"
_FEWEST_SEGMENTS = 5


def tune(
    outputs: File | Iterable[File] = (),
    *,
    metrics: Metrics = None,
    file: File | None = None,
    human: Human | None = None,
    reference_files: File | Iterable[File] = (),
    source_file: File | None = None,
    judgments: Iterable[float | None] | None = None,
    references: Iterable[References] | None = None,
    sources: Iterable[str] | None = None,
    language: Names = None,
    dimension: str | None = None,
    lower_is_better: bool = False,
    aliases: Mapping[str, str] | None = None,
    lowercase: bool | None = None,
    normalize: Normalization | None = None,
    tokenize: str | None = None,
    folds: int = 5,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Tuning:
    """What `textgauge tune` does. The metric is written to `file`, if that is given.

    With `judgments`, a number for each output, `outputs` are texts. With `human` they are files of outputs,
    and with neither they are files of judged examples. In a path, {pair} stands for each `language`.
    """
    require_range("folds", folds, 2, 1000)
    require_seed(seed)
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    for request in requests:
        require_nameable(request.metric)
        if request.label == TUNED:
            raise InputError(f"'{TUNED}' is the combination's label. Give the input another with name=.")
    warnings: list[str] = []
    languages: list[str | None] = [*names_of(language)] or [None]
    reading = Reading(
        language=languages[0],
        dimension=dimension,
        lower_is_better=lower_is_better,
        needs_references=any(request.metric.needs_references for request in requests),
        aliases=aliases or {},
        encoding=encoding,
        force=force,
        warn=warnings.append,
    )
    read = list(metric_files(requests))
    if judgments is not None:
        if human is not None or reference_files or source_file or len(languages) > 1:
            raise InputError("judgments= goes with lists in one language. With files, use human=.")
        sets = [listed_set(outputs, references, sources, judgments, reading)]  # type: ignore[arg-type]
    elif references is not None or sources is not None:
        raise InputError(
            "references= and sources= go with judgments=. With files, use reference_files= and source_file=."
        )
    else:
        paths = (paths_of(outputs), paths_of(reference_files), paths_of(source_file or ()))
        sets = []
        if len(languages) > 1:
            require_told_apart(paths[0], human, encoding)
        for pair in languages:
            sets += file_sets(*paths, human, replace(reading, language=pair), read)
    if file is not None:  # before the slow part
        refuse_overwriting(file, *read)
    sets = _usable(sets, requests, warnings.append)
    content, agreement = _fit_sets(
        sets, requests, folds=folds, seed=seed, threads=threads, warn=warnings.append, progress=progress
    )
    tuning = Tuning(
        agreement=agreement,
        warnings=tuple(dict.fromkeys(warnings)),
        _content=content,
        _read=list(map(os.path.abspath, read)),
    )
    if file is not None:
        tuning.save(file)
    emit(tuning.warnings)
    return tuning


def _fit_sets(
    sets: Sequence[JudgedSet],
    requests: Sequence[Request],
    *,
    folds: int,
    seed: int,
    threads: int | None,
    warn: Warn,
    progress: Callable[[int], None] | None,
) -> tuple[TuningFile, list[Agreement]]:
    """The metric, and how well it and each input agree with judgments that the fit had not seen."""
    gold = pooled_gold(sets)
    groups = segment_groups(sets)
    _require_enough(gold, len(set(groups.tolist())))

    features, inputs = score_sets(sets, requests, threads=thread_count(threads), warn=warn, progress=progress)
    kept = _fully_scored(features, [own.name for own in inputs], warn)
    names = np.repeat([own.name for own in sets], [len(own.rows) for own in sets])[kept]
    features, gold, groups = features[kept], restricted(gold, kept), groups[kept]
    _require_enough(gold, segments := len(set(groups.tolist())))

    combination, penalty = fit(features, gold, groups, seed=seed)
    unseen = cross_validate(features, gold, groups, folds=folds, seed=seed)
    columns = {TUNED: unseen} | {
        request.label: oriented(column, request.metric.higher_is_better, gold)
        for request, column in zip(requests, features.T, strict=True)
    }
    data = list(dict.fromkeys(names.tolist()))
    agreement = list(agreement_of(columns, gold, None))
    for name in data if len(data) > 1 else ():
        part = {label: column[names == name] for label, column in columns.items()}
        agreement += agreement_of(part, restricted(gold, names == name), name)
    for own, term in zip(inputs, combination.terms, strict=True):
        if term.low == term.high:
            warn(f"{own.name} is always {term.low:g}, so it has no weight. Leave it out.")
    review(agreement, len(inputs), segments, warn)

    fitted = Provenance(
        data=tuple(data),
        dimension=sets[0].dimension,
        method="pairwise logistic" if isinstance(gold, Preferences) else "ridge",
        penalty=penalty,
        outputs=len(features),
        segments=segments,
        folds=min(folds, segments),
        seed=seed,
        statistic=agreement[0].statistic,
        cross_validated=agreement[0].value,
    )
    targets = tuple(sorted({parse_languages(own.language)[-1].code for own in sets if own.language}))
    return TuningFile(inputs=inputs, combination=combination, languages=targets, fitted=fitted), agreement


def _usable(sets: Sequence[JudgedSet], requests: Sequence[Request], warn: Warn) -> list[JudgedSet]:
    usable = []
    seen: Counter[str] = Counter()
    for own in sets:
        seen[own.name] += 1
        name = own.name if seen[own.name] == 1 else f"{own.name} ({seen[own.name]})"
        # A blank output gets the worst score by rule, and its inputs' extreme values would bend the fit.
        flaws = {"is blank": [not row.output.strip() for row in own.rows]}
        if any(r.metric.needs_references for r in requests) and any(row.references for row in own.rows):
            flaws["has no reference"] = [not "".join(row.references).strip() for row in own.rows]
        if any(r.metric.needs_sources for r in requests) and any(row.source for row in own.rows):
            flaws["has no source"] = [not row.source for row in own.rows]
        for flaw, flawed in flaws.items():
            if any(flawed):
                warn(f"{name}: left out each output that {flaw} ({sum(flawed):,}).")
        if own.rows and (kept := ~np.any(list(flaws.values()), axis=0)).any():
            rows = list(compress(own.rows, kept))
            usable.append(replace(own, name=name, rows=rows, gold=restricted(own.gold, kept)))
    if not usable:
        raise InputError("no judged output is left to fit on. Check the files.")
    return usable


def _fully_scored(features: Array, labels: Sequence[str], warn: Warn) -> Mask:
    known = np.isfinite(features)
    kept = np.asarray(known.all(axis=1))
    if lacking := [label for label, column in zip(labels, known.T, strict=True) if not column.all()]:
        if not kept.any():
            raise InputError(f"every output lacks a score of {listing(lacking)}. Leave out such an input.")
        warn(f"left out {plural(int((~kept).sum()), 'output')} with no score of {listing(lacking)}.")
    return kept


def _require_enough(gold: Gold, segments: int) -> None:
    if segments < _FEWEST_SEGMENTS:
        raise InputError(
            f"the judgments cover {plural(segments, 'distinct segment')}, too few to fit on some and test on "
            f"others. Give at least {_FEWEST_SEGMENTS}, and better some hundreds."
        )
    if not (gold.sign.any() if isinstance(gold, Preferences) else np.ptp(gold)):
        raise InputError("all outputs are judged the same, so there is nothing to fit. Check the judgments.")
