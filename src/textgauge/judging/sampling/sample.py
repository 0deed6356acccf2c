"""Less judging for the same precision: which of a system's segments to judge."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.core.arguments import File
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, emit, plural
from textgauge.core.judgments import Judgments, Scale
from textgauge.core.key import Key
from textgauge.core.options import require_range, require_seed
from textgauge.formats.corpus import ReadOptions
from textgauge.formats.judgments.scale_names import NAMED, parse_scale, spell_scale
from textgauge.io.output import atomic_write, check_not_input
from textgauge.io.spreadsheet import spreadsheet_text
from textgauge.judging.sampling.outputs import chosen_dimension, design_for, of_one_pair, read_system_outputs
from textgauge.judging.sampling.saved_plans import save_plan
from textgauge.store.database import Database, DatabaseLike, opened
from textgauge.store.queries import stored_dimensions, stored_texts

Rows = Sequence[tuple[str, str, str]]  # segment, source and output


def sheet_place(judgments: Judgments, ids: Sequence[str], sources: Sequence[str], given: Key) -> Key:
    """Unless one is given, the test set under which these sources are judged with these same ids."""
    known: dict[str, set[Key]] = defaultdict(set)
    for key, (source, _) in judgments.texts.items():
        if key not in judgments.text_pairs and key.language_pair in (None, given.language_pair):
            known[sentence_key(source)].add(key)
    test_sets = [
        {key.test_set for key in known[source] if key.segment == id}
        for id, source in zip(ids, map(sentence_key, sources), strict=True)
        if source in known
    ]
    shared = set.intersection(*test_sets) if test_sets else set()
    return given._replace(test_set=given.test_set or (shared.pop() if len(shared) == 1 else None))


def refuse_taken_keys(database: Database, place: Key, rows: Rows) -> None:
    """The import would refuse them too, but only after the judges had done their work."""
    taken = list(stored_texts(database, (place._replace(segment=segment) for segment, *_ in rows)))
    for (segment, *texts), old in zip(rows, taken, strict=True):
        if old and list(map(sentence_key, old)) != list(map(sentence_key, texts)):
            raise InputError(
                f"the database has other texts for segment {segment} of {place.system}. Name this system "
                "apart with --system, or its test set with --test-set."
            )


def write_sheet(file: File, place: Key, dimension: str, scale: Scale, rows: Rows) -> None:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    if os.path.isfile(path := os.fspath(file)):
        raise InputError(
            "this file exists, and may hold a judge's work. Name another, or remove it.", file=path
        )
    constant = {
        "dimension": dimension,
        "scale": spell_scale(scale),
        "system": place.system,
        "test_set": place.test_set,
        "language_pair": place.language_pair,
    }
    constant["higher_is_better"] = None if scale.higher_is_better else "false"
    stated = {name: value for name, value in constant.items() if value}
    header = ["segment", "source", "output", "score", "judge", *stated]
    table = [header, *((*row, "", "", *stated.values()) for row in rows)]
    with atomic_write(path) as out:
        out.write(spreadsheet_text(table, "," if path.lower().endswith(".csv") else "\t").encode())


class SampledSegment(NamedTuple):
    segment: str
    source: str
    output: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class SegmentSample:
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
) -> SegmentSample:
    """What `db sample` does. The sample is saved in the database, and written to `file` for the judges."""
    require_range("the sample's size", size, 2, 1e9)
    require_seed(seed)
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    candidate = read_system_outputs(source_file, output_file, system, options, warnings)
    with opened(database, create=True) as store, store.transaction():
        if file is not None:
            check_not_input(file, store.path, source_file, output_file)
        judgments, language = of_one_pair(store.judgments(sources=candidate.sources), language)
        dimension = chosen_dimension(judgments, dimension)
        on_scale = _scale(scale, stored_dimensions(store).scales.get(dimension), dimension)
        place = sheet_place(
            judgments, candidate.ids, candidate.sources, Key(test_set, language, candidate.system)
        )
        plan = design_for(judgments, candidate, dimension, reuse=reuse).draw(size, seed)
        save_plan(store, candidate, dimension, language, plan)
        segments = [
            SampledSegment(candidate.ids[at], candidate.sources[at], candidate.outputs[at], probability)
            for at, probability in zip(plan.chosen, plan.probabilities, strict=True)
        ]
        sample = SegmentSample(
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
