"""From rankings to counts of wins and ties between systems."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError
from textgauge.core.judgments import Ranking

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_SYSTEMS = 1000  # The counts grow with their square.


@dataclass(frozen=True)
class Comparisons:
    """The wins and ties between the systems of one language pair."""

    systems: Sequence[str]  # sorted, so that the order of the judgments has no effect
    wins: NDArray[np.int64]  # of the row over the column
    ties: NDArray[np.int64]  # symmetric

    @property
    def judged(self) -> NDArray[np.int64]:
        return self.wins + self.wins.T + self.ties

    def among(self, kept: NDArray[np.bool_]) -> "Comparisons":
        systems = [system for system, keep in zip(self.systems, kept, strict=True) if keep]
        return Comparisons(systems, self.wins[np.ix_(kept, kept)], self.ties[np.ix_(kept, kept)])


def by_language_pair(rankings: Iterable[Ranking]) -> dict[tuple[str | None, str | None], list[Ranking]]:
    """Group rankings by test set and language pair, in the order of their names."""
    groups = defaultdict(list)
    for ranking in rankings:
        groups[ranking.key.test_set, ranking.key.language_pair].append(ranking)
    return {key: groups[key] for key in sorted(groups, key=lambda key: (key[0] or "", key[1] or ""))}


def count_comparisons(rankings: Sequence[Ranking]) -> Comparisons:
    """Count the wins and ties between all systems in the rankings."""
    systems = sorted({system for ranking in rankings for _, group in ranking.entries for system in group})
    if len(systems) > MAX_SYSTEMS:
        raise InputError(
            f"the rankings of one language pair name {len(systems):,} systems, and the limit is "
            f"{MAX_SYSTEMS:,}. Check that they name systems, not single outputs."
        )
    index = {system: number for number, system in enumerate(systems)}
    wins, ties = np.zeros((2, len(systems), len(systems)), dtype=np.int64)
    for (a, b, tied), count in _outcomes(rankings).items():
        (ties if tied else wins)[index[a], index[b]] += count
    return Comparisons(systems, wins, ties + ties.T)


def counts_by_unit(
    rankings: Sequence[Ranking], unit: Mapping[str, int], systems: Sequence[str]
) -> "csr_array":
    """Return a row for each unit: the wins among `systems`, and then their ties one way, both flat."""
    from scipy.sparse import csr_array

    members = defaultdict(list)
    for ranking in rankings:
        members[unit[ranking.key.segment or ""]].append(ranking)
    index, size = {system: number for number, system in enumerate(systems)}, len(systems)
    cells = [
        (row, (tied * size + index[a]) * size + index[b], count)
        for row, unit_rankings in members.items()
        for (a, b, tied), count in _outcomes(unit_rankings).items()
        if a in index and b in index
    ]
    rows, columns, counts = np.array(cells, np.int64).T
    return csr_array((counts, (rows, columns)), shape=(max(members) + 1, 2 * size * size))


def _outcomes(rankings: Sequence[Ranking]) -> Counter[tuple[str, str, bool]]:
    """Count comparisons by winner, loser, and whether it was in fact a tie.

    Every two systems of a ranking are one comparison, and those that shared an output tie.
    """
    outcomes: Counter[tuple[str, str, bool]] = Counter()
    pairs = Counter(pair for ranking in rankings for pair in combinations(ranking.entries, 2))
    for pair, count in pairs.items():
        (best, better), (worst, worse) = sorted(pair)
        for a, b in product(better, worse):
            outcomes[a, b, best == worst] += count
    for group, count in times_shown(rankings).items():
        for a, b in combinations(group, 2):
            outcomes[a, b, True] += count
    return Counter({outcome: count for outcome, count in outcomes.items() if outcome[0] != outcome[1]})


def times_shown(rankings: Sequence[Ranking]) -> Counter[tuple[str, ...]]:
    """Count how often each output that several systems share was ranked.

    A file of pairs repeats such an output beside each of the others on the screen, so the screens are put
    together again: outputs shared one if a judge's pairs for the segment set each against each.
    """
    shown: Counter[tuple[str, ...]] = Counter()
    pairs = defaultdict(list)
    for ranking in rankings:
        if len(ranking.entries) == 2:
            pairs[ranking.key, ranking.judge].append(ranking.entries)
        else:
            shown.update(group for _, group in ranking.entries if len(group) > 1)
    for judged_pairs in pairs.values():
        for entry in {entry for pair in judged_pairs for entry in pair if len(entry[1]) > 1}:
            met = {*judged_pairs, *(pair[::-1] for pair in judged_pairs)}
            screens: list[list[tuple[int, tuple[str, ...]]]] = []
            for other in sorted(pair[pair[0] == entry] for pair in judged_pairs if entry in pair):
                fitting = (screen for screen in screens if all((other, there) in met for there in screen))
                if (screen := next(fitting, None)) is None:
                    screens.append([other])
                else:
                    screen.append(other)
            shown[entry[1]] += len(screens)
    return shown
