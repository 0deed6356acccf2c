"""Runs the metrics that are written in Python, and checks what they return."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Batch, Metric, reads_references, running
from textgauge.metrics.counting import WordMetric
from textgauge.scoring.part import Column, Part
from textgauge.tokenizers.tokenizer import fold


def _folded(metric: Metric, texts: Iterable[str], *, is_clean: bool) -> list[str]:
    normalize = "none" if is_clean else metric.normalize
    if isinstance(metric, WordMetric) or _parses(metric) or (normalize == "none" and not metric.lowercase):
        return list(texts)
    if normalize == "none" and metric.case_rules is None:
        return list(map(str.lower, texts))
    return [
        fold(text, lowercase=metric.lowercase, normalize=normalize, case_rules=metric.case_rules)
        for text in texts
    ]


def _parses(metric: Metric) -> bool:
    """Whether the metric reads XML, and so folds its tokens and not the text."""
    is_on_xml = isinstance(metric, WordMetric) and metric.tokenize == "xml"
    return is_on_xml or getattr(metric, "_folds_tokens", False)


def folded_groups(metric: Metric, groups: Callable[[], Iterable[Sequence[str]]]) -> Iterable[Sequence[str]]:
    return (_folded(metric, group, is_clean=False) for group in groups())


def python_rows(metric: Metric, part: Part, components: Mapping[str, Array]) -> list[Array]:
    """Each system's rows. An output that several systems share, or a repeated segment, is scored once."""
    corpus = part.corpus
    size = len(corpus)
    is_clean = metric.normalize == "clean" and not _parses(metric)
    folded = partial(_folded, metric, is_clean=is_clean)

    def strings(column: Column, *, clean: bool) -> list[str]:
        return (column.clean.texts if clean else column.texts).strings()

    # Segments are told apart as they were given, since a component may read them so.
    nothing = [None] * size
    contexts = list(
        zip(part.reference_groups(), corpus.sources or nothing, corpus.documents or nothing, strict=True)
    )
    outputs = [text for texts in corpus.outputs.values() for text in texts]
    first_seen: dict[object, int] = {}
    twins = [first_seen.setdefault((text, contexts[at % size]), at) for at, text in enumerate(outputs)]
    distinct, inverse = np.unique(twins, return_inverse=True)
    segments = (distinct % size).tolist()

    outputs = [text for column in part.outputs.values() for text in strings(column, clean=is_clean)]
    groups = part.reference_groups(clean=is_clean)
    sources = None if part.sources is None else strings(part.sources, clean=is_clean)
    batch = Batch(
        outputs=folded(outputs[at] for at in distinct.tolist()),
        references=[folded(groups[at]) if reads_references(metric) else [] for at in segments],
        sources=None if sources is None else folded(sources[at] for at in segments),
        documents=None if corpus.documents is None else [corpus.documents[at] for at in segments],
        components={label: scores[distinct] for label, scores in components.items()},
        place=lambda row: f"{list(corpus.outputs)[distinct[row] // size]}, {corpus.place(segments[row])}",
    )
    with running(type(metric)):
        rows = np.asarray(metric.statistics(batch), dtype=np.float64)
    if rows.ndim != 2 or len(rows) != len(segments) or not rows.size:
        raise InputError(
            f"{metric.name} gave statistics of shape {rows.shape} for {len(segments):,} outputs. "
            "Return a row for each output, such as (value, 1)."
        )
    if not (finite := np.isfinite(rows).all(axis=1)).all():
        raise InputError(
            f"{metric.name} gave NaN or infinity at {corpus.place(segments[int(finite.argmin())])}. "
            "For a segment without a score, return None or a row of zeros."
        )
    return np.split(rows[inverse], len(corpus.outputs))
