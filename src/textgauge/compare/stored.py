"""Line-ups from segment scores and human judgments that were made elsewhere."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textgauge.compare.entries import Entry, Lineup, lineup_of, measure_of
from textgauge.core.errors import InputError, Warn, choices, listing, plural
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key
from textgauge.core.metric import Array, Metric
from textgauge.formats.judgments import holds_judgments, read_judgments
from textgauge.formats.judgments.plain_table import CORRECTED
from textgauge.meta.documents import DocumentsFile, read_documents_file
from textgauge.meta.human import RANKING, HumanTable, grid, row_means
from textgauge.meta.metric_tables import MetricTable, ScoreSource, Variant, metric_tables
from textgauge.meta.places import UNNAMED, Place, natural_order, place_of
from textgauge.meta.presets import DEFAULT
from textgauge.meta.question import fits_pattern
from textgauge.meta.selection import select_judgments, select_scores
from textgauge.stats.hybrids import mean_rows


@dataclass(frozen=True, kw_only=True)
class Wanted:
    place: Place
    reference_set: str | None
    dimensions: Sequence[str]
    lower_is_better: Sequence[str]
    higher_is_better: Sequence[str]
    own_segments: bool
    mqm_weights: str | None
    exclude: Sequence[str]
    documents_file: str | None
    encoding: str | None

    def keeps(self, system: str) -> bool:
        return not any(_fits(system, pattern) for pattern in self.exclude)


def _fits(system: str, pattern: str) -> bool:
    return system == pattern or fits_pattern(system, pattern)


def stored_lineups(source: ScoreSource | Judgments, wanted: Wanted, warn: Warn) -> list[Lineup]:
    """One for each test set, language pair, and metric or dimension."""
    items = list(source) if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    human = [path for path in paths if wanted.dimensions or holds_judgments(path, encoding=wanted.encoding)]
    judged = [item for item in items if isinstance(item, Judgments)]
    if human:
        pair = wanted.place.language_pair
        judged.append(
            read_judgments(
                human, language_pair=pair, encoding=wanted.encoding, mqm_weights=wanted.mqm_weights, warn=warn
            )
        )
    scores = [
        item
        for item in items
        if not isinstance(item, Judgments)
        and not (isinstance(item, str | os.PathLike) and os.fspath(item) in human)
    ]
    labels = read_documents_file(wanted.documents_file, wanted.encoding, warn)
    humans = [
        (judgments, table)
        for judgments in judged
        for table in select_judgments(
            judgments, wanted.dimensions, wanted.place, wanted.lower_is_better, warn
        )
    ]
    found = [_from_judgments(table, judgments, wanted, labels, warn) for judgments, table in humans]
    systems = {system for _, table in humans for system in table.systems}
    if scores:
        tables = metric_tables(
            scores,
            language_pair=wanted.place.language_pair,
            lower_is_better=set(wanted.lower_is_better) - {table.dimension for _, table in humans},
            encoding=wanted.encoding,
            warn=warn,
        )
        tables = _files_as_systems(
            select_scores(tables, wanted.place, wanted.reference_set, None, DEFAULT, warn)
        )
        systems.update(system for table in tables for system in table.systems)
        variants = {table.variant for table in tables}
        found += (_from_scores(t, _label(t.variant, variants), wanted, labels, warn) for t in tables)
    for pattern in wanted.exclude:
        if not any(_fits(system, pattern) for system in systems):
            warn(f"--exclude {pattern} fits no system.")
    if not (lineups := list(filter(None, found))):
        raise InputError(
            "there are no segment scores of named systems, which a test needs. Give a table with the "
            "columns system, segment and score, or what `textgauge score --statistics` saves."
        )
    _check_directions(lineups, wanted)
    return lineups


def _check_directions(lineups: Sequence[Lineup], wanted: Wanted) -> None:
    directions = {entry.label: entry.higher_is_better for lineup in lineups for entry in lineup.entries}
    for name in wanted.higher_is_better:
        named = [higher for label, higher in directions.items() if name in (label, label.split(" ")[0])]
        if not named:
            raise InputError(
                f"--higher-is-better names no metric or dimension here: '{name}'. {choices(name, directions)}"
            )
        if not all(named):
            raise InputError(f"lower is better for {name}. Leave out --higher-is-better {name}.")


def _label(variant: Variant, variants: Iterable[Variant]) -> str:
    namesakes = sum(other.metric == variant.metric for other in variants)
    return " ".join(filter(None, variant)) if namesakes > 1 else variant.metric


def _files_as_systems(tables: list[MetricTable]) -> list[MetricTable]:
    """Files that name no system, such as bare columns, are one system each."""
    if len(tables) < 2 or any(table.systems != [UNNAMED] for table in tables):
        return tables
    first = tables[0]
    for table in tables:
        if (table.length, table.place, table.sign) != (first.length, first.place, first.sign):
            raise InputError(
                f"{first.variant.metric} and {table.variant.metric} differ in their length, language pair or "
                "direction. Give files that score the same segments with the same metric."
            )
    by_segment = {table.variant.metric: table.by_segment.get(UNNAMED, {}) for table in tables}
    return [replace(first, variant=Variant("score"), by_system={}, by_segment=by_segment)]


def _from_scores(
    table: MetricTable, label: str, wanted: Wanted, labels: DocumentsFile | None, warn: Warn
) -> Lineup | None:
    systems = [system for system in table.systems if wanted.keeps(system)]
    if without := [system for system in systems if not table.by_segment.get(system)]:
        warn(f"{label}: left out {listing(without)}, for want of segment scores.")
    if not (systems := [system for system in systems if system not in without]):
        return None
    declared = table.directed or not {label, table.variant.metric}.isdisjoint(wanted.higher_is_better)
    higher = table.sign > 0 if declared else None
    if set(systems) <= set(table.statistics):
        lineup = lineup_of({system: {label: table.statistics[system]} for system in systems})
        lineup = replace(lineup, entries=[replace(lineup.entries[0], higher_is_better=higher)])
        result = table.statistics[systems[0]]
        return _labelled(lineup, [id for id, _ in result.by_segment()], table.line_numbers, labels)
    segments = sorted({id for system in systems for id in table.by_segment[system]}, key=natural_order)
    cells = table.sign * grid(lambda cell: table.by_segment[cell[0]].get(cell[1]), systems, segments)
    given = [table.sign * table.by_system.get(system, math.nan) for system in systems]
    if (np.abs(given - row_means(cells)) > 1e-3 * np.abs(given)).any():
        warn(
            f"{label}: the mean of the segment scores is tested, which is not the system's own score. To "
            "test that, compare the outputs, or what `textgauge score --statistics` saves."
        )
    lineup = _of_means(table.place, systems, cells, label, higher, table.signature)
    return _comparable(_labelled(lineup, segments, table.line_numbers, labels), cells, wanted, warn)


def _from_judgments(
    table: HumanTable, judgments: Judgments, wanted: Wanted, labels: DocumentsFile | None, warn: Warn
) -> Lineup | None:
    if not table.segments:
        return None
    made_up = {key.system for key in judgments.text_pairs}
    named = [at for at, system in enumerate(table.systems) if system not in made_up]
    if len(named) < len(table.systems):
        warn("left out the judgments of mere pairs of texts, which belong to no system.")
    rows = [at for at in named if wanted.keeps(table.systems[at]) and not np.isnan(table.cells[at]).all()]
    if not rows:
        return None
    as_read = {system: at for at, system in enumerate(dict.fromkeys(j.key.system for j in judgments.values))}
    rows.sort(key=lambda at: as_read.get(table.systems[at], 0))
    columns = np.flatnonzero(~np.isnan(table.cells[rows]).all(axis=0)).tolist()
    segments = [table.segments[at] for at in columns]
    scale = judgments.scales.get(table.dimension)
    if scale == CORRECTED and not wanted.dimensions:
        raise InputError(
            "this campaign reused judgments, and a test must allow for the uncertainty of their correction. "
            "Use `textgauge campaign status`, or --dimension corrected to take the correction for exact."
        )
    turned = table.dimension in wanted.lower_is_better or (scale is not None and not scale.higher_is_better)
    higher = table.dimension == RANKING or not turned
    cells = table.cells[np.ix_(rows, columns)] * (1 if higher else -1)
    named_here = (*wanted.dimensions, *wanted.higher_is_better)
    declared = turned or table.dimension not in judgments.undirected or table.dimension in named_here
    systems = [table.systems[at] for at in rows]
    lineup = _of_means(table.place, systems, cells, table.dimension, higher if declared else None, None)
    if scale is not None:
        lineup = replace(lineup, entries=[replace(lineup.entries[0], bounds=(scale.low, scale.high))])
    own = [_own_labels(given, table.place, segments) for given in (judgments.documents, judgments.domains)]
    lineup = _labelled(replace(lineup, documents=own[0], domains=own[1]), segments, {}, labels)
    return _comparable(lineup, cells, wanted, warn)


def _own_labels(labels: Mapping[Key, str], place: Place, segments: Sequence[str]) -> list[str] | None:
    here = {key.segment: label for key, label in labels.items() if place_of(*key[:3]).fits(place)}
    return [here[segment] for segment in segments] if here.keys() >= set(segments) else None


def _comparable(lineup: Lineup, cells: Array, wanted: Wanted, warn: Warn) -> Lineup:
    """Where systems have different segments, keep one with easy segments from seeming better."""
    scored = ~np.isnan(cells)
    if scored.all() or len(cells) < 2 or wanted.own_segments:
        return lineup
    subject = f"{lineup.place} {lineup.entries[0].label}".lstrip()
    remedy = "If each system's segments were drawn at random, use --own-segments."
    segments = np.flatnonzero(scored.sum(axis=0) > 1)
    if not len(segments):
        raise InputError(f"{subject}: no two systems have a score for the same segment. {remedy}")
    has_shared = [bool(row.any()) for row in scored[:, segments]]
    shared = lineup.with_scores(cells, np.flatnonzero(has_shared).tolist(), segments)
    if lone := [system for system, shares in zip(lineup.systems, has_shared, strict=True) if not shares]:
        warn(f"{subject}: left out {listing(lone)}, for want of segments that others have too. {remedy}")
    elif _agree(cells, shared.entries[0].scores):
        return replace(lineup, entries=[replace(lineup.entries[0], uneven=cells)])
    if shared.entries[0].is_adjusted:
        warn(f"{subject}: some systems have harder segments than others, so the means are adjusted for that.")
    elif len(segments) < cells.shape[1]:
        warn(
            f"{subject}: the means are over the {plural(len(segments), 'segment')} that the systems share, "
            f"of {cells.shape[1]:,}."
        )
    return shared


def _agree(cells: Array, comparable_means: Sequence[float]) -> bool:
    """Whether no system's own mean, which is what others publish, is off by its standard error or more."""
    errors = np.nanstd(cells, axis=1) / np.sqrt((~np.isnan(cells)).sum(axis=1))
    return bool((np.abs(row_means(cells) - comparable_means) < errors).all())


def _of_means(
    place: Place, systems: list[str], cells: Array, label: str, higher: bool | None, signature: str | None
) -> Lineup:
    means = row_means(cells)
    entry = Entry(
        label=label,
        signature=signature,
        higher_is_better=higher,
        bounds=Metric.bounds,
        decimals=2 if np.abs(means).max() > 10 else 4,
        measure=measure_of(Metric(), mean_rows(cells)),
        scores=means.tolist(),
        scored=~np.isnan(cells.T),
    )
    return Lineup(place=place, systems=systems, entries=[entry], documents=None, domains=None)


def _labelled(
    lineup: Lineup, segments: Sequence[str], line_numbers: Mapping[str, int], labels: DocumentsFile | None
) -> Lineup:
    """Add the labels of --documents, which go by line number, or else those in ids such as 'document::3'."""
    if labels is None:
        named = [segment.rpartition("::")[0] for segment in segments]
        return replace(lineup, documents=named) if lineup.documents is None and all(named) else lineup
    lines = labels.lines_of(segments, line_numbers, lineup.place)
    return replace(
        lineup,
        documents=[labels.documents[line] for line in lines],
        domains=[labels.domains[line] for line in lines] if labels.domains else None,
    )
