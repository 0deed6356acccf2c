"""Fits a combination of metrics to human judgments."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from textgauge.formats.arguments import parse_argument
from textgauge.formats.tuning_file import Provenance, TuningFile
from textgauge.formats.writing import refuse_overwriting
from textgauge.meta.api import Human, load_judgments
from textgauge.meta.places import place_of
from textgauge.meta.question import Names, listed
from textgauge.meta.tuning_inputs import input_files, require_nameable, score_sets, segment_groups
from textgauge.meta.tuning_result import Agreement, Tuning
from textgauge.meta.tuning_sets import JudgedSet, Reading, example_sets, joined_sets, listed_set, pooled_gold
from textgauge.metrics.tuned import Fitted
from textgauge.model.arguments import File, paths_of
from textgauge.model.corpus import References
from textgauge.model.errors import InputError, Warn, emit, listing, plural
from textgauge.model.judgments import Judgments
from textgauge.model.language import parse_languages
from textgauge.model.metric import Array, Normalization
from textgauge.model.options import require_range
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import Request, request_metrics
from textgauge.stats.correlation import correlate
from textgauge.stats.fitting import Mask, cross_validate, fit, restricted
from textgauge.stats.method import Gold, Method, Preferences

TUNED = "tuned"
_PAIR = "{pair}"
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
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Tuning:
    """What `textgauge tune` does. The metric is written to `file`, if that is given.

    With `judgments`, a number for each output, `outputs` are texts. With `human` they are files of outputs,
    and with neither they are files of judged examples. In a path, {pair} stands for each `language`.
    """
    require_range("folds", folds, 2, 1000)
    require_range("seed", seed, 0, 2**63 - 1)
    requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
    for request in requests:
        require_nameable(request.metric)
        if request.label == TUNED:
            raise InputError(f"'{TUNED}' is the combination's label. Give the input another with name=.")
    warnings: list[str] = []
    languages: list[str | None] = list(dict.fromkeys(listed("language", language))) or [None]
    reading = Reading(
        language=languages[0],
        dimension=dimension,
        lower_is_better=lower_is_better,
        needs_references=any(request.metric.needs_references for request in requests),
        aliases=aliases or {},
        encoding=encoding,
        warn=warnings.append,
    )
    read = list(_metric_files(requests))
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
            _require_told_apart(paths[0], human, encoding)
        for pair in languages:
            sets += _file_sets(*paths, human, replace(reading, language=pair), read)
    if file is not None:  # before the slow part
        refuse_overwriting(file, *read)
    sets = _usable(sets, requests, warnings.append)
    gold = pooled_gold(sets)
    groups = segment_groups(sets)
    _require_enough(gold, len(set(groups.tolist())))

    features, inputs = score_sets(
        sets, requests, threads=thread_count(threads), warn=warnings.append, progress=progress
    )
    kept = _defined(features, [own.name for own in inputs], warnings.append)
    names = np.repeat([own.name for own in sets], [len(own.rows) for own in sets])[kept]
    features, gold, groups = features[kept], restricted(gold, kept), groups[kept]
    _require_enough(gold, segments := len(set(groups.tolist())))

    combination, penalty = fit(features, gold, groups, seed=seed)
    unseen = cross_validate(features, gold, groups, folds=folds, seed=seed)
    columns = {TUNED: unseen} | {
        request.label: _oriented(column, request.metric.higher_is_better, gold)
        for request, column in zip(requests, features.T, strict=True)
    }
    data = list(dict.fromkeys(names.tolist()))
    agreement = list(_agreement(columns, gold, None))
    for name in data if len(data) > 1 else ():
        part = {label: column[names == name] for label, column in columns.items()}
        agreement += _agreement(part, restricted(gold, names == name), name)
    for own, term in zip(inputs, combination.terms, strict=True):
        if term.low == term.high:
            warnings.append(f"{own.name} is always {term.low:g}, so it has no weight. Leave it out.")
    _review(agreement, len(inputs), segments, warnings.append)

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
    tuning = Tuning(
        agreement=agreement,
        warnings=tuple(dict.fromkeys(warnings)),
        _content=TuningFile(inputs=inputs, combination=combination, languages=targets, fitted=fitted),
        _read=list(map(os.path.abspath, read)),
    )
    if file is not None:
        tuning.save(file)
    emit(tuning.warnings)
    return tuning


def _metric_files(requests: Sequence[Request], depth: int = 0) -> Iterator[str]:
    for request in requests:
        yield from input_files(request.metric).values()
        if isinstance(request.metric, Fitted) and depth < 16:
            yield from _metric_files(request_metrics(request.metric.components()), depth + 1)


def _require_told_apart(outputs: Sequence[str], human: Human | None, encoding: str | None) -> None:
    """A file that serves several languages must say which is which, or it would be taken for each."""
    advice = f"there are several languages. Write {_PAIR} for them in the path."
    if shared := [path for path in outputs if _PAIR not in path]:
        raise InputError(advice, file=shared[0])
    sources: list[Human] = [human] if isinstance(human, Judgments) else [*paths_of(human or ())]
    for source in (own for own in sources if _PAIR not in str(own)):
        found = load_judgments(source, language_pair=None, encoding=encoding, warn=lambda _: None)
        keys = {own.key for own in found.values} | {own.key for own in found.rankings}
        if not all(place_of(*key[:3]).language_pair for key in keys):
            file = source if isinstance(source, str) else None
            raise InputError(f"these judgments name no language pair, but {advice}", file=file)


def _file_sets(
    outputs: Sequence[str],
    references: Sequence[str],
    sources: Sequence[str],
    human: Human | None,
    reading: Reading,
    read: list[str],
) -> list[JudgedSet]:
    """Adds the paths to `read`."""

    def filled(paths: Sequence[str]) -> list[str]:
        found = []
        for path in paths:
            if _PAIR not in path:
                found.append(path)
            elif reading.language is None:
                raise InputError(f"nothing says what {_PAIR} is. Add -l, as in -l cs-en,de-en.", file=path)
            else:  # A shell cannot expand wildcards beside the placeholder.
                own = path.replace(_PAIR, reading.language)
                found += [own] if os.path.exists(own) else sorted(glob.glob(own)) or [own]
        read.extend(parse_argument(path).path for path in found)
        return found

    outputs, references, sources = filled(outputs), filled(references), filled(sources)
    if len(sources) > 1:
        raise InputError(f"several files match as the source: {listing(sources)}. Name one.")
    if not isinstance(human, Judgments):
        human = filled(paths_of(human or ()))
    if human:
        return list(joined_sets(outputs, references, next(iter(sources), None), human, reading))
    if not outputs or references or sources:
        raise InputError("there are no judgments. Add --human FILE, or give files of judged examples alone.")
    distinct = {os.path.realpath(path): path for path in outputs}
    return [own for path in distinct.values() for own in example_sets(path, reading)]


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


def _defined(features: Array, labels: Sequence[str], warn: Warn) -> Mask:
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


def _statistics(gold: Gold) -> tuple[str, ...]:
    return ("tau-wmt14",) if isinstance(gold, Preferences) else ("pearson", "kendall")


def _oriented(scores: Array, higher_is_better: bool | None, gold: Gold) -> Array:
    """An input without a direction, such as length, is given the one in which it does better."""
    if higher_is_better is None:
        higher_is_better = (next(_agreement({"": scores}, gold, None)).value or 0) >= 0
    return scores if higher_is_better else -scores


def _agreement(columns: Mapping[str, Array], gold: Gold, data: str | None) -> Iterator[Agreement]:
    table = gold if isinstance(gold, Preferences) else gold[None, :]
    for statistic in _statistics(gold):
        for label, scores in columns.items():
            found = correlate(table, np.ascontiguousarray(scores[None, :]), Method(statistic))
            yield Agreement(metric=label, data=data, statistic=statistic, value=found.value, n=found.n)


def _review(agreement: Sequence[Agreement], inputs: int, segments: int, warn: Warn) -> None:
    if segments < (wanted := max(100, 20 * inputs)):
        warn(
            f"{plural(segments, 'distinct segment')} are few for {plural(inputs, 'input')}, so the weights "
            f"and the agreement are uncertain. Judge at least {wanted:,}."
        )
    tuned, best = agreement[0], max(agreement[1 : inputs + 1], key=lambda own: own.value or 0)
    if best.value is not None and (tuned.value is None or tuned.value <= best.value + 1e-9):
        figure = "none" if tuned.value is None else f"{tuned.value:.3f}"
        warn(
            f"the combination does not beat {best.metric} ({tuned.statistic} {figure} against "
            f"{best.value:.3f}). Use that alone, or add judgments or other inputs."
        )
