"""Less judging for the same precision: which segments to judge, and a system's score from those."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from math import fsum, isfinite
from statistics import fmean
from typing import Any, NamedTuple

from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.formats.judgments.scale_names import NAMED, parse_scale
from textgauge.formats.writing import refuse_overwriting
from textgauge.judging.design import Design, Plan
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.judging.prediction import Judged
from textgauge.judging.sheet import refuse_taken_keys, sheet_place, write_sheet
from textgauge.meta.names import folded
from textgauge.model.arguments import File
from textgauge.model.entries import sentence
from textgauge.model.errors import InputError, choices, emit, listing, plural
from textgauge.model.judgments import Judgments, Scale, is_of_a_pair
from textgauge.model.key import Key
from textgauge.model.language import normal_pair
from textgauge.model.options import require_range
from textgauge.store.database import Database
from textgauge.store.samples import load_sample, save_sample

_PLAN_VERSION = 1
_ENOUGH = 50  # Below this, the interval leans too hard on the normal distribution.


class Candidate(NamedTuple):
    """A system's output, to be judged."""

    system: str
    ids: Sequence[str]
    sources: Sequence[str]
    outputs: Sequence[str]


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
    encoding: str | None = None,
) -> Sample:
    """What `db sample` does. The sample is saved in the database, and written to `file` for the judges."""
    require_range("the sample's size", size, 2, 1e9)
    require_range("seed", seed, 0, 2**63 - 1)
    warnings: list[str] = []
    candidate = _read(source_file, output_file, system, encoding, warnings)
    with opened(database, create=True) as store, store.transaction():
        if file is not None:
            refuse_overwriting(file, store.path, source_file, output_file)
        everything = store.judgments()
        judgments, language = of_one_pair(store.judgments(sources=candidate.sources), language)
        dimension = _dimension(judgments, dimension)
        on_scale = _scale(scale, everything.scales.get(dimension), dimension)
        place = sheet_place(
            judgments, candidate.ids, candidate.sources, Key(test_set, language, candidate.system)
        )
        plan = design_for(judgments, candidate, dimension, reuse=reuse).draw(size, seed)
        save_plan(store, candidate, dimension, language, asdict(plan))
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
        refuse_taken_keys(everything, place, rows)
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


def estimate_score(
    database: DatabaseLike,
    *,
    source_file: File,
    output_file: File,
    system: str | None = None,
    dimension: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
) -> Estimate:
    """What `db estimate` does, from the latest sample of these texts."""
    warnings: list[str] = []
    candidate = _read(source_file, output_file, system, encoding, warnings)
    with opened(database) as store, store.snapshot():
        judgments = store.judgments(sources=candidate.sources)
        saved = saved_sample(store, candidate)
        path = store.path
    if saved is not None and dimension in (None, saved["dimension"]):
        candidate, dimension = candidate._replace(system=system or saved["system"]), saved["dimension"]
    else:
        saved = None
    judgments, _ = of_one_pair(judgments, language or (saved["language"] if saved else None))
    dimension = _dimension(judgments, dimension)
    own, _ = split(judgments, candidate, dimension)
    if None not in own:  # All is judged, whatever was drawn.
        plan = Plan(total=len(own), known=len(own), settled_sum=fsum(value or 0.0 for value in own))
    elif saved is None:
        raise InputError(
            f"{plural(own.count(None), 'segment')} of {candidate.system} have no {dimension} judgment, and "
            "no sample was drawn for these texts. Segments that were picked in any other way may be biased: "
            "run db sample.",
            file=path,
        )
    else:
        plan = Plan(**saved["plan"])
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


def save_plan(
    store: Database, candidate: Candidate, dimension: str, language: str | None, plan: Mapping[str, Any]
) -> None:
    saved = {"version": _PLAN_VERSION, "system": candidate.system, "dimension": dimension}
    save_sample(store, sample_name(candidate), {**saved, "language": language, "plan": plan})


def saved_sample(store: Database, candidate: Candidate) -> Mapping[str, Any] | None:
    saved = load_sample(store, sample_name(candidate))
    if saved is not None and saved["version"] > _PLAN_VERSION:
        message = "this sample was drawn by a newer textgauge. Upgrade, or draw a new one."
        raise InputError(message, file=store.path)
    return saved


def design_for(judgments: Judgments, candidate: Candidate, dimension: str, *, reuse: bool) -> Design:
    own, others = split(judgments, candidate, dimension)
    sources, outputs = (list(map(sentence, texts)) for texts in (candidate.sources, candidate.outputs))
    return Design(sources, outputs, own=own, others=others, reuse=reuse)


def split(
    judgments: Judgments, candidate: Candidate, dimension: str
) -> tuple[list[float | None], list[list[Judged]]]:
    """For each segment, its own judges' mean, and the other judged outputs for its source."""
    by_key: dict[Key, list[float]] = defaultdict(list)
    for judgment in judgments.values:
        if judgment.dimension == dimension and judgment.key in judgments.texts:
            by_key[judgment.key].append(judgment.value)
    by_source: dict[str, list[tuple[Key, Judged]]] = defaultdict(list)
    for key in sorted(by_key, key=str):
        source, output = map(sentence, judgments.texts[key])
        by_source[source].append((key, Judged(key.system or "", output, fmean(by_key[key]))))

    name = folded(candidate.system)
    own: list[float | None] = []
    others = []
    for id, source, output in zip(*candidate[1:], strict=True):
        entries, output = by_source.get(sentence(source), []), sentence(output)
        same = [(key, entry) for key, entry in entries if entry.text == output]
        named = [(key, entry) for key, entry in same if folded(entry.system) == name]
        mine = [entry for key, entry in named if key.segment == id] or [entry for _, entry in named]
        mine = mine or [entry for key, entry in same if is_of_a_pair(key)]
        own.append(fmean(entry.value for entry in mine) if mine else None)
        others.append([entry for _, entry in entries if entry not in mine])
    return own, others


def _dimension(judgments: Judgments, wanted: str | None) -> str:
    """A database without judgments of these sources takes any."""
    if wanted is not None:
        if judgments.scales and wanted not in judgments.scales:
            raise InputError(
                f"these sources have no dimension '{wanted}'. {choices(wanted, judgments.scales)}"
            )
        return wanted
    if len(main := judgments.main_dimensions or list(judgments.scales)) > 1:
        raise InputError(f"these sources are judged on {listing(main)}. Pick one with --dimension.")
    return main[0] if main else "score"


def _read(
    source_file: File, output_file: File, system: str | None, encoding: str | None, warnings: list[str]
) -> Candidate:
    options = ReadOptions(encoding=encoding)
    parts = list(
        read_corpus(
            [os.fspath(output_file)], source=os.fspath(source_file), options=options, warn=warnings.append
        )
    )
    names = list(parts[0].outputs)
    if len(names) > 1 and system not in names:
        raise InputError(
            f"this file has several systems. Pick one of {listing(names)} with --system.",
            file=os.fspath(output_file),
        )
    name = system if system in names else names[0]
    return Candidate(
        system or name,
        [part.segment_id(at) for part in parts for at in range(len(part))],
        [text for part in parts for text in part.sources or ()],
        [text for part in parts for text in part.outputs[name]],
    )


def sample_name(candidate: Candidate) -> str:
    """By content, so that a sample is found after its files are renamed, and not after they change."""
    texts = [list(map(sentence, own)) for own in (candidate.sources, candidate.outputs)]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:24]


def of_one_pair(judgments: Judgments, language: str | None) -> tuple[Judgments, str | None]:
    """Translations of the same source into another language are no neighbours."""
    pairs = sorted({own.key.language_pair or "" for own in judgments.values} - {""})
    if language is None and len(pairs) > 1:
        raise InputError(f"these sources are judged in {listing(pairs)}. Name the system's pair with -l.")
    pair = normal_pair(language) if language else next(iter(pairs), None)
    values = [own for own in judgments.values if own.key.language_pair in (None, pair)]
    return replace(judgments, values=values), pair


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
