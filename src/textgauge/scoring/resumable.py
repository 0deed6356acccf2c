"""Scores a corpus that is in memory: each distinct segment once, and none that the cache already has."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from textgauge._native import Kernel
from textgauge.core.corpus import PART_SIZE, Corpus
from textgauge.core.errors import InputError, UnsupportedLanguage
from textgauge.core.metric import Metric, origin_of, reads_references
from textgauge.core.scores import Results
from textgauge.core.spelling import parse_spelling, spell
from textgauge.io.cache import KEY_SIZE, Chunk, Keys, RowCache, joined, look_up
from textgauge.metrics.counting import CountingMetric, Flag
from textgauge.scoring.checks.findings import Finding
from textgauge.scoring.panel import Measured, Member, Panel
from textgauge.scoring.part import Part
from textgauge.scoring.requests import Request
from textgauge.scoring.run import Run, prepare_panel

_FIRST_BATCH = 16
_SECONDS_AT_RISK = 2.0  # how much work an interruption may cost, about

T = TypeVar("T")


@dataclass(eq=False)
class _Job:
    """One computation of statistics, which may serve several metrics."""

    member: Member
    identity: str
    keys: Keys  # of each segment
    cache: RowCache | None
    done: list[Chunk] = field(default_factory=list)
    unsaved: list[Chunk] = field(default_factory=list)

    def missing(self) -> np.ndarray:
        """The first segment with each content that has no row yet."""
        self.done, missing = look_up(self.cache, self.identity, self.keys)
        return missing

    def record(self, segments: np.ndarray, measured: Measured) -> None:
        rows = np.column_stack([measured.rows, *(flag.segments for flag in measured.flags)])
        if any(chunk.rows.shape[1] != rows.shape[1] for chunk in self.done[:1]):
            raise InputError(f"{self.member.metric.name} gave rows of different lengths. Give all the same.")
        chunk = Chunk(self.keys[segments], rows, tuple((f.message, f.only_if_all) for f in measured.flags))
        self.done.append(chunk)
        self.unsaved.append(chunk)

    def save(self) -> None:
        if self.cache and self.unsaved:
            self.cache.add(self.identity, joined(self.unsaved))
        self.unsaved = []

    def measured(self) -> Measured:
        keys, rows, names = joined(self.done)
        rows = rows[np.searchsorted(keys, self.keys)]
        width = rows.shape[1] - len(names)
        flags = [Flag(text, rows[:, width + at] > 0, only) for at, (text, only) in enumerate(names)]
        return Measured(np.ascontiguousarray(rows[:, :width]), flags)


def score_resumably(
    corpus: Corpus,
    requests: Sequence[Request],
    *,
    language: str | None,
    cache: RowCache | None,
    threads: int,
    progress: Callable[[int], None] = lambda scores: None,
) -> tuple[Results, dict[str, str]]:
    """The results of a corpus with one system, and by label why a metric cannot score this language.

    `progress` is told of each further number of segment scores, which add up to segments x requests.
    """
    part = Part.of(corpus)
    keys = {False: _keys(part, references=False)}
    keys[True] = keys[False] if part.references is None else _keys(part, references=True)
    jobs: dict[object, _Job] = {}
    seated: list[tuple[Member, _Job]] = []
    findings: list[Finding] = []
    refused: dict[str, str] = {}
    for request in requests:
        read: list[bool] = []

        def references(read: list[bool] = read) -> Sequence[Sequence[str]]:
            read.append(True)
            return part.reference_groups()

        try:
            panel, known = prepare_panel([request], part, references, language, threads)
        except UnsupportedLanguage as refusal:
            refused[request.label] = str(refusal)
            continue
        findings += known
        (member,) = panel.members
        # Weights such as CIDEr's come from all the references, and the signature does not show them.
        weights = hashlib.sha256(repr(part.reference_groups()).encode()).hexdigest() if read else ""
        identity = " ".join(
            [_statistics_signature(member), str(language), weights, *map(_code, panel.metrics)]
        )
        lasting = all(map(_is_identifiable, panel.metrics))
        own_keys = keys[any(map(reads_references, panel.metrics))]
        job = _Job(member, identity, own_keys, cache if lasting else None)
        seated.append((member, jobs.setdefault(identity if lasting else job, job)))

    # Metrics of the native core share their passes over the texts, if they lack the same segments.
    teams: dict[object, tuple[np.ndarray, list[_Job]]] = {}
    for job in jobs.values():
        missing = job.missing()
        team = missing.tobytes() if isinstance(job.member.metric, CountingMetric) else job
        teams.setdefault(team, (missing, []))[1].append(job)
    progress(len(corpus) * len(requests) - sum(len(missing) * len(own) for missing, own in teams.values()))
    for missing, own in teams.values():
        for count in _work(corpus, missing, own, threads):
            progress(count * len(own))

    if not seated:
        return Results([]), refused
    panel = Panel.of([member for member, _ in seated], threads)
    run = Run(panel, segments=True, language=language, known=list(dict.fromkeys(findings)))
    run.add(part, measured=[[job.measured()] for _, job in seated])
    (results,) = run.results().values()
    return results, refused


def _work(corpus: Corpus, missing: np.ndarray, jobs: Sequence[_Job], threads: int) -> Iterator[int]:
    """Batches grow while they are quick, so a slow metric loses little and a fast one is not held up."""
    panel = Panel.of([job.member for job in jobs], threads)
    size = PART_SIZE if isinstance(jobs[0].member.metric, CountingMetric) else _FIRST_BATCH
    saved = time.monotonic()
    try:
        while len(missing):
            segments, missing, started = missing[:size], missing[size:], time.monotonic()
            measured = panel.measure(Part.of(_selection(corpus, segments.tolist())))
            for job, (own,) in zip(jobs, measured, strict=True):
                job.record(segments, own)
            now = time.monotonic()
            if now - saved > _SECONDS_AT_RISK:
                saved = now
                for job in jobs:
                    job.save()
            if now - started < _SECONDS_AT_RISK / 4:
                size = min(4 * size, PART_SIZE)
            yield len(segments)
    finally:
        for job in jobs:
            job.save()


def _selection(corpus: Corpus, segments: Sequence[int]) -> Corpus:
    def chosen(column: Sequence[T] | None) -> list[T] | None:
        return None if column is None else [column[at] for at in segments]

    return replace(
        corpus,
        outputs={name: [texts[at] for at in segments] for name, texts in corpus.outputs.items()},
        references=chosen(corpus.references),
        sources=chosen(corpus.sources),
        documents=chosen(corpus.documents),
        domains=chosen(corpus.domains),
        ids=[corpus.segment_id(at) for at in segments],
    )


def _keys(part: Part, *, references: bool) -> Keys:
    corpus = part.corpus
    (outputs,) = corpus.outputs.values()
    nothing = [None] * len(corpus)
    groups = part.reference_groups() if references else nothing
    segments = zip(outputs, groups, corpus.sources or nothing, corpus.documents or nothing, strict=True)
    digests = (hashlib.sha256(repr(segment).encode()).digest()[:KEY_SIZE] for segment in segments)
    return np.frombuffer(b"".join(digests), f"S{KEY_SIZE}")


def _statistics_signature(member: Member) -> str:
    """Less the options that only choose a formula, so that such variants share their rows."""
    name, options = parse_spelling(member.signer.preparation)
    ignored = getattr(member.metric, "_formula_options", ())
    return spell(name, {option: value for option, value in options.items() if option not in ignored})


def _is_identifiable(metric: Metric) -> bool:
    """Whether the signature changes when the code does. Of a function in memory it has only the name."""
    if (origin := origin_of(metric)) is None:
        return type(metric).__module__.startswith("textgauge.")
    return origin.file is not None or bool(metric.facts())


def _code(metric: Metric) -> str:
    """In a working copy, code changes more often than the version."""
    modules = [Kernel.__module__, *dict.fromkeys(base.__module__ for base in type(metric).__mro__)]
    return hashlib.sha256("".join(map(_module_digest, modules)).encode()).hexdigest()[:12]


@cache
def _module_digest(name: str) -> str:
    with suppress(OSError, KeyError, AttributeError, TypeError):
        return hashlib.sha256(Path(sys.modules[name].__file__ or "").read_bytes()).hexdigest()
    return ""
