"""Taking part in the metrics task: from a package to the files to submit."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from textgauge.core.arguments import File, names_of, thread_count
from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, Warn, choices, emit, listing, plural
from textgauge.core.metric import Array, Normalization
from textgauge.core.results import Result, all_warnings
from textgauge.io.output import check_not_input, same_file
from textgauge.scoring.checks.content import check_content
from textgauge.scoring.scorer import ClientLike, open_cluster
from textgauge.scoring.spec import Metrics, MetricSpec, metric_specs
from textgauge.wmt.hybrid_scores import HybridScorer
from textgauge.wmt.package import TestSet, open_package
from textgauge.wmt.pair_scorer import PairScorer
from textgauge.wmt.submission import (
    LEVEL_NAMES,
    TRACKS,
    EnteredTracks,
    Level,
    ScoreFiles,
    submission_names,
    track_choices,
)

if TYPE_CHECKING:
    from textgauge.scoring.dask.client import Cluster


@dataclass(frozen=True, kw_only=True)
class PairScores:
    """One metric on one test set in one language pair. These scores are not negated; NaN is undefined."""

    test_set: str
    language_pair: str
    metric: str  # as in the files
    signature: str
    higher_is_better: bool | None
    segments: int
    systems: Mapping[str, float] = field(repr=False)
    hybrids: Mapping[str, float] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Submission:
    files: Sequence[Path]
    scores: Sequence[PairScores]
    warnings: Sequence[str]


def score_package(
    package: File,
    *,
    output: File,
    metrics: Metrics = None,
    language: str | Iterable[str] = (),
    tracks: str | Iterable[str] = (),
    tracks_only: bool = False,
    first_reference: bool = False,
    statistics: File | None = None,
    lowercase: bool | None = None,
    normalize: Normalization | None = None,
    tokenize: str | None = None,
    force: bool = False,
    encoding: str | None = None,
    threads: int | None = None,
    client: ClientLike = None,
    progress: Callable[[int, int], None] | None = None,
) -> Submission:
    """What `textgauge wmt score` does. `progress` is called with the systems done, and their number."""
    # The task's published scores are of the texts as they stand.
    requests = metric_specs(
        metrics, defaults={"normalize": "none"}, lowercase=lowercase, normalize=normalize, tokenize=tokenize
    )
    if not os.fspath(output):
        raise InputError("the name of the output folder is empty. Name one, or '.'.")
    entered = _tracks(tracks, tracks_only)
    work = _Work(requests, ScoreFiles(Path(output)), entered, thread_count(threads), statistics is not None)
    if statistics is not None:
        check_not_input(statistics, package)
        if any(same_file(statistics, path) for path in work.destinations):
            raise InputError(
                "this is also a score file. Name another file for --statistics.", file=os.fspath(statistics)
            )
    with open_package(package, warn=work.warnings.append, encoding=encoding, force=force) as found:
        for path in work.destinations:
            check_not_input(path, package)
        if statistics is not None and os.path.exists(statistics):
            check_not_input(statistics, *(path for own in found for path in own.paths))
        test_sets = _chosen(found, names_of(language), os.fspath(package))
        for track in entered.names:
            if not any(TRACKS[track].takes(test_set.name) for test_set in test_sets):
                raise InputError(
                    f"the track {track} is for {TRACKS[track]}, but there is only "
                    f"{listing(list(dict.fromkeys(each.name for each in test_sets)))}. Leave it out."
                )
        test_sets = [
            own if entered.test_set_labels("sys", own.name) else replace(own, hybrids={})
            for own in test_sets
            if entered.test_set_labels("sys", own.name) or entered.test_set_labels("seg", own.name)
        ]
        sizes = [len(test_set.systems) + len(test_set.hybrids) for test_set in test_sets]
        with open_cluster(client, thread_count(threads)) as cluster:
            for index, test_set in enumerate(test_sets):

                def report(done: int, before: int = sum(sizes[:index])) -> None:
                    if progress is not None:
                        progress(min(before + done, sum(sizes)), sum(sizes))

                work.add(test_set, first_reference, report, cluster)

    warnings = list(dict.fromkeys(work.warnings))
    if not work.files.paths:
        raise InputError("\n".join(["nothing could be scored.", *warnings]), file=os.fspath(package))
    files = work.files.paths
    with work.files.written():
        if statistics is not None:
            _save_statistics(Path(statistics), work.results)
            files.append(Path(statistics))
    emit(warnings)
    return Submission(files=files, scores=work.scores, warnings=warnings)


class _Work:
    """The scores and the warnings so far."""

    def __init__(
        self,
        requests: Sequence[MetricSpec],
        files: ScoreFiles,
        tracks: EnteredTracks,
        threads: int,
        keep: bool,
    ) -> None:
        self.files, self._tracks = files, tracks
        self._requests, self._names, self._threads, self._keep = (
            requests,
            submission_names(requests),
            threads,
            keep,
        )
        self.destinations = [
            files.path(name, level) for name in self._names.values() for level in get_args(Level)
        ]
        self.scores: list[PairScores] = []
        self.results: list[Result] = []
        self.warnings = [
            f"{request.label} declares no direction, so its scores are written as they are. The task expects "
            "higher to be better; a metric of your own can declare higher_is_better."
            for request in requests
            if request.metric.higher_is_better is None
        ]

    def add(
        self,
        test_set: TestSet,
        first_reference: bool,
        progress: Callable[[int], None],
        cluster: "Cluster | None",
    ) -> None:
        def warn(message: str) -> None:
            self.warnings.append(f"{test_set}: {message}")

        if not (corpus := _scorable(test_set, first_reference, warn)):
            return
        content_warnings: list[str] = []
        try:
            list(
                check_content(
                    [corpus], warn=content_warnings.append, requests=self._requests, force=test_set.force
                )
            )
        except InputError as error:
            raise InputError(f"{test_set}: {error}") from None
        scorer = PairScorer(
            corpus, self._requests, self._threads, warn, cluster, lasting=bool(test_set.hybrids)
        )
        if not scorer.members:
            return
        real = scorer.score(corpus.outputs) if corpus.outputs else {}
        for message in _condensed([*content_warnings, *all_warnings(real)]):
            warn(message)
        progress(len(real))
        by_metric: list[tuple[str, Array]] = []
        if hybrids := sorted(test_set.hybrids, key=lambda name: (len(name), name)):
            mixer = HybridScorer(test_set, corpus, scorer, self._threads)
            mixer.learn(real)
            by_metric = mixer.score(hybrids, lambda done: progress(len(real) + done))
            for message in mixer.warnings:
                warn(message)
        for index, member in enumerate(scorer.members):
            own = {system: results[member.request.label] for system, results in real.items()}
            signature, values = (
                by_metric[index] if hybrids else (next(iter(own.values())).signature, np.empty(0))
            )
            scores = PairScores(
                test_set=test_set.name,
                language_pair=test_set.language_pair,
                metric=self._names[member.request.label],
                signature=signature,
                higher_is_better=member.metric.higher_is_better,
                segments=len(corpus),
                systems={system: result.score for system, result in own.items()},
                hybrids=dict(zip(hybrids, values.tolist(), strict=True)),
            )
            self.scores.append(scores)
            self._write(scores, own, warn)
            if self._keep:
                self.results += [replace(result, metric=scores.metric) for result in own.values()]

    def _write(self, scores: PairScores, real: Mapping[str, Result], warn: Warn) -> None:
        undefined: dict[Level, int] = {"sys": 0, "seg": 0}

        def write(level: Level, system: Sequence[str], items: Iterable[object], values: Array) -> None:
            if not (names := self._tracks.test_set_labels(level, scores.test_set)):
                return
            undefined[level] += int(np.count_nonzero(~np.isfinite(values)))
            # Adding zero turns -0.0 into 0.0.
            signed = ((-values if scores.higher_is_better is False else values) + 0.0).tolist()
            for name in names:
                self.files.add(scores.metric, level, [scores.language_pair, name, *system], items, signed)

        systems = {**scores.systems, **scores.hybrids}
        write("sys", [], systems, np.array(list(systems.values())))
        for system, result in real.items():
            write("seg", [system], range(1, scores.segments + 1), result.statistics.segment_scores)
        for level, count in undefined.items():
            if count:
                warn(
                    f"{scores.metric} has no score for {plural(count, LEVEL_NAMES[level])}, so those rows "
                    "are left out. An organiser may reject the file; make the metric give a number there."
                )


def _scorable(test_set: TestSet, first_reference: bool, warn: Warn) -> Corpus | None:
    outputs = [*test_set.systems, *test_set.hybrids]
    corpus = test_set.read() if outputs or test_set.bundles else None
    if corpus is None or not (corpus.outputs or outputs):
        warn("skipped, because there is no system output for it.")
        return None
    if corpus.references is None and corpus.sources is None:
        source, target = test_set.language_pair.split("-")
        names = list(dict.fromkeys([*corpus.outputs, *outputs]))
        warn(
            f"skipped {plural(len(names), 'output')} ({listing(names, most=3)}), because there is no "
            f"reference. Add {test_set.name}-{source}{target}-ref.{target}, or correct the files' names."
        )
        return None
    if first_reference and corpus.references is not None:
        firsts = [next((text for text in group if text is not None), None) for group in corpus.references]
        return replace(corpus, references=[(text,) for text in firsts])
    return corpus


def _condensed(warnings: Iterable[str]) -> Iterator[str]:
    """A warning that several systems have is given once, with the others' names."""
    alike: dict[str, list[str]] = {}
    for warning in warnings:
        alike.setdefault(warning.partition("): ")[2] or warning, []).append(warning)
    for first, *others in alike.values():
        names = [other.partition(" in ")[0].split(", ")[0] for other in others]
        yield f"{first} Likewise for {listing(names, most=3)}." if others else first


def _tracks(tracks: str | Iterable[str], only: bool) -> EnteredTracks:
    names = names_of(tracks)
    for name in names:
        if name not in TRACKS:
            raise InputError(f"there is no track '{name}'. {track_choices(name)}")
    if only and not names:
        raise InputError(f"--tracks-only needs a --track. Add one of {', '.join(TRACKS)}.")
    return EnteredTracks(names, only)


def _chosen(test_sets: list[TestSet], pairs: Sequence[str], package: str) -> list[TestSet]:
    present = dict.fromkeys(test_set.language_pair for test_set in test_sets)
    wanted = [pair if pair in present else pair.lower() for pair in pairs]
    for pair in wanted:
        if pair not in present:
            raise InputError(f"there is no language pair '{pair}'. {choices(pair, present)}", file=package)
    return [test_set for test_set in test_sets if not wanted or test_set.language_pair in wanted]


def _save_statistics(path: Path, results: Sequence[Result]) -> None:
    from textgauge.formats.statistics_npz import write_statistics

    if not results:
        raise InputError("--statistics saves those of the real systems, and there are none. Leave it out.")
    write_statistics(path, results)
