"""Scores every candidate against every text of a second list, with any metric."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, emit, plural
from textgauge.core.metric import Array, Normalization, reads_references
from textgauge.core.statistics import checked_scores
from textgauge.io.progress import report_step
from textgauge.scoring.checks.findings import Findings
from textgauge.scoring.decoding.pairwise_ngrams import Block, counts_ngrams, ngram_blocks
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.part import Column, Part, ReferenceColumn, thread_count
from textgauge.scoring.requests import MetricLike, Request, request_metrics
from textgauge.scoring.run import prepare_panel
from textgauge.tokenizers.choice import Script

MOST_PAIRS = 100_000_000  # 800 MB of scores
# A metric gets this many texts squared as one batch. A neural one encodes each text once in a batch.
_TILE = 512


class Pool(NamedTuple):
    """Texts, and what messages call them."""

    texts: Sequence[str]
    name: str
    unit: str
    start: int = 0  # how many came before

    def corpus(self) -> Corpus:
        return Corpus(outputs={self.name: self.texts}, start=self.start, unit=self.unit)

    def checked(self) -> Column:
        return Column(self.name, self.texts, self.corpus())


class Distinct(NamedTuple):
    texts: list[str]  # in the order of their first occurrence
    inverse: NDArray[np.intp]  # where each of the given texts is among them
    first: NDArray[np.intp]  # where each of them first is among the given texts

    @staticmethod
    def of(texts: Sequence[str]) -> "Distinct":
        numbers: dict[str, int] = {}
        inverse = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.intp)
        return Distinct(list(numbers), inverse, np.unique(inverse, return_index=True)[1])


class Matrix(NamedTuple):
    candidates: Distinct
    against: Distinct
    scores: Array  # of the distinct texts; NaN where there is none


class PairScorer:
    """One prepared metric, and the warnings of all that it has scored."""

    def __init__(
        self,
        request: Request,
        sample: Corpus,
        references: Callable[[], Iterable[Sequence[str]]],
        *,
        language: str | None,
        threads: int,
        script: Script | None = None,
    ) -> None:
        """`sample` shows whether there are sources, and by default the script. Weights come from
        `references`.
        """
        self._panel, known = prepare_panel([request], Part.of(sample), references, language, threads, script)
        (self._member,) = self._panel.members
        self.metric, self.signature = self._member.metric, self._member.signer.signature("1")
        self.reads_references = any(map(reads_references, self._panel.metrics))
        self._known = [finding.message for finding in known]
        self._known += (
            f"{self.metric.name}: {text}" for text in self._member.signer.differences(request.facts, "1")
        )
        self._threads = threads
        self._in_candidates, self._in_against = Findings(self._panel.metrics), Findings(self._panel.metrics)
        self._candidates = self._against = self._pairs = 0
        self._flagged: Counter[tuple[str, bool]] = Counter()

    def score(self, candidates: Pool, against: Pool, source: str | None) -> Matrix:
        self._check(candidates, against)
        rows = Distinct.of(candidates.texts)
        columns = rows if against is candidates else Distinct.of(against.texts)
        references = columns.texts if self.reads_references else columns.texts[:1]
        if counts_ngrams(self._member):
            blocks = ngram_blocks(self._member, rows.texts, references, self._threads)
        else:
            blocks = self._panel_blocks(candidates, rows, references, source)
        scores = np.empty((len(rows.texts), len(references)))
        done = 0
        for block in blocks:
            scores[block.rows, block.columns] = block.scores
            for flag in block.flags:
                self._flagged[flag.message, flag.only_if_all] += int(flag.segments.sum())
            report_step("pairs", done := done + block.scores.size, scores.size)
        self._pairs += scores.size
        if not self.reads_references:
            scores = scores.repeat(len(columns.texts), axis=1)
        return Matrix(rows, columns, scores)

    def warnings(self) -> list[str]:
        found = self._in_candidates.report(self._candidates, "candidate")
        found += self._in_against.report(self._against, "text")
        flagged = (
            f"{self.metric.name} in {count:,} of {plural(self._pairs, 'distinct pair')}: {message}"
            for (message, only_if_all), count in self._flagged.items()
            if count >= (self._pairs if only_if_all else 1)
        )
        return [*self._known, *(finding.message for finding in found), *flagged]

    def _check(self, candidates: Pool, against: Pool) -> None:
        column = candidates.checked()
        self._in_candidates.check_outputs(column, candidates.corpus())
        self._candidates += len(candidates.texts)
        self._against += len(against.texts)
        if self.reads_references and against is candidates:
            # Of the checks on references, only this adds to those on the same texts as outputs.
            self._in_against.check_script(column, against.corpus())
        elif self.reads_references:
            self._in_against.check_references(against.checked(), against.corpus())

    def _panel_blocks(
        self, pool: Pool, candidates: Distinct, references: Sequence[str], source: str | None
    ) -> Iterator[Block]:
        numbers = [str(pool.start + at + 1) for at in candidates.first.tolist()]
        for left in range(0, len(references), _TILE):
            columns = slice(left, left + _TILE)
            prepared = ReferenceColumn(Corpus(outputs={}, references=references[columns]), lasting=True)
            width = len(references[columns])
            step = _TILE**2 // width
            for top in range(0, len(numbers), step):
                rows = slice(top, top + step)
                height = len(numbers[rows])
                corpus = Corpus(
                    outputs={pool.name: _repeated(candidates.texts[rows], width)},
                    sources=None if source is None else [source] * (height * width),
                    ids=_repeated(numbers[rows], width),
                    unit=pool.unit,
                )
                part = Part.of(corpus, prepared, np.tile(np.arange(width, dtype=np.int64), height))
                ((measured,),) = self._panel.measure(part)
                scores = checked_scores(self.metric, measured.rows, by_segment=True)
                yield Block(rows, columns, scores.reshape(height, width), measured.flags)


def _repeated(texts: Sequence[str], times: int) -> list[str]:
    repeated: list[str] = np.array(texts, dtype=object).repeat(times).tolist()
    return repeated


def one_request(metric: MetricLike, function: str, normalize: Normalization | None = None) -> Request:
    if metric is None or len(requests := request_metrics(metric, normalize=normalize)) != 1:
        raise InputError(f"{function} takes one metric. Name one, such as chrf.")
    return requests[0]


def pool_of(name: str, texts: Iterable[str], unit: str) -> Pool:
    pool = Pool([text for part in corpus_parts({name: texts}) for text in part.outputs[name]], name, unit)
    pool.checked()
    return pool


def pairwise(
    candidates: Iterable[str],
    *,
    against: Iterable[str] | None = None,
    metric: MetricLike = "chrf",
    source: str | None = None,
    language: str | None = None,
    normalize: Normalization | None = None,
    threads: int | None = None,
) -> Array:
    """Cell [i, j] is the segment score of candidates[i] with against[j] as its reference, or NaN.

    `against` is by default the candidates. A metric with corpus-wide weights, such as NIST or CIDEr,
    takes them from `against`, where each text counts as a segment.
    """
    request, threads = one_request(metric, "pairwise", normalize), thread_count(threads)
    rows = pool_of("candidates", candidates, "candidate")
    columns = rows if against is None or against is candidates else pool_of("against", against, "text")
    shape = (len(rows.texts), len(columns.texts))
    if shape[0] * shape[1] > MOST_PAIRS:
        raise InputError(
            f"{shape[0]:,} by {shape[1]:,} texts are more than the limit of {MOST_PAIRS:,} pairs. "
            "Score the candidates in parts, or against a sample."
        )
    if not all(shape):
        return np.empty(shape)
    if not isinstance(source, str | None):
        raise InputError("source must be one string: the text that all the candidates were made from.")
    if source is None and request.metric.needs_sources:
        raise InputError(f"{request.metric.name} needs the source text. Give it with source=.")
    sample = Corpus(outputs={}, references=columns.texts, sources=None if source is None else [source])
    scorer = PairScorer(
        request, sample, lambda: ([text] for text in columns.texts), language=language, threads=threads
    )
    matrix = scorer.score(rows, columns, source)
    emit(scorer.warnings())
    if matrix.scores.shape == shape:
        return matrix.scores
    return matrix.scores[np.ix_(matrix.candidates.inverse, matrix.against.inverse)]
