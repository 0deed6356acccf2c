"""Minimum Bayes risk selection (Kumar and Byrne, 2004), with samples as the distribution."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from textgauge.core.arguments import File
from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, emit, listing
from textgauge.core.metric import Array, Normalization, ratio
from textgauge.formats.corpus.options import ReadOptions
from textgauge.formats.corpus.system_names import Argument, refuse_rereading
from textgauge.scoring.decoding.candidates import Input, Segment, segments_of
from textgauge.scoring.decoding.pairwise import Matrix, PairScorer, one_request
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import MetricLike, Request
from textgauge.scoring.run import follows_script
from textgauge.scoring.spool import Spool
from textgauge.tokenizers.choice import Script, ScriptCensus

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
    normalize: Normalization | None = None,
    threads: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    output_field: str | None = None,
    source_field: str | None = None,
    ignore_ids: bool = False,
    force: bool = False,
) -> list[Choice]:
    """For each segment, the candidate with the best mean score against all of them, or against `against`.

    `candidates` has a list of texts for each segment. With `per_segment` it is flat instead: a path, or
    any iterable of strings. The first candidate wins a tie. `progress` is called with the segments done,
    and their total if it is known.
    """
    request, threads = one_request(metric, "mbr", normalize), thread_count(threads)
    if against is None and against_per_segment is not None:
        raise InputError("--against-per-segment has no effect without --against (against=). Leave it out.")
    if sources is None and source_field is not None:
        raise InputError("--source-field has no effect without -s (sources=). Name the file of sources.")
    options = ReadOptions(encoding=encoding, format=input_format, force=force)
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
    total, script = None, None
    noticed: list[str] = []
    unread = segments_of(*inputs, noticed.append)
    with closing(Spool[Segment]()) as spool:
        if all(each.can_be_read_twice() for each in given):
            # A fault in the last line should not wait for hours of scoring.
            total, script = _count(segments_of(*inputs, lambda _: None))
        elif follows_script([request], language):
            total, script = _count(spool.recording(unread))
            unread = spool.replay()
        choices, warnings = _choose(request, unread, total, script, language, threads, progress)
    emit(dict.fromkeys([*noticed, *warnings]))
    return choices


def _count(segments: Iterable[Segment]) -> tuple[int, Script]:
    """Return the number of segments, and the script of their pseudo-references."""
    census, total = ScriptCensus(), 0
    for segment in segments:
        column = segment.against.checked()
        census.add(column.texts, column.survey)
        total += 1
    return total, census.script()


def _choose(
    request: Request,
    unread: Iterator[Segment],
    total: int | None,
    script: Script | None,
    language: str | None,
    threads: int,
    progress: Callable[[int, int | None], None] | None,
) -> tuple[list[Choice], list[str]]:
    """Return the choices and the warnings."""
    if (first := next(unread, None)) is None:
        raise InputError("there are no candidates to choose from. Give at least one.")
    ahead = deque([first])

    def all_references() -> Iterator[Sequence[str]]:
        ahead.extend(unread)
        return (segment.against.texts for segment in ahead)

    sample = Corpus(
        outputs={},
        references=first.against.texts,
        sources=None if first.source is None else [first.source],
    )
    scorer = PairScorer(request, sample, all_references, language=language, threads=threads, script=script)
    name, higher_is_better = scorer.metric.name, scorer.metric.higher_is_better
    if higher_is_better is None:
        raise InputError(
            f"{name} does not say whether higher or lower is better, so no candidate is best. Choose another "
            "metric, or declare higher_is_better in your own."
        )
    if first.against is not first.candidates and not scorer.reads_references:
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
    warnings = []
    if incomplete:
        warnings.append(
            f"{name} gave some pairs no score (segment{'s' * (len(incomplete) > 1)} {listing(incomplete)}). "
            "A mean is over the pairs that have one, and a candidate with none comes last."
        )
    return choices, [*warnings, *scorer.warnings()]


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
