"""From files of rankings to system scores and the judges' agreement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import get_args

from textgauge.core.arguments import File, names_among, paths_of
from textgauge.core.errors import InputError, choices, emit, listing, plural
from textgauge.core.judgments import Judgments, Ranking
from textgauge.core.options import Unit, require_seed
from textgauge.formats.judgments import read_judgments
from textgauge.meta.testsets import (
    DocumentsFile,
    Resampling,
    judged_documents,
    read_documents_file,
    segment_units,
    test_set_key_of,
)
from textgauge.stats.agreement import JudgeAgreement, inter_annotator, intra_annotator
from textgauge.stats.ranking import (
    FEWEST_UNITS,
    RUNS,
    RankedSystem,
    RankingMethod,
    SegmentUnits,
    system_ranking,
)
from textgauge.stats.ranking.comparisons import by_language_pair, count_comparisons

MAX_RUNS = 100_000
_FEW_RUNS = 100  # Fewer give ranges that are too narrow.
_FEW_COMPARISONS = 20
_WMT_CAVEAT = "The comparisons of one ranking or one document are not independent, which these ranges ignore."
_EXPANDED = "identical outputs seem to be expanded into tied pairs, which inflates kappa"
_ON_SCREEN = 5  # the most outputs that a WMT judge ranked at once


@dataclass(frozen=True, kw_only=True)
class SystemRanking:
    """The systems of one language pair, best first."""

    test_set: str | None
    language_pair: str | None
    method: RankingMethod
    runs: int
    seed: int
    resample: Resampling
    units: str  # the same in words, as in '170 documents'
    caveat: str | None  # what the ranges and clusters are a statement about, if that is limited
    systems: Sequence[RankedSystem]
    inter_annotator: JudgeAgreement
    intra_annotator: JudgeAgreement
    warnings: Sequence[str] = ()


def rank_systems(
    files: File | Iterable[File],
    *,
    language: str | None = None,
    method: RankingMethod = "trueskill",
    runs: int = RUNS,
    seed: int = 0,
    resample: Resampling | None = None,
    documents_file: File | None = None,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[SystemRanking]:
    """Rank the systems of each language pair in files of relative rankings, or of `language` alone.

    Ranges and clusters resample documents where they are known, and else runs of consecutive lines.
    `resample` chooses another unit, and "wmt" gives WMT's published ranges and clusters.
    `progress` is told how many comparisons are done, and of how many.
    """
    if method not in get_args(RankingMethod):
        raise InputError(f"there is no method '{method}'. {choices(str(method), get_args(RankingMethod))}")
    if not isinstance(runs, Integral) or not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}.")
    require_seed(seed)
    resample = next(iter(names_among("unit", resample, get_args(Resampling))), None)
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

    by_pair, units = by_language_pair(judgments.rankings), None
    if resample != "wmt":
        file = read_documents_file(documents_file, encoding, noticed.append)
        units = {key: _units(rankings, judgments, file, resample) for key, rankings in by_pair.items()}
    ranked = system_ranking(
        judgments.rankings, method=method, runs=runs, seed=seed, units=units, progress=progress
    )
    results = []
    for key, rankings in by_pair.items():
        systems = [system for system in ranked if (system.test_set, system.language_pair) == key]
        place = " ".join(filter(None, key))
        doubts = list(_doubts_of_scores(systems, rankings, method))
        agreements = inter_annotator(rankings), intra_annotator(rankings)
        if _is_expanded(rankings):
            doubts.append(f"there is no kappa, as {_EXPANDED}. Give the collapsed CSV or the XML for it.")
            agreements = replace(agreements[0], reason=_EXPANDED), replace(agreements[1], reason=_EXPANDED)
        drawn = units[key].units if units else None
        caveat = drawn.caveat if drawn else _WMT_CAVEAT
        if drawn and drawn.count < FEWEST_UNITS:
            caveat = f"With fewer than {FEWEST_UNITS} of them, no systems can be told apart."
        results.append(
            SystemRanking(
                test_set=key[0],
                language_pair=key[1],
                method=method,
                runs=runs,
                seed=seed,
                resample=drawn.kind if drawn else "wmt",
                units=str(drawn or "single comparisons, as at WMT"),
                caveat=caveat or None,
                systems=systems,
                inter_annotator=agreements[0],
                intra_annotator=agreements[1],
                warnings=(*noticed, *(f"{place}: {doubt}" if place else doubt for doubt in doubts)),
            )
        )
    emit(dict.fromkeys(warning for result in results for warning in result.warnings))
    return results


def _units(
    rankings: Sequence[Ranking], judgments: Judgments, file: DocumentsFile | None, wanted: Unit | None
) -> SegmentUnits:
    """All rankings of a segment stay together, which also rejoins those that a file splits into pairs."""
    segments, place = (
        sorted({ranking.key.segment or "" for ranking in rankings}),
        test_set_key_of(*rankings[0].key[:3]),
    )
    documents = judged_documents(judgments, place)
    units = segment_units(
        segments, place=place, line_numbers={}, documents=documents, file=file, wanted=wanted
    )
    return SegmentUnits(segments, units)


def _doubts_of_scores(
    systems: Sequence[RankedSystem], rankings: Sequence[Ranking], method: RankingMethod
) -> Iterator[str]:
    for reason in dict.fromkeys(system.reason for system in systems if system.reason):
        names = [system.system for system in systems if system.reason == reason]
        yield f"no score for {'each of ' * (len(names) > 1)}{listing(names)}: {reason}."
    scored = [system for system in systems if system.score is not None]
    if few := [system.system for system in scored if system.comparisons < _FEW_COMPARISONS]:
        yield f"fewer than {_FEW_COMPARISONS} comparisons for {listing(few)}, which say little about a score."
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
                "different opponents."
            )


def _is_expanded(rankings: Sequence[Ranking]) -> bool:
    """An expanded file shows itself by a judge setting one output against more than fit on the screen."""
    if any(len(r.entries) != 2 or any(len(group) > 1 for _, group in r.entries) for r in rankings):
        return False
    screens = defaultdict(list)
    for ranking in rankings:
        screens[ranking.key, ranking.judge].append(ranking.entries)
    for pairs in screens.values():
        ranks = {group: rank for pair in pairs for rank, group in pair}
        whole = len(pairs) == len(ranks) * (len(ranks) - 1) // 2
        one_rank_each = len({entry for pair in pairs for entry in pair}) == len(ranks)
        if whole and one_rank_each and len(ranks) > _ON_SCREEN >= len(set(ranks.values())):
            return True
    return False
