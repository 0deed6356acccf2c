"""One self-contained page on how systems compare, and why."""

import re
from collections.abc import Callable, Sequence
from itertools import count

from markupsafe import Markup

from textgauge.compare.page.analysis import analyse
from textgauge.compare.page.breakdown import Grid
from textgauge.compare.page.tables import result_tables
from textgauge.compare.results import Comparison, scored_results, verdict
from textgauge.core.arguments import File
from textgauge.core.errors import InputError, WarningRecord, emit, listing
from textgauge.core.language import parse_languages
from textgauge.core.results import by_pair
from textgauge.report.page import render_page, write_page
from textgauge.report.plots import LINE_STYLES, line_plot
from textgauge.report.scores import ARROWS

_LONG_NAME = 20
_NO_TEXTS = (
    "the texts were not kept, so the page lacks lengths, words, n-grams, examples and faulty output. "
    "Score with keep_texts=True."
)


def write_compare_page(
    comparison: Comparison, *, file: File, progress: Callable[[int], None] | None = None
) -> None:
    """Write the self-contained HTML page of `compare --html`, on how the systems compare and why.

    Args:
        comparison: What `compare_systems` returns, for one language pair. For the page to show lengths,
            words, n-grams and examples, score the systems with `keep_texts=True`.
        file: The path to write.
        progress: A function that is called with the number of passes over a system's texts that are done.
    """
    if not isinstance(comparison, Comparison):
        raise InputError("this is no comparison. Pass the results to compare_systems first.")
    scored = scored_results(comparison)
    if len(pairs := by_pair(scored)) > 1:
        raise InputError(f"the page shows one language pair. Choose one with -l: {listing(list(pairs))}.")
    tables, passes = list(result_tables(comparison)), count(1)

    def step() -> None:
        if progress:
            progress(next(passes))

    analysis = analyse(scored, tables[0].baseline, comparison.decimals, step) if scored else None
    warnings = [WarningRecord(_NO_TEXTS, "no-texts")] if analysis and not analysis.health else []
    emit(warnings)
    of_scores = [warning for results in scored.values() for warning in results.warnings]
    systems = list(dict.fromkeys(row.system for row in comparison))
    pair = comparison[0].language_pair if analysis else None
    languages = [language.code for language in parse_languages(pair)] if pair else []
    source, target = ["", "", *languages][-2:]
    page = render_page(
        "compare.html",
        comparison=comparison,
        tables=tables,
        systems=systems,
        short=_short_names(systems),
        analysis=analysis,
        warnings=list(dict.fromkeys([*of_scores, *comparison.warnings, *warnings])),
        source_language=source,
        target_language=target,
        arrows=ARROWS,
        line_styles=LINE_STYLES,
        verdict=verdict,
        plot=_plot,
        unspaced=_unspaced,
    )
    write_page(file, page)


def _short_names(systems: Sequence[str]) -> dict[str, str]:
    """Shorten long names by the parts that all share, as in newstest2016.cs-en.NAME.txt.

    Hyphens, underscores and spaces are often within a name, so they part it only if it is still long.
    """
    short = list(systems)
    for separators in (r"./\\", r"./\\_\- "):
        if len(short) > 1 and max(map(len, short)) > _LONG_NAME:
            short = _without_shared(short, rf"[{separators}]+[^{separators}]*\Z")
            short = _without_shared(short, rf"\A[^{separators}]*[{separators}]+")
    return dict(zip(systems, short, strict=True))


def _without_shared(names: list[str], part: str) -> list[str]:
    """Remove the part that this pattern finds for as long as all names share it and keep a letter."""
    while len(parts := {match[0] if (match := re.search(part, name)) else None for name in names}) == 1:
        rests = [re.sub(part, "", name, count=1) for name in names]
        if parts == {None} or not all(any(map(str.isalpha, rest)) for rest in rests):
            break
        names = rests
    return names


def _plot(grid: Grid, axis: str) -> Markup | None:
    """Plot a line for each system, unless they would be a tangle, which the shaded table shows better."""
    if len(grid.systems) > len(LINE_STYLES) or len(grid.groups) < 2:
        return None
    return line_plot(grid.scores, grid.groups, axis, grid.measure)


def _unspaced(words: Sequence[str]) -> str:
    """Join an n-gram of a script without spaces. Latin words and numbers in it keep theirs."""
    return re.sub(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])", "", " ".join(words))
