"""Which metric agrees with people?"""

import os
from collections.abc import Callable, Iterable, Mapping, Sized
from itertools import count
from typing import get_args

from textgauge.formats.judgments import read_judgments
from textgauge.meta.contest import Effort, Test
from textgauge.meta.judged_scores import judged_scores, references_by_source, with_compact_keys
from textgauge.meta.metric_tables import ScoreSource, metric_tables
from textgauge.meta.places import Place
from textgauge.meta.presets import DEFAULT, PRESETS, Level
from textgauge.meta.question import Question
from textgauge.meta.results import Correlations
from textgauge.meta.selection import select_judgments, select_scores, without_mere_pairs
from textgauge.meta.studies import all_correlations
from textgauge.model.arguments import File, Names, names_among, names_of, paths_of
from textgauge.model.errors import InputError, Warn, emit, listing
from textgauge.model.judgments import Judgments
from textgauge.model.language import normal_pair, pair_in_name
from textgauge.model.options import require_range, require_seed
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import request_metrics
from textgauge.stats.method import GROUPS, STATISTICS

Human = File | Iterable[File] | Judgments


def load_judgments(human: Human, *, language_pair: str | None, encoding: str | None, warn: Warn) -> Judgments:
    if isinstance(human, Judgments):
        return human
    paths = paths_of(human)
    return read_judgments(paths, language_pair=language_pair, encoding=encoding, warn=warn)


def correlate(
    scores: ScoreSource = (),
    *,
    human: Human,
    metrics: Metrics = None,
    source_file: File | None = None,
    reference_files: File | Iterable[File] = (),
    language: str | None = None,
    test_set: str | None = None,
    reference_set: str | None = None,
    track: str | None = None,
    dimensions: Names = None,
    level: Level | None = None,
    statistics: Names = None,
    groups: Names = None,
    preset: str | None = None,
    threshold: float | None = None,
    exclude: Names = None,
    aliases: Mapping[str, str] | None = None,
    lower_is_better: Names = None,
    hybrids: int | None = None,
    ci: bool = False,
    test: Test | None = None,
    resamples: int = 1000,
    alpha: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Correlations:
    """What `textgauge meta` does. `progress` is called with the number of intervals and tests done."""
    require_range("resamples", resamples, 1, 1e7)
    require_range("alpha", alpha, 0, 1)
    require_seed(seed)
    question = Question(
        preset=next((PRESETS[name] for name in names_among("preset", preset, list(PRESETS))), DEFAULT),
        level=next(iter(names_among("level", level, get_args(Level))), None),
        statistics=names_among("statistic", statistics, STATISTICS)
        or (["pearson"] if test == "williams" and not preset else []),
        groups=names_among("group", groups, GROUPS),
        threshold=threshold,
        exclude=names_of(exclude),
        aliases=aliases or {},
        hybrids=hybrids,
    )
    done = count(1)
    effort = Effort(
        ci=ci,
        test=next(iter(names_among("test", test, get_args(Test))), None),
        resamples=resamples,
        alpha=alpha,
        seed=seed,
        threads=thread_count(threads),
        step=lambda: progress(next(done)) if progress else None,
    )
    warnings: list[str] = []
    wanted = Place(test_set, language and normal_pair(language))
    judgments = load_judgments(
        human, language_pair=wanted.language_pair, encoding=encoding, warn=warnings.append
    )
    if metrics:
        references = None
        if bool(source_file) != bool(reference_files := paths_of(reference_files)):
            raise InputError("references are found by their source text. Give both -s and -r.")
        if source_file:
            references = references_by_source(source_file, reference_files, encoding, warnings.append)
        judgments = with_compact_keys(judgments)
        scores = [
            scores,
            judged_scores(
                judgments,
                request_metrics(metrics),
                references=references,
                threads=effort.threads,
                warn=warnings.append,
            ),
        ]
    elif source_file or reference_files:
        raise InputError("-s and -r have no effect without -m. Leave them out, or name a metric.")
    elif isinstance(scores, Sized) and not len(scores):
        raise InputError(
            "there is nothing to correlate. Give files of scores, or -m to score the judged texts."
        )
    lower = names_of(lower_is_better)
    humans = select_judgments(judgments, names_of(dimensions), wanted, lower, warnings.append)
    # Big score files hold many pairs, of which often only one was judged.
    pair, *other_pairs = {table.place.language_pair for table in humans}
    tables = metric_tables(
        scores,
        language_pair=None if other_pairs else pair,
        lower_is_better=set(lower) - {table.dimension for table in humans},
        encoding=encoding,
        warn=warnings.append,
    )
    tables = select_scores(
        tables, wanted, reference_set, track, question.preset, None if preset else warnings.append
    )
    humans = without_mere_pairs(humans, tables, warnings.append)
    named = _pairs_in_names(scores) | _pairs_in_names(human)
    if len(named) > 1 and not any(pair for _, pair in [t.place for t in humans] + [t.place for t in tables]):
        warnings.append(
            f"the files are named for {listing(sorted(named))}, but are read as one language pair."
        )
    rows = all_correlations(humans, tables, question, effort, warnings.append)
    found = Correlations(rows, tuple(dict.fromkeys(warnings)), alpha)
    emit(found.warnings)
    return found


def _pairs_in_names(files: object) -> set[str]:
    paths = [
        file
        for file in (files if isinstance(files, list | tuple) else [files])
        if isinstance(file, str | os.PathLike)
    ]
    return {pair for path in paths if (pair := pair_in_name(os.path.basename(path)))}
