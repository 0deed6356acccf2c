"""Do these systems differ? Gathers their statistics, runs the paired tests, and describes the method."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from textgauge.compare.results import Comparison
from textgauge.compare.settings import (
    Correction,
    FileOptions,
    Label,
    SignificanceOptions,
    Test,
    check_settings,
)
from textgauge.compare.significance import PairedTests
from textgauge.compare.system_scores import SystemScores, from_results
from textgauge.core.arguments import File, Names, names_of
from textgauge.core.errors import InputError, Warn, WarningRecord, choices, emit, listing, plural
from textgauge.core.judgments import Judgments
from textgauge.core.options import Unit
from textgauge.core.results import Results, by_pair
from textgauge.io.progress import running_total

if TYPE_CHECKING:
    from textgauge.meta.reading import ScoreSource

RESAMPLES = {None: 1000, "bootstrap": 1000, "randomization": 10_000}
# Resamples times statistics or pairs, all of which are held at once.
MAX_CELLS = 200_000_000

_CORRECTION_NAMES: dict[Correction, str] = {
    "holm": "Holm's correction",
    "fdr": "The Benjamini-Hochberg correction",
    "none": "No correction",
}


def compare_systems(
    scores: "Mapping[str, Results] | ScoreSource | Judgments",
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
    """Run paired significance tests between systems, as `textgauge compare` does.

    With `test=None` it only gives intervals and breakdowns, as `score --ci --by` does. The arguments from
    `language` to `encoding` are for files, `Scores` and `Judgments`, and are refused with results.

    Args:
        scores: What `score_systems` or `score_files` returns, with segments kept. Or else files of segment
            scores or judgments, `Scores` or `Judgments`, of which the mean over the segments is tested.
        test: "bootstrap", "randomization" for approximate randomization, or None. Tests are two-sided.
        ci: Add 95% bootstrap intervals.
        baseline: The system that the others are tested against. The default is the first.
        all_pairs: Test every pair, and rank the systems in clusters.
        correction: The correction for the number of pairs: "holm", "fdr" (Benjamini-Hochberg) or "none".
        alpha: The significance level.
        resamples: The number of draws. The default is 1,000, or 10,000 for randomization, and more if the
            correction needs them.
        resample: What is drawn or swapped as one: "document", "block" (a run of consecutive lines) or
            "segment". The default is documents if they are known, and otherwise blocks.
        by: "document" or "domain", to add the results of each such group and their macro-average.
        seed: The seed of all random draws.
        language: Use only this language pair, such as "de-en".
        test_set: Use only this test set.
        reference_set: Use only the scores against these references.
        dimensions: The dimensions of the judgments, such as "raw" or "z". The default is the main ones.
        lower_is_better: The metrics and dimensions for which lower is better, though their files do not say.
        higher_is_better: Likewise, those for which higher is better.
        own_segments: Test each system's mean over its own segments, even if others have different ones. That
            is fair only if they were drawn at random.
        mqm_weights: The weights of raw MQM errors: a year's, as in "2023", or changes, as in "critical=10".
        exclude: Patterns of the systems to leave out, such as "Human*".
        documents_file: A file with the document, and perhaps the domain, of each line of the test set.
        encoding: The encoding of the files, if it is not UTF-8.
        progress: A function that is called with the number of resamples done.

    Returns:
        A `Standing` for each system, metric, group and baseline, with the warnings and the method in words.

    Raises:
        InputError: If there are no segment scores, or the systems were not scored on the same segments.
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
    file_options = FileOptions(
        language=language,
        test_set=test_set,
        reference_set=reference_set,
        dimensions=names_of(dimensions),
        lower_is_better=names_of(lower_is_better),
        higher_is_better=names_of(higher_is_better),
        own_segments=own_segments,
        mqm_weights=mqm_weights,
        exclude=names_of(exclude),
        documents_file=documents_file,
        encoding=encoding,
    )
    warnings: list[WarningRecord] = []
    if results := _results_by_system(scores):
        if any(vars(file_options).values()):
            raise InputError(
                "the arguments from language= to encoding= concern files of scores. Leave them out."
            )
        tasks = [from_results(of_pair) for of_pair in by_pair(results).values()]
    else:
        from textgauge.compare.from_files import from_files  # It imports Polars.

        tasks = from_files(scores, file_options, warnings.append)
    if test:
        tasks = _testable(tasks, baseline, warnings.append)

    systems = max(len(task.systems) for task in tasks)
    pairs = _pair_count(systems, all_pairs) if test else 0
    resamples = _resample_count(resamples, test, pairs if correction != "none" else 1, alpha, warnings.append)
    _refuse_excess(tasks, resamples, pairs if test == "randomization" else 0)
    options = SignificanceOptions(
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
    advance = running_total(progress)
    tests = [
        PairedTests(task, options, baseline if test else None, advance, warnings.append) for task in tasks
    ]
    rows = [row for of_task in tests for row in of_task.standings()]
    comparison = Comparison(
        results=rows,
        warnings=tuple(dict.fromkeys(warnings)),
        method=" ".join([*_method(options, tests, pairs), *_caveats(options, tests)]),
        test=test,
        all_pairs=bool(test) and all_pairs,
        by=by,
        alpha=alpha,
        decimals={metric.label: metric.decimals for task in tasks for metric in task.metrics},
        _scored=results,
    )
    emit(comparison.warnings)
    return comparison


def _results_by_system(scores: object) -> dict[str, Results]:
    """Return the results of the scoring functions by system, or nothing if `scores` is something else."""
    if isinstance(scores, Results):
        return {str(next(iter(scores.values())).key.system): scores}
    if not isinstance(scores, Mapping):
        return {}
    if any(isinstance(value, list | tuple) for value in scores.values()):
        raise InputError("these are not results. Pass what score_systems or score_files returns.")
    return dict(scores) if all(isinstance(value, Results) for value in scores.values()) else {}


def _testable(tasks: Sequence[SystemScores], baseline: str | None, warn: Warn) -> list[SystemScores]:
    """Keep the test sets and metrics that have two systems, the baseline among them."""
    if not (several := [task for task in tasks if len(task.systems) > 1]):
        raise InputError("a test needs at least two systems. Add one, or use `textgauge score --ci`.")
    systems = dict.fromkeys(system for task in several for system in task.systems)
    if baseline is not None and baseline not in systems:
        raise InputError(f"the baseline '{baseline}' is no system here. {choices(str(baseline), systems)}")
    testable = []
    for task in tasks:
        if len(task.systems) > 1 and baseline in (None, *task.systems):
            testable.append(task)
        else:
            lacking = "a second system" if len(task.systems) < 2 else "the baseline"
            warn(WarningRecord(f"left out {task}, for want of {lacking}.", "untestable"))
    return testable


def _pair_count(systems: int, all_pairs: bool) -> int:
    return math.comb(systems, 2) if all_pairs else systems - 1


def _resample_count(given: int | None, test: Test | None, tests: int, alpha: float, warn: Warn) -> int:
    """Return the number of resamples, which by default leaves room for a significant result.

    No p-value is below 1 / (resamples + 1), and the correction multiplies that by the number of tests.
    """
    needed = math.ceil(tests / alpha) if test else 0
    ample = 1000 * math.ceil(3 * needed / 1000)
    resamples = given or min(max(RESAMPLES[test], ample), 50_000)
    if resamples + 1 < needed:
        message = (
            f"{plural(resamples, 'resample')} are too few to find a difference among "
            f"{plural(tests, 'pair')} at {alpha:g}. Use --resamples {3 * needed} or more."
        )
        warn(WarningRecord(message, "few-resamples"))
    elif resamples < 200:
        message = f"{plural(resamples, 'resample')} give only rough results. Use 1,000 or more."
        warn(WarningRecord(message, "few-resamples"))
    return resamples


def _refuse_excess(tasks: Sequence[SystemScores], resamples: int, pairs: int) -> None:
    width = max(sum(max(metric.rows.totals.size, pairs) for metric in task.metrics) for task in tasks)
    if resamples * width > MAX_CELLS:
        raise InputError(
            f"{resamples:,} resamples of so many systems and metrics would take over "
            f"{MAX_CELLS * 8 / 1e9:g} GB. Use --resamples {MAX_CELLS // width}, or fewer systems or metrics."
        )


def _method(options: SignificanceOptions, tests: Sequence[PairedTests], pairs: int) -> Iterator[str]:
    """Yield the sentences that name the test and its settings."""
    units = dict.fromkeys(str(of_task.units) for of_task in tests)
    draws = f"{options.resamples:,} resamples of {' or '.join(units)}, seed {options.seed}"
    if options.test:
        name = "Paired bootstrap" if options.test == "bootstrap" else "Approximate randomization"
        yield f"{name}, two-sided: {draws}."
        if pairs > 1:
            yield f"{_CORRECTION_NAMES[options.correction]} for {pairs:,} pairs."
        yield f"Significant: p ≤ {options.alpha:g}."
    elif options.ci:
        yield f"95% bootstrap intervals: {draws}."


def _caveats(options: SignificanceOptions, tests: Sequence[PairedTests]) -> Iterator[str]:
    """Yield the sentences that say what the results are about, where that is not what one would assume."""
    if any(of_task.has_canary for of_task in tests):
        yield "WMT's canary line is no translation, and is left out of the macro-average."
    if not (options.ci or options.test):
        return
    yield from dict.fromkeys(of_task.units.caveat for of_task in tests if of_task.units.caveat)
    small_groups = dict.fromkeys(
        group
        for of_task in tests
        for group, units in of_task.group_units.items()
        if units.caveat and not of_task.units.caveat
    )
    if small_groups and options.by == "document":
        yield "Within a document its lines are resampled, so that result is about the one document."
    elif small_groups:
        yield (
            f"Within {listing(list(small_groups))}, too few documents are known to resample them, so those "
            "results are about the documents at hand."
        )
    if not options.test:
        return
    metrics = [metric for of_task in tests for metric in of_task.scores.metrics]
    if any(metric.uneven is not None for metric in metrics):
        yield "Each difference and its test are over the segments that both systems have."
    undirected = [
        metric.label for metric in metrics if metric.higher_is_better is None and not metric.signature
    ]
    if undirected:
        yield (
            f"The files do not say which end of {listing(list(dict.fromkeys(undirected)))} is better: for "
            "verdicts and clusters, use --higher-is-better or --lower-is-better."
        )
