"""All correlations for one table of judgments."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import listing, plural
from textgauge.core.metric import Array
from textgauge.meta.contest import Effort, run_contest, williams_applies
from textgauge.meta.documents import segment_units
from textgauge.meta.human import HumanTable, grid, row_means
from textgauge.meta.hybrids import hybrid_scores
from textgauge.meta.join import Joined, Remark
from textgauge.meta.names import is_human_translation
from textgauge.meta.places import Place
from textgauge.meta.presets import Level
from textgauge.meta.question import Question
from textgauge.meta.results import Correlation
from textgauge.stats.method import Gold, Method
from textgauge.stats.units import Units

_NO_SEGMENTS = "spa needs segment scores and judgments of segments"
_WILLIAMS_CAVEAT = (
    "Williams's test takes the outputs for a segment as independent, and so finds too many differences. "
    "--test permutation does not."
)
_HYBRIDS_CAVEAT = "The result is about mixtures of these systems, and not about other systems."
_FEWEST_SHARED = 3


class Study:
    """`remark` is told what looks wrong, and `note` what is left out as a matter of course."""

    def __init__(
        self,
        human: HumanTable,
        metrics: Sequence[Joined],
        question: Question,
        effort: Effort,
        remark: Remark,
        note: Remark,
    ) -> None:
        self._human, self._metrics = human, metrics
        self._question, self._effort, self._remark, self._note = question, effort, remark, note
        self.place = reduce(Place.completed, (joined.table.place for joined in metrics), human.place)
        self._is_excluded = partial(question.is_excluded, language_pair=self.place.language_pair)
        self._kept = np.array([not self._is_excluded(system) for system in human.systems])

    def correlations(self) -> list[Correlation]:
        """Level by level, each metric with its statistics in the order asked for."""
        methods = self._question.methods(self._human, self._metrics)
        for joined in self._metrics:
            joined.check_systems(self._remark, self._is_excluded, self._note)
        pair = self.place.language_pair
        if names := [name for name in self._human.systems if self._question.preset_excludes(name, pair)]:
            self._note("", f"left out by the preset: {listing(names, most=len(names))}.")
        rows = [row for level, method in methods for row in self._contest(level, method)]
        levels: list[str] = (
            list(dict.fromkeys(level for level, _ in methods)) if not self._question.statistics else []
        )
        order = {self._label(joined): at for at, joined in enumerate(self._metrics)}
        return sorted(rows, key=lambda row: (levels.index(row.level) if levels else 0, order[row.label]))

    def _contest(self, level: Level, method: Method) -> list[Correlation]:
        human = self._human
        by_segment = level == "segment" or method.statistic == "spa"
        metrics = self._at_level("segment" if by_segment else "system")
        blanks = [self._blank(joined, level, method) for joined in self._at_level(level)]
        if method.statistic == "spa":
            usable = {self._label(joined) for joined in metrics} if human.by_segment else set()
            undefined = [replace(row, reason=_NO_SEGMENTS) for row in blanks if row.label not in usable]
            if not usable or self._question.hybrids:
                return [replace(row, reason=_NO_SEGMENTS) for row in blanks]
        else:
            undefined = []
        cells, *scores = self._segment_scores if by_segment else self._system_scores
        dimension = human.dimension
        if method.threshold and level == "segment" and human.raw:
            cells, dimension = grid(human.raw.get, human.systems, human.segments), "raw"
        gold: Gold = human.preferences if by_segment and human.rankings else cells
        scores = self._comparable(cells, scores, "output" if by_segment else "system")
        entries = []
        for joined, own in zip(metrics, scores, strict=True):
            gaps = np.isnan(cells) | np.isnan(own)
            points = [np.where(gaps, np.nan, side) for side in (cells, own)]
            first, second = (side.ravel() if level == "segment" else row_means(side) for side in points)
            entries.append(
                (
                    replace(
                        self._blank(joined, level, method),
                        dimension=dimension,
                        _points=(first, second),
                        _systems=() if level == "segment" or self._question.hybrids else human.systems,
                    ),
                    own,
                )
            )
        return [*self._resampled(gold, cells, entries, method), *undefined]

    def _comparable(self, people: Array, scores: list[Array], noun: str) -> list[Array]:
        """Values rank metrics only if they are of the same outputs. Published tables did not see to that."""
        covered = np.array([~np.isnan(people + own) for own in scores]).reshape(-1, *people.shape)
        covered = covered[covered.any(axis=(1, 2))]
        shared = covered.all(axis=0)
        uneven: NDArray[np.bool_] = np.logical_or.reduce(covered) & ~shared
        if not uneven.any():
            return scores
        text = f"the metrics do not all cover the same {noun}s"
        if self._question.repeats_published_table or shared.sum() < _FEWEST_SHARED:
            self._remark(
                "",
                f"{text}, so their values are not strictly comparable. Each test uses what both of its "
                "metrics cover.",
            )
            return scores
        systems = [self._human.systems[row] for row in np.flatnonzero(uneven.any(axis=1))]
        if all(map(is_human_translation, systems)):
            self._note("", f"left out, as not every metric scores it: {listing(systems, most=8)}.")
        else:
            self._remark(
                "",
                f"{text}, and values of different {noun}s are not strictly comparable. All are therefore of "
                f"the {plural(int(shared.sum()), noun)} that they share, without {int(uneven.sum()):,} of "
                f"{listing(systems)}. For a metric's value on all that it covers, give it alone.",
            )
        return [np.where(shared, own, np.nan) for own in scores]

    def _resampled(
        self, gold: Gold, people: Array, entries: Sequence[tuple[Correlation, Array]], method: Method
    ) -> list[Correlation]:
        """Runs the contest, and adds to its rows what their intervals and tests take as independent."""
        effort = self._effort
        used = np.zeros(people.shape, bool)
        for _, scores in entries:
            used |= ~np.isnan(people + scores)
        segments = np.flatnonzero(used.any(axis=0))
        test = self._test(method, of_systems=len(segments) < 2)
        units, kind, words, caveats = None, None, None, []
        resamples = effort.ci or test == "permutation"
        if resamples and effort.resample == "wmt":
            kind, words = "wmt", "single outputs, segments or pairs, as WMT's scripts do"
        elif resamples and len(segments) < 2:
            units = Units("segment", np.zeros(people.shape[1], np.int64))
            kind, words = "system", plural(int(used.sum()), "system")
        elif resamples:
            units = self._units([self._human.segments[column] for column in segments])
            kind, words, caveats = units.kind, str(units), [units.caveat]
            labels = np.zeros(people.shape[1], np.int64)
            labels[segments] = units.labels
            units = replace(units, labels=labels)
        if test == "williams" and len(segments) > 1 and used.sum(axis=0).max() > 1:
            caveats.append(_WILLIAMS_CAVEAT)
        if self._question.hybrids and (effort.ci or test):
            caveats.append(_HYBRIDS_CAVEAT)
        caveat = " ".join(filter(None, caveats)) or None
        return [
            row if row.value is None else replace(row, resample=kind, units=words, caveat=caveat)
            for row in run_contest(gold, entries, method, effort, units=units, test=test)
        ]

    def _test(self, method: Method, *, of_systems: bool) -> str | None:
        asked, resample = self._effort.test, self._effort.resample
        if asked == "williams":
            return asked if williams_applies(method) else None
        as_published = resample == "wmt" or (resample is None and self._question.repeats_published_table)
        if asked == "auto" and williams_applies(method) and (of_systems or as_published):
            return "williams"
        return asked and "permutation"

    def _units(self, segments: Sequence[str]) -> Units:
        wanted = self._effort.resample
        assert wanted != "wmt"
        line_numbers: dict[str, int] = {}
        documents: dict[str, str] = {}
        as_scored: dict[str, None] = {}
        for joined in self._metrics:
            table, names = joined.table, joined.segment_names
            line_numbers = line_numbers or table.line_numbers
            documents |= {names.get(id, id): document for id, document in table.documents.items()}
            as_scored = as_scored or dict.fromkeys(max(table.by_segment.values(), key=len, default=()))
        position = {segment: at for at, segment in enumerate(as_scored)}
        order = np.argsort([position.get(segment, len(position)) for segment in segments], kind="stable")
        units = segment_units(
            [segments[at] for at in order],
            place=self.place,
            line_numbers=line_numbers,
            documents=documents | dict(self._human.documents),
            file=self._effort.documents_file,
            wanted=wanted,
        )
        return replace(units, labels=units.labels[np.argsort(order)])

    def _at_level(self, level: Level) -> list[Joined]:
        """Of a metric's scores for this track and for any, only the former."""
        fitting = [
            joined
            for joined in self._metrics
            if (level == "system" or joined.table.by_segment)
            and ("seg" if level == "system" else "sys") not in (joined.table.variant.track or "")
        ]
        tracked = {joined.table.variant[:2] for joined in fitting if joined.table.variant.track}
        return [
            joined
            for joined in fitting
            if joined.table.variant.track or joined.table.variant[:2] not in tracked
        ]

    @cached_property
    def _segment_scores(self) -> list[Array]:
        metrics = self._at_level("segment")
        for joined in self._metrics:
            if joined in metrics:
                joined.check_segments(self._remark, note=self._note)
            elif self._question.level == "segment" and not joined.table.variant.track:
                self._remark(
                    joined.table.variant.metric, "left out, as there are no segment scores for this track."
                )
        return [
            self._human.cells,
            *(np.where(self._kept[:, np.newaxis], joined.cells, np.nan) for joined in metrics),
        ]

    @cached_property
    def _system_scores(self) -> list[Array]:
        human, metrics, seed = self._human, self._at_level("system"), self._effort.seed
        if self._question.hybrids is not None:
            for joined in metrics:
                if joined.table.by_segment and human.segments:
                    joined.check_segments(self._remark, note=self._note)
            systems = [system for system in human.systems if not self._is_excluded(system)]
            scores = hybrid_scores(
                human, metrics, systems, count=self._question.hybrids, seed=seed, remark=self._remark
            )
            return [own[:, np.newaxis] for own in scores]

        if human.by_system or human.rankings:
            shared, people = None, human.system_scores(seed, self._remark)
        else:
            shared = self._shared_cells([joined for joined in metrics if not joined.table.by_system])
            people = row_means(np.where(shared, human.cells, np.nan))
        scores = [joined.system_scores(self._note, shared) for joined in metrics]
        for joined, own in zip(metrics, scores, strict=True):
            lost = np.flatnonzero(np.isnan(own + people) & joined.matched[:, 0] & self._kept)
            if names := [human.systems[at] for at in lost]:
                self._remark(
                    joined.table.variant.metric,
                    f"left out, as one side has no score for the whole system: {listing(names, most=8)}.",
                )
        return [np.where(self._kept, own, np.nan)[:, np.newaxis] for own in (people, *scores)]

    def _shared_cells(self, averaged: Sequence[Joined]) -> NDArray[np.bool_]:
        """The outputs that means are taken over: judged, and scored by every metric that is averaged."""
        shared = ~np.isnan(self._human.cells)
        for joined in averaged:
            joined.check_segments(self._remark, note=self._note)
            shared &= ~np.isnan(joined.cells) | ~joined.matched
        counts = shared.sum(axis=1)[self._kept]
        if len(counts) and counts.min() < 0.9 * counts.max():
            # Random samples of segments differ somewhat in size.
            (self._remark if counts.min() < counts.max() / 2 else self._note)(
                "",
                f"the systems' means are over different segments ({counts.min():,} to {counts.max():,} of "
                "them).",
            )
        return shared

    def _label(self, joined: Joined) -> str:
        metric, *rest = joined.table.variant
        shared = Counter(other.table.variant.metric for other in self._metrics)[metric] > 1
        return f"{metric} ({', '.join(filter(None, rest))})" if shared and any(rest) else metric

    def _blank(self, joined: Joined, level: Level, method: Method) -> Correlation:
        return Correlation(
            **joined.table.variant._asdict(),
            **self.place._asdict(),
            label=self._label(joined),
            dimension=self._human.dimension,
            level=level,
            group=method.group,
            statistic=method.statistic,
            value=None,
            n=0,
        )
