"""One run of a panel over a corpus, part by part, to its results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from textgauge._native import add_rows
from textgauge.core.corpus import Corpus, whole_corpus
from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import parse_languages
from textgauge.core.metric import Array, Metric, Preparation, running
from textgauge.core.scores import Result, Results
from textgauge.core.statistics import Statistics
from textgauge.metrics.counting import CountingMetric, WordMetric
from textgauge.scoring.checks.findings import Finding, Findings
from textgauge.scoring.panel import Measured, Member, Panel
from textgauge.scoring.part import Part
from textgauge.scoring.requests import Request
from textgauge.scoring.spool import Spool
from textgauge.tokenizers.choice import Script, ScriptCensus, tells_script

if TYPE_CHECKING:
    from textgauge.scoring.dask.client import Cluster


def prepare_panel(
    requests: Sequence[Request],
    first: Part,
    references: Callable[[], Iterable[Sequence[str]]],
    language: str | None,
    threads: int,
    script: Script | None = None,
    *,
    lenient: bool = False,
) -> tuple[Panel, list[Finding]]:
    """Prepare the metrics for a corpus that starts with `first`. Also gives what they warned of.

    `script` is that of all the references, if `first` has only some of them.
    """
    if script is None:
        census = ScriptCensus()
        if first.references:
            census.add(first.references.texts, first.references.survey)
        script = census.script()
    warnings: list[str] = []
    preparation = Preparation(
        language=None if language is None else parse_languages(language)[-1],
        unspaced_script=script.unspaced_script,
        partly_unspaced=script.partly_unspaced,
        has_references=first.references is not None,
        references=references,
        warn=warnings.append,
        lenient=lenient,
    )
    panel = Panel(requests, preparation, threads)
    panel.require_inputs(first)
    return panel, [Finding(warning) for warning in dict.fromkeys(warnings)]


def follows_script(requests: Sequence[Request], language: str | None) -> bool:
    """Whether a metric's preparation may depend on the references' script."""
    if language is not None and tells_script(parse_languages(language)[-1]):
        return False
    return any(_has_choices(request.metric) for request in requests)


def _has_choices(metric: Metric) -> bool:
    if isinstance(metric, CountingMetric):
        return isinstance(metric, WordMetric) and metric.tokenize == "auto"
    kind = type(metric)
    return kind.prepare is not Metric.prepare or kind.components is not Metric.components


class _Sum:
    """One metric's statistics for one system, so far."""

    def __init__(self, width: int) -> None:
        self.total = np.zeros(width)
        self.parts: list[Array] = []


class Run:
    def __init__(
        self, panel: Panel, *, segments: bool, language: str | None, known: Sequence[Finding]
    ) -> None:
        self._panel, self._keep, self._language, self._known = panel, segments, language, list(known)
        self._findings = Findings(panel.metrics)
        self._sums: dict[str, list[_Sum]] = {}
        self._count = 0
        self._ids: list[str] = []
        self._documents: list[str] = []
        self._domains: list[str] = []
        self._reference_counts: set[int] = set()
        self._test_set: str | None = None

    def add(
        self, part: Part, *, check_references: bool = True, measured: Sequence[Sequence[Measured]] = ()
    ) -> None:
        """`measured` is what the panel would measure, if that is known."""
        self.check(part, check_references=check_references)
        self.record(part, measured or self._panel.measure(part))

    def check(self, part: Part, *, check_references: bool = True) -> None:
        corpus = part.corpus
        if part.references is not None:
            self._reference_counts |= {part.references.survey.fewest, part.references.survey.most}
            if check_references:
                self._findings.check_references(part.references, corpus)
        for column in part.outputs.values():
            self._findings.check_outputs(column, corpus)
        if part.sources is not None:
            self._findings.check_sources(part.sources, corpus)

    def record(self, part: Part, measured: Sequence[Sequence[Measured]]) -> None:
        corpus = part.corpus
        for index, system in enumerate(part.outputs):
            own = [by_system[index] for by_system in measured]
            if system not in self._sums:
                self._sums[system] = [_Sum(rows.shape[1]) for rows, _ in own]
            for member, so_far, (rows, flags) in zip(
                self._panel.members, self._sums[system], own, strict=True
            ):
                if rows.shape[1] != len(so_far.total):
                    raise InputError(
                        f"{member.metric.name} gave rows of different lengths. Give all the same."
                    )
                add_rows(so_far.total, rows)
                if self._keep:
                    so_far.parts.append(rows)
                for flag in flags:
                    finding = Finding(flag.message, system, member.request.label)
                    indices = np.flatnonzero(flag.segments).tolist()
                    subject = f"{system}, {_short_label(member)}"
                    self._findings.note(subject, finding, indices, corpus, least_share=flag.only_if_all)
        self._count += len(corpus)
        self._test_set = corpus.test_set
        if self._keep:
            self._ids += corpus.ids or ()
            self._documents += corpus.documents or ()
            self._domains += corpus.domains or ()

    def results(self, *, corpus_remarks: bool = True) -> dict[str, Results]:
        findings = self._known + self._findings.report(self._count)
        return {
            system: Results(
                [
                    self._result(system, member, so_far, findings, corpus_remarks)
                    for member, so_far in zip(self._panel.members, sums, strict=True)
                ]
            )
            for system, sums in self._sums.items()
        }

    def _result(
        self, system: str, member: Member, so_far: _Sum, findings: Sequence[Finding], corpus_remarks: bool
    ) -> Result:
        label, metric = member.request.label, member.metric
        nrefs = "var" if len(self._reference_counts) > 1 else str(max(self._reference_counts, default=0))
        rows = None
        if so_far.parts:
            rows = so_far.parts[0] if len(so_far.parts) == 1 else np.concatenate(so_far.parts)
            rows.flags.writeable = False
        statistics = Statistics(metric, member.signer.preparation, so_far.total, self._count, rows)
        with running(type(metric)):
            remarks = metric.remarks(so_far.total) if corpus_remarks else ()
        warnings = (
            *(finding.message for finding in findings if finding.concerns(system, label)),
            *(f"{system}, {_short_label(member)}: {remark}" for remark in remarks),
            *_differences(member, nrefs),
        )
        return Result(
            metric=label,
            score=statistics.score,
            signature=member.signer.signature(nrefs),
            key=Key(self._test_set, self._language, system),
            statistics=statistics,
            segment_ids=self._ids or None,
            documents=self._documents or None,
            domains=self._domains or None,
            warnings=warnings,
        )


def _differences(member: Member, nrefs: str) -> Iterator[str]:
    """From a signature that was given for the metric, or for one that it is built on."""
    texts = list(member.signer.differences(member.request.facts, nrefs))
    for component in member.components.members if member.components else ():
        texts += (f"its input {text}" for text in _differences(component, nrefs))
    return (f"{_short_label(member)}: {text}" for text in texts)


def _short_label(member: Member) -> str:
    """A whole signature is too long for a warning."""
    label = member.request.label
    return member.metric.name if len(label) > 40 else label


def score_corpus(
    corpus: Iterable[Corpus],
    requests: Sequence[Request],
    *,
    language: str | None,
    segments: bool,
    threads: int,
    corpus_remarks: bool = True,
    keep_texts: bool = False,
    client: object = None,
    progress: Callable[[int], None] | None = None,
    lenient: bool = False,
    reread: Callable[[], Iterable[Corpus]] | None = None,
) -> dict[str, Results]:
    """Score the parts of a corpus as they come, unless a metric prepares from all references.

    Where no language tells the script, the first part's is assumed. If all the references together have
    another, the corpus is scored again: from `reread`, or else from a temporary file.
    """
    kept: list[Corpus] = []
    if keep_texts:
        corpus, reread = _keeping(corpus, kept), lambda: kept
    elif isinstance(corpus, Sequence):
        reread = corpus.__iter__
    unread = iter(corpus)
    if (first := next(unread, None)) is None:
        raise InputError("there are no segments to score. Give at least one.")
    language = first.language_pair if language is None else language
    may_change = first.references is not None and follows_script(requests, language)
    unread = chain(iter([first]), unread)
    del first  # A stream holds one part at a time.

    def score(corpus: Iterable[Corpus], script: Script | None) -> tuple[Run, Script | None]:
        """Also gives the script of all the references, if it is not the one that was assumed."""
        census = ScriptCensus()

        def counted(part: Part) -> Part:
            if script is None and may_change and part.references:
                census.add(part.references.texts, part.references.survey)
            return part

        unread = map(counted, map(Part.of, corpus))
        ahead = deque(islice(unread, 1))
        assumed = census.script()

        def all_references() -> Iterator[Sequence[str]]:
            ahead.extend(unread)
            return (group for part in ahead for group in part.reference_groups())

        def parts() -> Iterator[Part]:
            while ahead:
                yield ahead.popleft()
            yield from unread

        chosen = script or (assumed if may_change else None)
        panel, known = prepare_panel(
            requests, ahead[0], all_references, language, threads, chosen, lenient=lenient
        )
        run = Run(panel, segments=segments, language=language, known=known)
        with cluster_of(client, threads) as cluster:
            here = ((part, partial(panel.measure, part)) for part in parts())
            for part, measurement in cluster.stream(panel, parts()) if cluster else here:
                run.check(part)
                run.record(part, measurement())
                if progress is not None:
                    progress(part.corpus.start + len(part.corpus))
        return run, None if census.script() == assumed else census.script()

    with closing(Spool[Corpus]()) as spool:
        if may_change and reread is None:
            unread, reread = spool.recording(unread), spool.replay
        run, script = score(unread, None)
        if script is not None and reread is not None:
            run, _ = score(reread(), script)
    results = run.results(corpus_remarks=corpus_remarks)
    if keep_texts:
        texts = whole_corpus(kept)
        return {system: Results(list(own.values()), _corpus=texts) for system, own in results.items()}
    return results


def cluster_of(client: object, threads: int) -> AbstractContextManager["Cluster | None"]:
    """Imports nothing unless there is a client."""
    if client is None:
        return nullcontext()
    from textgauge.scoring.dask.client import open_cluster

    return open_cluster(client, threads)


def _keeping(corpus: Iterable[Corpus], kept: list[Corpus]) -> Iterator[Corpus]:
    for part in corpus:
        kept.append(part)
        yield part
