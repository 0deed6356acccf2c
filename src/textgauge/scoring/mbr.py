"""Minimum Bayes risk selection (Kumar and Byrne, 2004), with samples as the distribution."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textgauge.formats.arguments import Argument, refuse_rereading
from textgauge.formats.options import ReadOptions
from textgauge.model.arguments import File
from textgauge.model.corpus import PART_SIZE, Corpus
from textgauge.model.errors import InputError, emit, listing
from textgauge.model.metric import Array, ratio
from textgauge.scoring.pairwise import Matrix, PairScorer, one_request
from textgauge.scoring.part import thread_count
from textgauge.scoring.pools import Input, Segment, segments_of
from textgauge.scoring.requests import MetricLike

# Means of the same numbers in another order differ by about this share, and are still a tie.
_ROUNDING = 1e-12

Texts = File | Iterable[str] | Iterable[Iterable[str]]


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The candidate that was chosen for one segment."""

    index: int  # among the segment's candidates, from 0
    text: str
    score: float | None  # its mean against the pseudo-references
    signature: str


def mbr(
    candidates: Texts,
    *,
    per_segment: int | None = None,
    against: Texts | None = None,
    against_per_segment: int | None = None,
    sources: File | Iterable[str] | None = None,
    metric: MetricLike = "chrf",
    language: str | None = None,
    threads: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    output_field: str | None = None,
    source_field: str | None = None,
    ignore_ids: bool = False,
) -> list[Choice]:
    """For each segment, the candidate with the best mean score against all of them, or against `against`.

    `candidates` has a list of texts for each segment. With `per_segment` it is flat instead: a path, or
    any iterable of strings. The first candidate wins a tie. `progress` is called with the segments done,
    and their total if it is known.
    """
    request, threads = one_request(metric, "mbr"), thread_count(threads)
    if against is None and against_per_segment is not None:
        raise InputError("--against-per-segment has no effect without --against (against=). Leave it out.")
    if sources is None and source_field is not None:
        raise InputError("--source-field has no effect without -s (sources=). Name the file of sources.")
    options = ReadOptions(encoding=encoding, format=input_format)
    for_texts = replace(options, output_fields=(output_field,) if output_field else (), ignore_ids=ignore_ids)
    size = per_segment if against_per_segment is None else against_per_segment
    inputs = (
        Input("candidates", candidates, per_segment, "-n (per_segment=)", for_texts),
        None
        if against is None
        else Input("against", against, size, "--against-per-segment (against_per_segment=)", for_texts),
        None
        if sources is None
        else Input("sources", sources, 1, "", replace(options, source_field=source_field), is_source=True),
    )
    given = [each for each in inputs if each is not None]
    refuse_rereading([Argument(each.path) for each in given if each.path is not None])
    total = None
    if all(each.can_be_read_twice() for each in given):
        # A fault in the last line should not wait for hours of scoring.
        total = sum(1 for _ in segments_of(*inputs, lambda _: None))

    noticed: list[str] = []
    unread = segments_of(*inputs, noticed.append)
    ahead = _first_segments(unread)

    def all_references() -> Iterator[Sequence[str]]:
        ahead.extend(unread)
        return (segment.against.texts for segment in ahead)

    sample = Corpus(
        outputs={},
        references=[segment.against.texts for segment in ahead],
        sources=None if sources is None else [segment.source or "" for segment in ahead],
    )
    scorer = PairScorer(request, sample, all_references, language=language, threads=threads)
    name, higher_is_better = scorer.metric.name, scorer.metric.higher_is_better
    if higher_is_better is None:
        raise InputError(
            f"{name} does not say whether higher or lower is better, so no candidate is best. Choose another "
            "metric, or declare higher_is_better in your own."
        )
    if against is not None and not scorer.reads_references:
        raise InputError(f"--against (against=) has no effect, as {name} reads no references. Leave it out.")

    choices: list[Choice] = []
    incomplete = []
    while segment := ahead.popleft() if ahead else next(unread, None):
        matrix = scorer.score(*segment)
        means, complete = _means(matrix)
        if not complete:
            incomplete.append(len(choices) + 1)
        best = _best(means if higher_is_better else -means)
        choices.append(
            Choice(
                index=int(matrix.candidates.first[best]),
                text=matrix.candidates.texts[best],
                score=None if math.isnan(means[best]) else float(means[best]),
                signature=scorer.signature,
            )
        )
        if progress is not None:
            progress(len(choices), total)
    if incomplete:
        noticed.append(
            f"{name} gave some pairs no score (segment{'s' * (len(incomplete) > 1)} {listing(incomplete)}). "
            "A mean is over the pairs that have one, and a candidate with none comes last."
        )
    emit(dict.fromkeys([*noticed, *scorer.warnings()]))
    return choices


def _first_segments(segments: Iterator[Segment]) -> deque[Segment]:
    """Enough to tell the script from."""
    first: deque[Segment] = deque()
    size = 0
    while size < PART_SIZE and (segment := next(segments, None)):
        first.append(segment)
        size += max(len(segment.candidates.texts), len(segment.against.texts))
    if not first:
        raise InputError("there are no candidates to choose from. Give at least one.")
    return first


def _means(matrix: Matrix) -> tuple[Array, bool]:
    """Each text counts as often as it was given. Also tells whether every pair has a score."""
    weights = np.bincount(matrix.against.inverse).astype(np.float64)
    means = np.einsum("ij,j->i", matrix.scores, weights) / weights.sum()
    if not np.isnan(means).any():
        return means, True
    scored = ~np.isnan(matrix.scores)
    return ratio(np.nansum(matrix.scores * weights, axis=1), (scored * weights).sum(axis=1), math.nan), False


def _best(merits: Array) -> int:
    if np.isnan(merits).all():
        return 0
    return int(np.isclose(merits, np.nanmax(merits), rtol=_ROUNDING, atol=0).argmax())
