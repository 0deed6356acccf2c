"""Metrics that are prepared for one test set, less those that cannot score it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from textgauge.core.corpus import Corpus
from textgauge.core.errors import MissingExtra, UnsupportedLanguage, Warn
from textgauge.core.results import Results
from textgauge.scoring.checks.findings import Findings
from textgauge.scoring.chunk import Chunk, ReferenceColumn
from textgauge.scoring.panel import Panel
from textgauge.scoring.run import Run, prepare_panel
from textgauge.scoring.spec import MetricSpec

if TYPE_CHECKING:
    from textgauge.scoring.dask.client import Cluster


class PairScorer:
    """Like a Scorer, but it skips metrics, names the test set in its keys, and issues no Python warnings."""

    def __init__(
        self,
        corpus: Corpus,
        requests: Sequence[MetricSpec],
        threads: int,
        warn: Warn,
        cluster: "Cluster | None" = None,
        *,
        lasting: bool,
    ) -> None:
        """If `lasting`, the prepared references are kept for many calls, at some kilobytes for each."""
        self._cluster = cluster
        self._corpus, self._threads, self._warn = (
            replace(corpus, outputs={}, ids=None, unit="segment"),
            threads,
            warn,
        )
        self._references = (
            None if corpus.references is None else ReferenceColumn(self._corpus, lasting=lasting)
        )
        usable = [request for request in requests if self._has_inputs(request)]
        try:
            self._panel = self._prepare(usable)
        except (UnsupportedLanguage, MissingExtra):
            self._panel = self._prepare([request for request in usable if self._supports(request)])
        self.members = self._panel.members
        if self._references is not None and self.members:
            if cluster is None:
                self._panel.warm(self._references)
            findings = Findings(self._panel.metrics)
            findings.check_references(self._references, self._corpus)
            for finding in findings.report(len(corpus)):
                warn(finding.message)

    def score(self, outputs: Mapping[str, Sequence[str]]) -> dict[str, Results]:
        return self._run(replace(self._corpus, outputs=outputs), None).results()

    def score_some(self, name: str, texts: Sequence[str], segments: NDArray[np.int64]) -> Results:
        """Score the outputs for some segments, counted from 0."""
        indices = segments.tolist()

        def picked(values: Sequence[str] | None) -> list[str] | None:
            return None if values is None else [values[index] for index in indices]

        corpus = replace(
            self._corpus,
            outputs={name: texts},
            sources=picked(self._corpus.sources),
            documents=picked(self._corpus.documents),
            ids=[str(index + 1) for index in indices],
        )
        return self._run(corpus, segments).results(corpus_remarks=False)[name]

    def _run(self, corpus: Corpus, selection: NDArray[np.int64] | None) -> Run:
        run = Run(self._panel, segments=True, language=corpus.language_pair, known=())
        part = Chunk.of(corpus, self._references, selection)
        run.check(part, check_references=False)
        run.record(
            part, self._cluster.measure(self._panel, part) if self._cluster else self._panel.measure(part)
        )
        return run

    def _prepare(self, requests: Sequence[MetricSpec]) -> Panel:
        whole = Chunk.of(self._corpus, self._references)
        panel, known = prepare_panel(
            requests, whole, whole.reference_groups, self._corpus.language_pair, self._threads
        )
        for finding in known:
            self._warn(finding.message)
        return panel

    def _has_inputs(self, request: MetricSpec) -> bool:
        if request.metric.needs_references and self._references is None:
            lacking = "reference"
        elif request.metric.needs_sources and self._corpus.sources is None:
            lacking = "source"
        else:
            return True
        self._warn(f"skipped {request.label}, which needs a {lacking}. Add that file to the package.")
        return False

    def _supports(self, request: MetricSpec) -> bool:
        try:
            self._prepare([request])
        except (UnsupportedLanguage, MissingExtra) as error:
            self._warn(f"skipped {error}")
            return False
        return True
