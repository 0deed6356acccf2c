"""The results of the three commands, as rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from textgauge.markup.documents import Document
from textgauge.markup.metric import DocumentMetric, Reading
from textgauge.markup.outputs import Output


@dataclass(frozen=True, kw_only=True)
class Row:
    metric: str
    score: float | None
    unit: str
    higher_is_better: bool | None
    signature: str


@dataclass(frozen=True, kw_only=True)
class DocumentScore(Row):
    system: str  # an engine, or a file
    schema: str | None
    input: str | None
    output: str
    reference: str | None  # the best
    status: str
    error: str | None


@dataclass(frozen=True, kw_only=True)
class Average(Row):
    system: str
    schema: str | None  # None for the mean of the schemas' means
    inputs: int
    scored: int
    malformed: int  # or empty
    failed: int
    no_reference: int
    metric_errors: int


@dataclass(frozen=True, kw_only=True)
class MarkupResults:
    documents: Sequence[DocumentScore]
    averages: Sequence[Average] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scored:
    output: Output
    readings: Mapping[str, Reading]  # by label, without the metrics that lack a reference


def run_score(scored: Scored, metric: DocumentMetric, signature: str) -> DocumentScore:
    output, reading = scored.output, scored.readings.get(metric.label, Reading(score=None))
    return replace(
        document_score(output.engine, output.document, reading, metric, signature),
        schema=output.case.schema,
        input=output.case.short_path,
        status=output.status,
        error=reading.error or output.problem,
    )


def document_score(
    system: str, output: Document, reading: Reading, metric: DocumentMetric, signature: str
) -> DocumentScore:
    return DocumentScore(
        system=system,
        schema=None,
        input=None,
        output=output.name,
        reference=reading.reference.name if reading.reference else None,
        status=output.status,
        error=reading.error or output.xml.error,
        metric=metric.label,
        score=reading.score,
        unit=metric.unit,
        higher_is_better=metric.higher_is_better,
        signature=signature,
    )


def averages(outputs: Sequence[Scored], metric: DocumentMetric, signature: str) -> Iterator[Average]:
    """One engine's mean for each schema, and then the mean of those."""
    schemas: dict[str, list[Scored]] = {}
    for scored in outputs:
        schemas.setdefault(scored.output.case.schema, []).append(scored)
    means = [_average(own, schema, metric, signature) for schema, own in schemas.items()]
    yield from means
    overall = _average(outputs, None, metric, signature)
    if overall.score is not None:
        overall = replace(overall, score=fmean(mean.score for mean in means if mean.score is not None))
    yield overall


def _average(
    outputs: Sequence[Scored], schema: str | None, metric: DocumentMetric, signature: str
) -> Average:
    readings = [scored.readings[metric.label] for scored in outputs if metric.label in scored.readings]
    scores = [reading.score for reading in readings if reading.score is not None]
    errors = sum(reading.error is not None for reading in readings)
    statuses = [scored.output.status for scored in outputs]
    return Average(
        system=outputs[0].output.engine,
        schema=schema,
        metric=metric.label,
        # Metrics fail on the worst outputs, so a mean of the rest would reward failure.
        score=fmean(scores) if scores and not errors else None,
        unit=metric.unit,
        higher_is_better=metric.higher_is_better,
        signature=signature,
        inputs=len(outputs),
        scored=len(scores),
        malformed=statuses.count("malformed") + statuses.count("empty"),
        failed=statuses.count("failed"),
        no_reference=sum(not scored.output.case.references for scored in outputs),
        metric_errors=errors,
    )
