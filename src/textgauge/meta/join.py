"""Lays metrics' scores over a table of judgments, by key, and says what found no partner."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError, listing, plural
from textgauge.core.metric import Array
from textgauge.meta.human import HumanTable, grid, row_means
from textgauge.meta.metric_tables import MetricTable, Variant
from textgauge.meta.names import Matches, is_human_translation, match_systems
from textgauge.meta.places import UNNAMED

# Says something about one metric; equal remarks about several are joined.
Remark = Callable[[str, str], None]

# By the dimension of judgments, how the names of the tracks start that they are the truth for.
_TRACK_KINDS = {"ranking": "RR", "trueskill": "RR", "z": "DA", "raw": "DA", "hume": "HUME"}


@dataclass(frozen=True, eq=False)
class Joined:
    """One metric's scores in the order of a human table's systems and segments, with NaN for gaps."""

    human: HumanTable
    table: MetricTable
    matches: Matches

    @cached_property
    def segment_names(self) -> Mapping[str, str]:
        """The judges' name for each scored segment: its line number, if they do not know its id."""
        lines, judged = self.table.line_numbers, set(self.human.segments)
        return {} if not judged.isdisjoint(lines) else {id: str(line) for id, line in lines.items()}

    def segment_scores(self, system: str) -> Mapping[str, float]:
        scores = self.table.by_segment.get(self.matches.scored_name.get(system, "\0"), {})
        names = self.segment_names
        return {names.get(id, id): score for id, score in scores.items()} if names else scores

    @cached_property
    def cells(self) -> Array:
        scores = {system: self.segment_scores(system) for system in self.human.systems}
        return grid(lambda key: scores[key[0]].get(key[1]), self.human.systems, self.human.segments)

    def system_scores(self, note: Remark, shared: NDArray[np.bool_] | None) -> Array:
        """Means of segment scores are over the `shared` cells, if the human scores are means too."""
        scores = self.table.by_system
        if not scores:
            note(
                self.table.variant.metric,
                "there are no system scores, so the means of the segment scores are used.",
            )
            if shared is not None:
                return row_means(np.where(shared, self.cells, np.nan))
            scores = {
                name: float(np.mean(sorted(own.values()))) for name, own in self.table.by_segment.items()
            }
        names = (self.matches.scored_name.get(system, "\0") for system in self.human.systems)
        return np.array([scores.get(name) for name in names], dtype=np.float64)

    @property
    def matched(self) -> NDArray[np.bool_]:
        """A column that tells which of the judged systems have scores."""
        return np.array([[system in self.matches.scored_name] for system in self.human.systems])

    def check_systems(
        self, remark: Remark, is_excluded: Callable[[str], bool], note: Remark | None = None
    ) -> None:
        """What is routine goes to `note`: a reference has no score, and not every system is judged."""
        matched, metric = self.matches.scored_name, self.table.variant.metric
        unscored, unjudged = (
            sorted(name for name in set(names) - set(partners) if not is_excluded(name))
            for names, partners in ((self.human.systems, matched), (self.table.systems, matched.values()))
        )
        tell = note if note and all(map(is_human_translation, unscored)) else remark
        for names, text in ((unscored, "judged but not scored"), (unjudged, "scored but not judged")):
            if names:
                tell(
                    metric, f"left out, as {text}: {plural(len(names), 'system')} ({listing(names, most=8)})."
                )
        if guessed := [f"{name} = {matched[name]}" for name in self.matches.guessed]:
            remark(metric, f"matched by a guess: {listing(guessed, most=8)}.")

    def check_segments(
        self, remark: Remark, *, expects_unjudged: bool = False, note: Remark | None = None
    ) -> None:
        metric, human = self.table.variant.metric, self.human
        judged, scored = ~np.isnan(human.cells) & self.matched, ~np.isnan(self.cells)
        all_scored = [self.segment_scores(system) for system in self.matches.scored_name]
        if not (judged & scored).any():
            ids = list(next(filter(None, all_scored), ()))
            raise InputError(
                f"no segment of {metric} matches a judged one. The scores have the ids "
                f"{listing(ids, most=3)}, the judgments {listing(human.segments, most=3)}. Give both the "
                "same ids."
            )
        self._require_same_numbering({id for scores in all_scored for id in scores})
        if len(gaps := np.argwhere(judged & ~scored)):
            named = [f"{human.systems[row]} {human.segments[column]}".strip() for row, column in gaps[:3]]
            remark(
                metric,
                f"left out, as judged but not scored: {plural(len(gaps), 'output')} "
                f"({listing(named, total=len(gaps))}).",
            )
        spare = sum(map(len, all_scored)) - int((judged & scored).sum())
        if spare and not expects_unjudged:
            (note or remark)(metric, f"left out, as scored but not judged: {plural(spare, 'output')}.")

    def _require_same_numbering(self, scored: set[str]) -> None:
        metric, judged = self.table.variant.metric, set(self.human.segments)
        if self.human.counts_rated_only and scored - judged:
            raise InputError(
                f"the judgments number only their {plural(len(judged), 'rated segment')}, which need not be "
                f"the lines of {metric}. Add the test set's documents as --human PAIR.docs, or use -m on the "
                "judged texts."
            )
        # How many lines each side has, if it is a bare column or has every line from 1 on.
        ours, theirs = (
            length or (len(ids) if ids == set(map(str, range(1, len(ids) + 1))) else None)
            for ids, length in ((scored, self.table.length), (judged, self.human.length))
        )
        if (ours and "0" in judged) or (theirs and "0" in scored):
            raise InputError(
                f"the {'judgments' if ours else metric + ' scores'} count segments from 0, and the other "
                "side from 1. Add 1 to those ids."
            )
        if ours and not theirs and len(judged) == ours and not judged <= set(map(str, range(1, ours + 1))):
            raise InputError(
                f"{metric} has the lines 1 to {ours:,}, and as many segments are judged, but under other ids "
                f"(up to {self.human.segments[-1]}). Give the scored files those ids, or use -m on the "
                "judged texts."
            )
        # A bare column has nothing but its length to show that it belongs to the other file.
        if UNNAMED in (*self.human.systems, *self.table.systems) and ours and theirs and ours != theirs:
            raise InputError(
                f"{metric} has {plural(ours, 'line')} and the judgments have {theirs:,}, but a bare column "
                "must be parallel. If only some lines are meant, use a table with system, segment and score."
            )


def join(human: HumanTable, tables: Sequence[MetricTable], aliases: Mapping[str, str]) -> list[Joined]:
    """The metrics that have scores for any of the judged systems, in the order given."""
    found: dict[Variant, list[Joined]] = defaultdict(list)
    kind = _TRACK_KINDS.get(human.dimension, "")
    for table in tables:
        if table.place.fits(human.place) and (table.variant.track or kind).startswith(kind):
            matches = _match(human, table, aliases)
            if matches.scored_name:
                found[table.variant].append(Joined(human, table, matches))
    places = list(dict.fromkeys(joined.table.place for candidates in found.values() for joined in candidates))
    if any(len(own) > 1 for own in found.values()) or not all(a.fits(b) for a, b in combinations(places, 2)):
        names = [str(place) or "(none named)" for place in places]
        raise InputError(
            f"the judgments could belong to several sets of scores: {listing(names)}. Pick one with -l or "
            "--test-set."
        )
    return [joined for (joined,) in found.values()]


def _match(human: HumanTable, table: MetricTable, aliases: Mapping[str, str]) -> Matches:
    judged, scored = human.systems, table.systems
    if UNNAMED not in (*judged, *scored):
        return match_systems(judged, scored, aliases)
    if len(judged) > 1 or len(scored) > 1:
        raise InputError(
            f"one file names no system, and the other has several ({listing(max(judged, scored, key=len))}). "
            "Give it a system column."
        )
    return Matches({judged[0]: scored[0]}, [])
