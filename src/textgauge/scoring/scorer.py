"""References and metrics that are prepared once and used often."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from textgauge.core.corpus import Corpus, References, whole_corpus
from textgauge.core.errors import InputError, emit, plural
from textgauge.core.metric import Normalization
from textgauge.core.scores import Results
from textgauge.scoring.api import OUTPUTS, Metrics, Notices, all_warnings, named_outputs
from textgauge.scoring.checks.content import checked, content_warnings
from textgauge.scoring.checks.findings import Finding, Findings
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.part import Part, ReferenceColumn, thread_count
from textgauge.scoring.requests import Request, request_metrics
from textgauge.scoring.run import Run, prepare_panel

_Entry = TypeVar("_Entry")


class Scorer:
    """Scores any number of outputs against the same references.

    It warns of residue, ids and shifted lines, where `score` stops. It can be pickled, shared between
    threads, and used in a forked process.
    """

    def __init__(
        self,
        *,
        references: Iterable[References] | None = None,
        reference_streams: Iterable[Iterable[str | None]] | None = None,
        sources: Iterable[str] | None = None,
        documents: Iterable[str] | None = None,
        metrics: Metrics = None,
        language: str | None = None,
        lowercase: bool | None = None,
        normalize: Normalization | None = None,
        tokenize: str | None = None,
        threads: int | None = None,
    ) -> None:
        requests = request_metrics(metrics, lowercase=lowercase, normalize=normalize, tokenize=tokenize)
        parts = list(
            corpus_parts(
                {},
                references=references,
                reference_streams=reference_streams,
                sources=sources,
                documents=documents,
            )
        )
        if not parts:
            raise InputError("there are no segments to score against. Give references= or sources=.")
        self._prepare(whole_corpus(parts), requests, language, threads)
        emit(finding.message for finding in self._known)

    def _prepare(
        self, corpus: Corpus, requests: Sequence[Request], language: str | None, threads: int | None
    ) -> None:
        self._references = None if corpus.references is None else ReferenceColumn(corpus, lasting=True)
        whole = Part.of(corpus, self._references)
        self._panel, self._known = prepare_panel(
            requests, whole, whole.reference_groups, language, thread_count(threads), lenient=True
        )
        if self._references is not None:
            self._panel.warm(self._references)
            findings = Findings(self._panel.metrics)
            findings.check_references(self._references, corpus)
            self._known += findings.report(len(corpus))
            # The checked copy, which the caller cannot change.
            corpus = replace(corpus, references=self._references.groups)
        self._known += map(Finding, content_warnings(corpus, language=language, requests=requests))
        self._corpus, self._language, self._requests = corpus, language, requests
        self._arguments = (corpus, requests, language, threads)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._arguments

    def __setstate__(self, arguments: tuple[Any, ...]) -> None:
        self._prepare(*arguments)

    def score(
        self, outputs: Iterable[str], *, indices: Iterable[int] | None = None, segments: bool = True
    ) -> Results:
        """Score an output for each segment or, with `indices`, for those segments, counted from 0."""
        results = self._score({OUTPUTS: outputs}, indices, segments)
        emit(self._new_warnings(results))
        return results[OUTPUTS]

    __call__ = score

    def score_systems(
        self,
        systems: Mapping[str, Iterable[str]],
        *,
        indices: Iterable[int] | None = None,
        segments: bool = True,
    ) -> dict[str, Results]:
        results = self._score(named_outputs(systems), indices, segments)
        emit(self._new_warnings(results))
        return results

    def _new_warnings(self, results: Mapping[str, Results]) -> list[str]:
        known = {finding.message for finding in self._known}
        return [warning for warning in all_warnings(results) if warning not in known]

    def _score(
        self, systems: Mapping[str, Iterable[str]], indices: Iterable[int] | None, segments: bool
    ) -> dict[str, Results]:
        selection = self._selection(indices)
        run = Run(self._panel, segments=segments, language=self._language, known=self._known)
        notices = Notices()
        parts = self._parts(systems, selection, has_indices=indices is not None)
        for corpus in checked(
            parts,
            warn=notices.warn,
            warn_of_system=notices.warn_of_system,
            requests=self._requests,
            force=True,
            outputs_only=True,
            quick=True,
        ):
            segments_of_part = selection[corpus.start : corpus.start + len(corpus)]
            run.add(Part.of(corpus, self._references, segments_of_part), check_references=False)
        return notices.added_to(run.results())

    def _parts(
        self, systems: Mapping[str, Iterable[str]], selection: NDArray[np.int64], *, has_indices: bool
    ) -> Iterator[Corpus]:
        """Yield the outputs with the texts and labels of their segments."""
        count = 0
        for part in corpus_parts(systems):
            count += len(part)
            if count > len(selection):
                continue  # Only to count them all for the message.
            rows = selection[part.start : count].tolist() if has_indices else slice(part.start, count)
            yield replace(
                part,
                references=_picked(rows, self._corpus.references),
                sources=_picked(rows, self._corpus.sources),
                documents=_picked(rows, self._corpus.documents),
                ids=None if isinstance(rows, slice) else [str(index + 1) for index in rows],
            )
        if count != len(selection):
            raise InputError(
                f"there are {plural(count, 'output')} for {plural(len(selection), 'segment')}. "
                "Give one for each, or say with indices= which segments they belong to."
            )

    def _selection(self, indices: Iterable[int] | None) -> NDArray[np.int64]:
        size = len(self._corpus)
        if indices is None:
            return np.arange(size, dtype=np.int64)
        selection = np.asarray(
            indices if hasattr(indices, "__array__") or not isinstance(indices, Iterable) else list(indices)
        )
        if selection.ndim != 1 or selection.dtype.kind not in "iu" or not selection.size:
            raise InputError("indices must be a list of at least one whole number, one for each output.")
        if selection.min() < 0 or selection.max() >= size:
            raise InputError(
                f"indices must be from 0 to {size - 1:,}: this Scorer has {plural(size, 'segment')}."
            )
        return np.ascontiguousarray(selection, dtype=np.int64)


def _picked(rows: slice | list[int], values: Sequence[_Entry] | None) -> Sequence[_Entry] | None:
    if values is None:
        return None
    return values[rows] if isinstance(rows, slice) else [values[index] for index in rows]
