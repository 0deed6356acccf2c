"""A system's mean human score, from the judgments of its sample."""

from dataclasses import dataclass
from math import fsum, isfinite

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, emit, listing, plural
from textgauge.core.judgments import Scale
from textgauge.formats.corpus import ReadOptions
from textgauge.judging.sampling.outputs import (
    chosen_dimension,
    judged_values,
    of_one_pair,
    read_system_outputs,
)
from textgauge.judging.sampling.plan import SamplePlan
from textgauge.judging.sampling.saved_plans import load_plan
from textgauge.store.database import DatabaseLike, opened

_ENOUGH = 50  # Below this, the interval leans too hard on the normal distribution.


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A system's mean human score on the dimension's own scale, with a 95% interval."""

    system: str
    dimension: str
    score: float
    low: float
    high: float
    total: int
    sampled: int
    known: int
    reused: int


def estimate_score(
    database: DatabaseLike,
    *,
    source_file: File,
    output_file: File,
    system: str | None = None,
    dimension: str | None = None,
    language: str | None = None,
    force: bool = False,
    encoding: str | None = None,
) -> Estimate:
    """What `db estimate` does, from the latest sample of these texts."""
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    candidate = read_system_outputs(source_file, output_file, system, options, warnings)
    with opened(database) as store, store.snapshot():
        judgments = store.judgments(sources=candidate.sources)
        saved = load_plan(store, candidate)
        path = store.path
    if saved is not None and dimension in (None, saved.dimension):
        candidate, dimension = candidate._replace(system=system or saved.system), saved.dimension
    else:
        saved = None
    judgments, _ = of_one_pair(judgments, language or (saved.language if saved else None))
    dimension = chosen_dimension(judgments, dimension)
    own, _ = judged_values(judgments, candidate, dimension)
    if None not in own:  # All is judged, whatever was drawn.
        plan = SamplePlan(total=len(own), known=len(own), settled_sum=fsum(value or 0.0 for value in own))
    elif saved is None:
        raise InputError(
            f"{plural(own.count(None), 'segment')} of {candidate.system} have no {dimension} judgment, and "
            "no sample was drawn for these texts. Segments that were picked in any other way may be biased: "
            "run db sample.",
            file=path,
        )
    else:
        plan = saved.plan
    if missing := [candidate.ids[at] for at in plan.chosen if own[at] is None]:
        raise InputError(
            f"{len(missing):,} of the {len(plan.chosen):,} sampled segments of {candidate.system} have no "
            f"{dimension} judgment ({listing(missing)}). Leaving them out could bias the score: judge them, "
            "and import them.",
            file=path,
        )
    scale = judgments.scales.get(dimension, Scale(dimension))
    score, low, high = plan.estimate([own[at] or 0.0 for at in plan.chosen], scale)
    if not isfinite(high - low):
        warnings.append(
            "the sample does not vary, and the scale has no end, so the interval has none either."
        )
    if len(plan.chosen) < _ENOUGH and min(plan.probabilities, default=1) < 1:
        warnings.append(f"with fewer than {_ENOUGH} sampled segments, the interval may be too narrow.")
    emit(warnings)
    score, low, high = (min(max(value, scale.low), scale.high) for value in (score, low, high))
    return Estimate(
        system=candidate.system,
        dimension=dimension,
        score=score,
        low=low,
        high=high,
        total=plan.total,
        sampled=len(plan.chosen),
        known=plan.known,
        reused=plan.reused,
    )
