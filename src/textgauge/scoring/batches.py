"""Runs the metrics that are written in Python, and checks what they return."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from textgauge.metrics.counting import WordMetric
from textgauge.model.errors import InputError
from textgauge.model.metric import Array, Batch, Metric, reads_references, running
from textgauge.scoring.part import Part
from textgauge.tokenizers.tokenizer import fold


def _folded(metric: Metric, texts: Iterable[str]) -> list[str]:
    if isinstance(metric, WordMetric) or getattr(metric, "_folds_tokens", False):
        return list(texts)
    return [fold(text, lowercase=metric.lowercase, normalize=metric.normalize) for text in texts]


def folded_groups(metric: Metric, groups: Callable[[], Iterable[Sequence[str]]]) -> Iterable[Sequence[str]]:
    return (_folded(metric, group) for group in groups())


def python_rows(metric: Metric, part: Part, components: Mapping[str, Array]) -> list[Array]:
    """Each system's rows. An output that several systems share, or a repeated segment, is scored once."""
    corpus = part.corpus
    size = len(corpus)
    groups = part.reference_groups()
    nothing = [None] * size
    contexts = list(zip(groups, corpus.sources or nothing, corpus.documents or nothing, strict=True))
    outputs = [text for texts in corpus.outputs.values() for text in texts]
    first_seen: dict[object, int] = {}
    twins = [first_seen.setdefault((text, contexts[at % size]), at) for at, text in enumerate(outputs)]
    distinct, inverse = np.unique(twins, return_inverse=True)
    segments = (distinct % size).tolist()

    batch = Batch(
        outputs=_folded(metric, (outputs[at] for at in distinct.tolist())),
        references=[_folded(metric, groups[at]) if reads_references(metric) else [] for at in segments],
        sources=None if corpus.sources is None else _folded(metric, (corpus.sources[at] for at in segments)),
        documents=None if corpus.documents is None else [corpus.documents[at] for at in segments],
        components={label: scores[distinct] for label, scores in components.items()},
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
