"""Scores from any files as one table for each metric and place, with the direction applied once."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, Warn, choices
from textgauge.core.metric import Array, Metric, is_built_in
from textgauge.core.scores import Result, Scores
from textgauge.core.spelling import parse_spelling
from textgauge.core.statistics import Statistics
from textgauge.formats.scores import read_scores
from textgauge.formats.statistics_npz import SavedStatistics, damaged, is_statistics_file, read_statistics
from textgauge.meta.places import UNNAMED, Place, place_of
from textgauge.metrics.catalogue import BUILT_IN, named_metric
from textgauge.scoring.requests import request_metrics

# Files, scores, or what the scoring functions return, nested in any way.
ScoreSource = File | Scores | Result | Mapping[str, "ScoreSource"] | Iterable["ScoreSource"]


class Variant(NamedTuple):
    """What tells one column of scores from another."""

    metric: str
    reference_set: str | None = None
    track: str | None = None


@dataclass(eq=False)
class MetricTable:
    variant: Variant
    place: Place
    sign: int  # -1 for an error rate. The values here are already multiplied by it; statistics are not.
    signature: str | None = None
    length: int | None = None  # of a bare column
    directed: bool = True  # False if nothing says which end is better, or if neither is, as for length
    by_system: dict[str, float] = field(default_factory=dict)
    by_segment: dict[str, dict[str, float]] = field(default_factory=dict)  # by system
    line_numbers: dict[str, int] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)  # by segment, where known
    files: list[str] = field(default_factory=list)
    statistics: dict[str, Result] = field(default_factory=dict)  # by system, where they were kept

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys([*self.by_system, *self.by_segment]))


def metric_tables(
    source: ScoreSource,
    *,
    language_pair: str | None,
    lower_is_better: Collection[str],
    encoding: str | None,
    warn: Warn,
    note: Warn | None = None,
) -> list[MetricTable]:
    """`note` is told, in place of `warn`, of files that have only other language pairs."""
    tables: dict[tuple[Variant, Place], MetricTable] = {}
    for item, path in _told_apart(list(_flattened(source, language_pair, encoding, warn, note or warn))):
        scores = item.to_scores() if isinstance(item, Result) else item
        variant = Variant(scores.metric, scores.reference_set, scores.track)
        sign = _sign(scores, scores.metric in lower_is_better, warn)
        last = table = None
        for key, value in scores.values.items():
            if table is None or key[:3] != last:
                last, place = key[:3], place_of(*key[:3])
                table = tables.setdefault(
                    (variant, place), MetricTable(variant, place, sign, scores.signature, scores.length)
                )
                _require_same_settings(table, scores)
                table.directed = sign < 0 or _direction(scores) is not None
                if path and path not in table.files:
                    table.files.append(path)
                if scores.line_numbers and not table.line_numbers:
                    table.line_numbers.update(scores.line_numbers)
            system = key.system or UNNAMED
            own, name = (
                (table.by_system, system)
                if key.segment is None
                else (table.by_segment.setdefault(system, {}), key.segment)
            )
            if own.setdefault(name, sign * value) != sign * value and not np.isnan(value):
                where = " ".join(
                    filter(None, (str(table.place), system, key.segment and f"segment {key.segment}"))
                )
                raise InputError(
                    f"{scores.metric} has two different scores for {where}. Leave out one file, or rename a "
                    "metric."
                )
        if isinstance(item, Result) and item.statistics.rows is not None and table is not None:
            table.statistics[item.key.system or UNNAMED] = item
            table.documents.update(
                zip((id for id, _ in item.by_segment()), item.documents or (), strict=False)
            )
    metrics = list(dict.fromkeys(variant.metric for variant, _ in tables))
    if not metrics:
        raise InputError(
            "there are no scores" + (f" for {language_pair}." if language_pair else ".") + " Check the files."
        )
    for name in set(lower_is_better) - set(metrics):
        raise InputError(
            f"--lower-is-better names no metric or dimension here: '{name}'. {choices(name, metrics)}"
        )
    return list(tables.values())


def _require_same_settings(table: MetricTable, scores: Scores) -> None:
    if table.signature and scores.signature and _settings(table.signature) != _settings(scores.signature):
        raise InputError(
            f"the scores called {scores.metric} were computed in two ways: {table.signature} and "
            f"{scores.signature}. Label them apart with name=."
        )


def _settings(signature: str) -> list[str]:
    return [part for part in signature.split(":") if not part.startswith("version=")]


def _flattened(
    source: ScoreSource, pair: str | None, encoding: str | None, warn: Warn, note: Warn
) -> Iterator[tuple[Scores | Result, str]]:
    """Each with the path that it came from."""
    if isinstance(source, Scores | Result):
        yield source, ""
    elif isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        if is_statistics_file(path):
            yield from zip(_restored(read_statistics(path), path), repeat(path))
        else:
            messages: list[str] = []
            columns = read_scores(path, language_pair=pair, encoding=encoding, warn=messages.append)
            for message in messages:
                (warn if columns else note)(message)
            yield from zip(columns, repeat(path))
    elif isinstance(source, Iterable):
        for part in source.values() if isinstance(source, Mapping) else source:
            yield from _flattened(part, pair, encoding, warn, note)
    else:
        raise InputError(f"{source!r:.60} is not a source of scores. Give files, Scores or results.")


def _told_apart(items: Sequence[tuple[Scores | Result, str]]) -> Iterator[tuple[Scores | Result, str]]:
    """Metrics that are named after a/scores.csv and b/scores.csv keep their folders, if their keys clash."""
    named = [
        (item, path) for item, path in items if isinstance(item, Scores) and item.metric == Path(path).stem
    ]
    for item, path in items:
        twins = (other for other, there in named if other.metric == item.metric and there != path)
        if isinstance(item, Scores) and any(
            not other.values.keys().isdisjoint(item.values) for other in twins
        ):
            item = replace(item, metric=os.path.join(os.path.dirname(path), item.metric))
        yield item, path


def _direction(scores: Scores) -> bool | None:
    """Whether higher is better: as declared, or else as for the built-in metric of that name."""
    name = scores.metric.partition(":")[0].lower()
    if scores.higher_is_better is None and not scores.signature and name in BUILT_IN:
        return named_metric(name).higher_is_better
    return scores.higher_is_better


def _sign(scores: Scores, said_lower: bool, warn: Warn) -> int:
    name = scores.metric.partition(":")[0].lower()
    is_error_rate = name in BUILT_IN and named_metric(name).higher_is_better is False
    unsigned = min(scores.values.values(), default=0) >= 0
    if scores.higher_is_better is False:
        return -1
    if said_lower and scores.higher_is_better and (scores.signature or not unsigned):
        state = "declares that higher is better" if scores.signature else "is already negated"
        raise InputError(f"{scores.metric} {state}. Leave out --lower-is-better.")
    if said_lower:
        return -1
    if is_error_rate and unsigned and scores.higher_is_better:
        if any(scores.values.values()):
            warn(
                f"{scores.metric} is an error rate, and its file's format has those negated, but no value is "
                f"negative. Unless they are 1 - error, add --lower-is-better {scores.metric}."
            )
    elif is_error_rate and unsigned:
        warn(
            f"{scores.metric} is an error rate and has no negative value, so lower is taken as better. If "
            "the file holds 1 - error, give it a higher_is_better column."
        )
        return -1
    return 1


class _Ratio(Metric):
    """Stands in for a metric whose score is its first column over its second."""


@contextmanager
def _fitting(path: str) -> Iterator[None]:
    """Only a formula knows how wide its rows are, and which numbers make sense in them."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except (FloatingPointError, IndexError, ValueError):
        raise damaged(path) from None


def _restored(saved: Sequence[SavedStatistics], path: str) -> Iterator[Result]:
    for label, signature, key, higher_is_better, is_ratio, segment_ids, rows in saved:
        if is_ratio:
            metric: Metric = type("Saved", (_Ratio,), {"higher_is_better": higher_is_better})()
        elif parse_spelling(signature)[0] == "custom":
            # Opening a data file must not run the code that it names.
            raise InputError(
                f"{label} has a formula of its own, in a Python file. Install it as an entry point, or pass "
                "its results to textgauge.correlate.",
                file=path,
            )
        else:
            metric = request_metrics([signature])[0].metric
        total: Array = np.zeros(rows.shape[1])
        with _fitting(path) if is_ratio or is_built_in(type(metric)) else nullcontext():
            statistics = Statistics(metric, signature, total, len(rows), rows)[:]
            score, _ = statistics.score, statistics.segment_scores
        yield Result(
            metric=label,
            score=score,
            signature=signature,
            key=key,
            statistics=statistics,
            segment_ids=segment_ids,
        )
