"""From files of rankings to system scores and the judges' agreement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import get_args

from textgauge.formats.judgments import read_judgments
from textgauge.model.arguments import File, paths_of
from textgauge.model.errors import InputError, choices, emit, listing, plural
from textgauge.model.judgments import Ranking
from textgauge.model.options import require_seed
from textgauge.stats.agreement import Agreement, inter_annotator, intra_annotator
from textgauge.stats.ranking import RUNS, Method, RankedSystem, system_ranking
from textgauge.stats.ranking_pairs import by_language_pair, count_comparisons

MAX_RUNS = 100_000
# Below these, the bootstrap draws ranges that are too narrow.
_FEW_RUNS = 100
_FEW_COMPARISONS = 20
_ON_SCREEN = 5  # the most outputs that a WMT judge ranked at once


@dataclass(frozen=True, kw_only=True)
class SystemRanking:
    """The systems of one language pair, best first."""

    test_set: str | None
    language_pair: str | None
    method: Method
    runs: int
    seed: int
    systems: Sequence[RankedSystem]
    inter_annotator: Agreement
    intra_annotator: Agreement
    warnings: Sequence[str] = ()


def rank_systems(
    files: File | Iterable[File],
    *,
    language: str | None = None,
    method: Method = "trueskill",
    runs: int = RUNS,
    seed: int = 0,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[SystemRanking]:
    """Rank the systems of each language pair in files of relative rankings, or of `language` alone.

    `progress` is told how many comparisons are done, and of how many.
    """
    if method not in get_args(Method):
        raise InputError(f"there is no method '{method}'. {choices(str(method), get_args(Method))}")
    if not isinstance(runs, Integral) or not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}.")
    require_seed(seed)
    paths = paths_of(files)
    if not paths:
        raise InputError("there is no file of rankings. Name one.")
    noticed: list[str] = []
    judgments = read_judgments(paths, language_pair=language, encoding=encoding, warn=noticed.append)
    if not judgments.rankings:
        raise InputError(
            f"there are no rankings in {listing(paths)}. Give WMT's relative rankings, as CSV or XML; "
            "judgments that are scores already need no ranking."
        )
    if judgments.values:
        noticed.append(f"left out {plural(len(judgments.values), 'score')}: only rankings are used.")
    if runs < _FEW_RUNS:
        noticed.append(
            f"{plural(runs, 'run')} cannot give sound rank ranges and clusters. WMT used {RUNS:,}."
        )

    ranked = system_ranking(judgments.rankings, method=method, runs=runs, seed=seed, progress=progress)
    results = []
    for key, rankings in by_language_pair(judgments.rankings).items():
        systems = [system for system in ranked if (system.test_set, system.language_pair) == key]
        place = " ".join(filter(None, key))
        doubts = [*_doubts_of_scores(systems, rankings, method), *_doubts_of_agreement(rankings)]
        results.append(
            SystemRanking(
                test_set=key[0],
                language_pair=key[1],
                method=method,
                runs=runs,
                seed=seed,
                systems=systems,
                inter_annotator=inter_annotator(rankings),
                intra_annotator=intra_annotator(rankings),
                warnings=(*noticed, *(f"{place}: {doubt}" if place else doubt for doubt in doubts)),
            )
        )
    emit(dict.fromkeys(warning for result in results for warning in result.warnings))
    return results


def _doubts_of_scores(
    systems: Sequence[RankedSystem], rankings: Sequence[Ranking], method: Method
) -> Iterator[str]:
    for reason in dict.fromkeys(system.reason for system in systems if system.reason):
        names = [system.system for system in systems if system.reason == reason]
        yield f"no score for {'each of ' * (len(names) > 1)}{listing(names)}: {reason}."
    scored = [system for system in systems if system.score is not None]
    if few := [system.system for system in scored if system.comparisons < _FEW_COMPARISONS]:
        yield (
            f"fewer than {_FEW_COMPARISONS} comparisons for {listing(few)}. "
            "With so few, rank ranges and clusters look more certain than they are."
        )
    if method == "expected-wins":
        counted = count_comparisons(rankings)
        names = [system.system for system in scored]
        at = [index for index, name in enumerate(counted.systems) if name in names]
        undecided = [
            f"{counted.systems[a]} and {counted.systems[b]}"
            for a in at
            for b in at
            if a < b and not counted.wins[a, b] + counted.wins[b, a]
        ]
        if undecided:
            yield (
                f"no win either way between {listing(undecided, most=3)}. Expected wins are then means over "
                "different opponents; TrueSkill allows for an opponent's strength."
            )


def _doubts_of_agreement(rankings: Sequence[Ranking]) -> Iterator[str]:
    """An expanded file shows itself by a judge setting one output against more than fit on the screen."""
    if any(len(r.entries) != 2 or any(len(group) > 1 for _, group in r.entries) for r in rankings):
        return
    screens = defaultdict(list)
    for ranking in rankings:
        screens[ranking.key, ranking.judge].append(ranking.entries)
    for pairs in screens.values():
        ranks = {group: rank for pair in pairs for rank, group in pair}
        whole = len(pairs) == len(ranks) * (len(ranks) - 1) // 2
        if whole and len(ranks) > _ON_SCREEN and len(set(ranks.values())) <= _ON_SCREEN:
            yield (
                "identical outputs seem to be expanded into tied pairs, which inflates kappa. The scores are "
                "not affected. For agreement as WMT reports it, give the collapsed CSV or the XML."
            )
            return
