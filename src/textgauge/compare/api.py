"""Do these systems differ?"""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from textgauge.compare.comparison import Comparison
from textgauge.compare.contest import Contest, Rules
from textgauge.compare.entries import Lineup, lineup_of
from textgauge.compare.settings import Correction, Label, Test, check_settings
from textgauge.core.arguments import File, Names, names_of
from textgauge.core.errors import InputError, Warn, choices, emit, listing, plural
from textgauge.core.judgments import Judgments
from textgauge.core.language import normal_pair
from textgauge.core.resampling import Unit
from textgauge.core.scores import Results
from textgauge.meta.metric_tables import ScoreSource
from textgauge.meta.places import Place
from textgauge.scoring.api import by_pair

RESAMPLES = {None: 1000, "bootstrap": 1000, "randomization": 10_000}
# Resamples times statistics or pairs, all of which are held at once.
MAX_CELLS = 200_000_000

_CORRECTION_NAMES: dict[Correction, str] = {
    "holm": "Holm's correction",
    "fdr": "The Benjamini-Hochberg correction",
    "none": "No correction",
}


def compare_systems(
    scores: Mapping[str, Results] | ScoreSource | Judgments,
    *,
    test: Test | None = "bootstrap",
    ci: bool = True,
    baseline: str | None = None,
    all_pairs: bool = False,
    correction: Correction = "holm",
    alpha: float = 0.05,
    resamples: int | None = None,
    resample: Unit | None = None,
    by: Label | None = None,
    seed: int = 0,
    language: str | None = None,
    test_set: str | None = None,
    reference_set: str | None = None,
    dimensions: Names = None,
    lower_is_better: Names = None,
    higher_is_better: Names = None,
    own_segments: bool = False,
    mqm_weights: str | None = None,
    exclude: Names = None,
    documents_file: File | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Comparison:
    """What `textgauge compare` does and, with `test=None`, what `score --ci --by` does.

    `scores` is the result of `score_systems` or `score_files` with segments, or files of segment scores or
    judgments. The arguments from `language` to `encoding` concern such files. `resample` is by default
    "document" where documents are known, and otherwise "block", a run of consecutive lines. `progress` is
    called with the number of resamples done.
    """
    check_settings(
        test=test,
        correction=correction,
        resample=resample,
        by=by,
        alpha=alpha,
        resamples=resamples,
        seed=seed,
    )
    warnings: list[str] = []
    if isinstance(scores, Results):
        scores = {str(next(iter(scores.values())).key.system): scores}
    scored = _by_system(scores)
    if scored:
        for_files = (
            language,
            test_set,
            reference_set,
            dimensions,
            lower_is_better,
            higher_is_better,
            own_segments,
            mqm_weights,
            exclude,
            documents_file,
            encoding,
        )
        if any(for_files):
            raise InputError(
                "the arguments from language= to encoding= concern files of scores. Leave them out."
            )
        lineups = [lineup_of(systems) for systems in by_pair(scored).values()]
    else:
        from textgauge.compare.stored import Wanted, stored_lineups

        wanted = Wanted(
            place=Place(test_set, language and normal_pair(language)),
            reference_set=reference_set,
            dimensions=names_of(dimensions),
            lower_is_better=names_of(lower_is_better),
            higher_is_better=names_of(higher_is_better),
            own_segments=own_segments,
            mqm_weights=mqm_weights,
            exclude=names_of(exclude),
            documents_file=None if documents_file is None else os.fspath(documents_file),
            encoding=encoding,
        )
        lineups = stored_lineups(scores, wanted, warnings.append)
    if test:
        lineups = _contested(lineups, baseline, warnings.append)
    systems = max(len(lineup.systems) for lineup in lineups)
    pairs = 0 if not test else math.comb(systems, 2) if all_pairs else systems - 1
    resamples = _resamples(resamples, test, pairs if correction != "none" else 1, alpha, warnings.append)
    _refuse_excess(lineups, resamples, pairs if test == "randomization" else 0)
    rules = Rules(
        test=test,
        ci=ci,
        all_pairs=all_pairs,
        correction=correction,
        resamples=resamples,
        interval_resamples=RESAMPLES[None] if test == "randomization" else resamples,
        resample=resample,
        by=by,
        alpha=alpha,
        seed=seed,
    )
    step = _counter(progress)
    contests = [
        Contest(
            lineup, rules, lineup.systems.index(baseline) if test and baseline else 0, step, warnings.append
        )
        for lineup in lineups
    ]
    comparison = Comparison(
        results=[row for contest in contests for row in contest.standings()],
        warnings=tuple(dict.fromkeys(warnings)),
        method=" ".join([*_method(rules, contests, pairs), *_caveats(rules, contests)]),
        test=test,
        all_pairs=bool(test) and all_pairs,
        by=by,
        alpha=alpha,
        decimals={entry.label: entry.decimals for lineup in lineups for entry in lineup.entries},
        _scored=scored,
    )
    emit(comparison.warnings)
    return comparison


def _counter(progress: Callable[[int], None] | None) -> Callable[[int], None]:
    """Adds up the resamples of all line-ups."""
    done = 0

    def step(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done)

    return step


def _by_system(scores: object) -> dict[str, Results]:
    if isinstance(scores, Mapping) and all(isinstance(own, Results) for own in scores.values()):
        return dict(scores)
    if isinstance(scores, Mapping) and any(isinstance(own, list | tuple) for own in scores.values()):
        raise InputError("these are not results. Pass what score_systems or score_files returns.")
    return {}


def _contested(lineups: Sequence[Lineup], baseline: str | None, warn: Warn) -> list[Lineup]:
    """Those that have two systems, and the baseline."""
    if not (several := [lineup for lineup in lineups if len(lineup.systems) > 1]):
        raise InputError("a test needs at least two systems. Add one, or use `textgauge score --ci`.")
    if not (kept := [lineup for lineup in several if baseline is None or baseline in lineup.systems]):
        systems = dict.fromkeys(system for lineup in several for system in lineup.systems)
        raise InputError(f"the baseline '{baseline}' is no system here. {choices(str(baseline), systems)}")
    for lineup in lineups:
        if not any(lineup is other for other in kept):
            lack = "a second system" if len(lineup.systems) < 2 else "the baseline"
            warn(f"left out {f'{lineup.place} {lineup.entries[0].label}'.strip()}, for want of {lack}.")
    return kept


def _resamples(given: int | None, test: Test | None, tests: int, alpha: float, warn: Warn) -> int:
    """No p-value is below 1 / (resamples + 1), and the correction multiplies that by the number of tests."""
    needed = math.ceil(tests / alpha) if test else 0
    resamples = given or min(max(RESAMPLES[test], 1000 * math.ceil(3 * needed / 1000)), 50_000)
    if resamples + 1 < needed:
        warn(
            f"{plural(resamples, 'resample')} are too few to find a difference among "
            f"{plural(tests, 'pair')} at {alpha:g}. Use --resamples {3 * needed} or more."
        )
    elif resamples < 200:
        warn(f"{plural(resamples, 'resample')} give only rough results. Use 1,000 or more.")
    return resamples


def _refuse_excess(lineups: Sequence[Lineup], resamples: int, pairs: int) -> None:
    width = max(sum(max(e.measure.totals.size, pairs) for e in lineup.entries) for lineup in lineups)
    if resamples * width > MAX_CELLS:
        raise InputError(
            f"{resamples:,} resamples of so many systems and metrics would take over "
            f"{MAX_CELLS * 8 / 1e9:g} GB. Use --resamples {MAX_CELLS // width}, or fewer systems or metrics."
        )


def _method(rules: Rules, contests: Sequence[Contest], pairs: int) -> Iterator[str]:
    """The sentences that name the test and its settings."""
    units = dict.fromkeys(str(contest.units) for contest in contests)
    drawn = f"{rules.resamples:,} resamples of {' or '.join(units)}, seed {rules.seed}"
    if not rules.test:
        yield from [f"95% bootstrap intervals: {drawn}."] * rules.ci
        return
    test = "Paired bootstrap" if rules.test == "bootstrap" else "Approximate randomization"
    yield f"{test}, two-sided: {drawn}."
    if pairs > 1:
        yield f"{_CORRECTION_NAMES[rules.correction]} for {pairs:,} pairs."
    yield f"Significant: p ≤ {rules.alpha:g}."


def _caveats(rules: Rules, contests: Sequence[Contest]) -> Iterator[str]:
    """The sentences that say what the results are about, where that is not what one would assume."""
    if any(contest.has_canary for contest in contests):
        yield "WMT's canary line is no translation, and is left out of the macro-average."
    if not (rules.ci or rules.test):
        return
    yield from dict.fromkeys(contest.units.caveat for contest in contests if contest.units.caveat)
    small = dict.fromkeys(
        group
        for contest in contests
        for group, units in contest.group_units.items()
        if units.caveat and not contest.units.caveat
    )
    if small and rules.by == "document":
        yield "Within a document its lines are resampled, so that result is about the one document."
    elif small:
        yield (
            f"Within {listing(list(small))}, too few documents are known to resample them, so those results "
            "are about the documents at hand."
        )
    entries = [entry for contest in contests for entry in contest.lineup.entries]
    if rules.test and any(entry.uneven is not None for entry in entries):
        yield "Each difference and its test are over the segments that both systems have."
    if rules.test and (
        unknown := [e.label for e in entries if e.higher_is_better is None and not e.signature]
    ):
        yield (
            f"The files do not say which end of {listing(list(dict.fromkeys(unknown)))} is better: for "
            "verdicts and clusters, use --higher-is-better or --lower-is-better."
        )
