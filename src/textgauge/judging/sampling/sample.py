"""Less judging for the same precision: which of a system's segments to judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, emit, plural
from textgauge.core.judgments import Scale
from textgauge.core.key import Key
from textgauge.core.options import require_range, require_seed
from textgauge.formats.corpus import ReadOptions
from textgauge.formats.judgments.scale_names import NAMED, parse_scale
from textgauge.io.output import refuse_overwriting
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.judging.sampling.candidate import chosen_dimension, design_for, of_one_pair, read_candidate
from textgauge.judging.sampling.saved_plans import save_plan
from textgauge.judging.sampling.sheet import refuse_taken_keys, sheet_place, write_sheet
from textgauge.store.known import known_dimensions


class SampledSegment(NamedTuple):
    segment: str
    source: str
    output: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class Sample:
    system: str
    dimension: str
    scale: Scale
    segments: Sequence[SampledSegment] = field(repr=False)
    total: int
    known: int  # judged already, and so not drawn
    reused: int


def sample_segments(
    database: DatabaseLike,
    *,
    source_file: File,
    output_file: File,
    size: int = 100,
    system: str | None = None,
    dimension: str | None = None,
    scale: str | None = None,
    language: str | None = None,
    test_set: str | None = None,
    reuse: bool = False,
    seed: int = 0,
    file: File | None = None,
    force: bool = False,
    encoding: str | None = None,
) -> Sample:
    """What `db sample` does. The sample is saved in the database, and written to `file` for the judges."""
    require_range("the sample's size", size, 2, 1e9)
    require_seed(seed)
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    candidate = read_candidate(source_file, output_file, system, options, warnings)
    with opened(database, create=True) as store, store.transaction():
        if file is not None:
            refuse_overwriting(file, store.path, source_file, output_file)
        judgments, language = of_one_pair(store.judgments(sources=candidate.sources), language)
        dimension = chosen_dimension(judgments, dimension)
        on_scale = _scale(scale, known_dimensions(store).scales.get(dimension), dimension)
        place = sheet_place(
            judgments, candidate.ids, candidate.sources, Key(test_set, language, candidate.system)
        )
        plan = design_for(judgments, candidate, dimension, reuse=reuse).draw(size, seed)
        save_plan(store, candidate, dimension, language, plan)
        segments = [
            SampledSegment(candidate.ids[at], candidate.sources[at], candidate.outputs[at], probability)
            for at, probability in zip(plan.chosen, plan.probabilities, strict=True)
        ]
        sample = Sample(
            system=candidate.system,
            dimension=dimension,
            scale=on_scale,
            segments=segments,
            total=plan.total,
            known=plan.known,
            reused=plan.reused,
        )
        rows = [own[:3] for own in segments]
        refuse_taken_keys(store, place, rows)
        if file is not None:
            write_sheet(file, place, dimension, on_scale, rows)
    if len(segments) < size:
        warnings.append(f"only {plural(len(segments), 'segment')} of {plan.total:,} are left to judge.")
    if not any(judgment.dimension == dimension for judgment in judgments.values):
        warnings.append(
            f"the database has no {dimension} judgment with these source texts, so the sample is simply "
            "spread evenly. Judgments that were imported without their texts cannot help."
        )
    emit(warnings)
    return sample


def _scale(spelt: str | None, known: Scale | None, dimension: str) -> Scale:
    if spelt is None:
        return known or NAMED.get(dimension, Scale(dimension))
    if (scale := parse_scale(spelt)) is None:
        raise InputError(f"'{spelt}' is no scale. Use {', '.join(NAMED)}, or LOW..HIGH as in 1..5.")
    if known and (known.low, known.high) != (scale.low, scale.high):
        raise InputError(
            f"the database has {dimension} on another scale. Leave out --scale, or name another dimension."
        )
    return known or scale
