"""Which metric agrees with people?"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import count
from pathlib import Path
from typing import get_args

from textgauge.core.arguments import File, Names, names_among, names_of, paths_of
from textgauge.core.errors import InputError, Warn, emit, listing
from textgauge.core.judgments import Judgments
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.core.options import require_range, require_seed
from textgauge.formats.judgments import read_judgments
from textgauge.formats.scores.mtme import documents_files
from textgauge.meta.contest import Effort, Test
from textgauge.meta.documents import Resampling, read_documents_file
from textgauge.meta.human import HumanTable
from textgauge.meta.judged_scores import judged_scores, references_by_source, with_compact_keys
from textgauge.meta.metric_tables import MetricTable, ScoreSource, metric_tables
from textgauge.meta.places import Place
from textgauge.meta.presets import DEFAULT, PRESETS, Level
from textgauge.meta.question import Question
from textgauge.meta.results import Correlations
from textgauge.meta.selection import select_judgments, select_scores, without_mere_pairs
from textgauge.meta.studies import all_correlations
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import request_metrics
from textgauge.stats.method import GROUPS, STATISTICS

Human = File | Iterable[File] | Judgments


def load_judgments(
    human: Human,
    *,
    language_pair: str | None,
    encoding: str | None,
    warn: Warn,
    mqm_weights: str | None = None,
    documents_files: Sequence[str] = (),
) -> Judgments:
    if isinstance(human, Judgments):
        return human
    return read_judgments(
        paths_of(human),
        language_pair=language_pair,
        encoding=encoding,
        mqm_weights=mqm_weights,
        documents_files=documents_files,
        warn=warn,
    )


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
    mqm_weights: str | None = None,
    force: bool = False,
    hybrids: int | None = None,
    ci: bool = False,
    test: Test | None = None,
    resample: Resampling | None = None,
    documents_file: File | None = None,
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
    warnings: list[str] = []
    notes: list[str] = []
    done = count(1)
    effort = Effort(
        ci=ci,
        test=next(iter(names_among("test", test, get_args(Test))), None),
        resamples=resamples,
        alpha=alpha,
        seed=seed,
        threads=thread_count(threads),
        step=lambda: progress(next(done)) if progress else None,
        resample=next(iter(names_among("unit", resample, get_args(Resampling))), None),
        documents_file=read_documents_file(documents_file, encoding, warnings.append),
    )
    scores, human = _with_globbed_judgments(scores, human, notes.append)
    wanted = Place(test_set, language and normal_pair(language))
    judgments = load_judgments(
        human,
        language_pair=wanted.language_pair,
        encoding=encoding,
        warn=warnings.append,
        mqm_weights=mqm_weights,
        documents_files=sorted({file for path in _files_among(scores) for file in documents_files(path)}),
    )
    if metrics:
        references = None
        if bool(source_file) != bool(reference_files := paths_of(reference_files)):
            raise InputError("references are found by their source text. Give both -s and -r.")
        if source_file:
            references = references_by_source(
                source_file, reference_files, encoding, warnings.append, language=language, force=force
            )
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
        note=notes.append,
    )
    tables = select_scores(tables, wanted, reference_set, track, question.preset, notes.append)
    humans = without_mere_pairs(humans, tables, warnings.append)
    _require_fitting_names(tables, humans, human, picked=bool(language))
    rows = all_correlations(humans, tables, question, effort, warnings.append, notes.append)
    found = Correlations(rows, tuple(dict.fromkeys(warnings)), alpha, tuple(dict.fromkeys(notes)))
    emit(found.warnings)
    return found


def _files_among(scores: ScoreSource) -> list[str]:
    items = scores if isinstance(scores, list | tuple) else [scores]
    return [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]


def _with_globbed_judgments(scores: ScoreSource, human: Human, note: Warn) -> tuple[ScoreSource, Human]:
    """After `--human human-scores/*.seg.score`, a shell leaves all files but the first among the scores."""
    if isinstance(human, Judgments):
        return scores, human
    globbed = [path for path in _files_among(scores) if Path(path).absolute().parent.name == "human-scores"]
    if globbed and isinstance(scores, list | tuple):
        note(f"read as judgments, as they are in human-scores: {listing([Path(p).name for p in globbed])}.")
        others = [item for item in scores if not set(_files_among([item])).intersection(globbed)]
        return others, [*paths_of(human), *globbed]
    return scores, paths_of(human)


def _require_fitting_names(
    tables: Sequence[MetricTable], humans: Sequence[HumanTable], human: Human, *, picked: bool
) -> None:
    """Where only the files' names tell their language pairs, these must not be mixed."""

    def pairs(files: Iterable[str]) -> set[str]:
        return {pair for file in files if (pair := pair_in_name(os.path.basename(file)))}

    scored = pairs(file for table in tables if not table.place.language_pair for file in table.files)
    judged = pairs([] if isinstance(human, Judgments) else paths_of(human))
    stated = {table.place.language_pair for table in humans if "-" in (table.place.language_pair or "")}
    if len(stated) > 1:  # The join refuses scores without a pair.
        return
    # -l also fills in the pair of judgments that state none.
    if stated and not (picked and len(judged) == 1):
        judged = set(filter(None, stated))
    if len(named := scored | judged) > 1:
        raise InputError(
            f"the files are named for {listing(sorted(named))}, but would be read as one language "
            "pair. Give the files of one pair at a time, each file of judgments after its own --human, or "
            "give them a language_pair column."
        )
