import click

from textgauge.cli.db.measuring import costs_option, language_option, split_option
from textgauge.cli.db.selection import selection_options
from textgauge.cli.destinations import Writes
from textgauge.cli.options import threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.core.errors import InputError
from textgauge.judging.evaltrans.consistency import check_database
from textgauge.judging.evaltrans.report import (
    TESTS,
    Test,
    chosen_tests,
    consistency_report,
    plot_suffix,
    write_consistency_pairs,
    write_consistency_plot,
)
from textgauge.judging.evaltrans.selection import Selection
from textgauge.metrics.nearest import WordSplit
from textgauge.report.report import Format, Report


@click.command()
@click.argument("database", metavar="DB")
@click.option(
    "--test", "tests", type=click.Choice(TESTS, case_sensitive=False), multiple=True, help="Default: both."
)
@click.option("--pairs", metavar="FILE", help="Write each target's values and score, as TSV or .csv.")
@click.option("--plot", metavar="FILE", help="Draw them, as .svg, .png or .html.")
@language_option
@split_option
@costs_option
@selection_options
@threads_option
@format_option
@decimals_option(2)
@Writes(files=["pairs", "plot"])
def check(
    database: str,
    tests: tuple[Test, ...],
    pairs: str | None,
    plot: str | None,
    language: str | None,
    split: WordSplit,
    costs: str | None,
    selection: Selection,
    threads: int | None,
    format: Format,
    decimals: int,
) -> None:
    """Test how well the database predicts its own scores.

    Each judged target is left out in turn. The extrapolation test estimates its score from the other targets
    of its source, and the WER test takes its mWER against the other references.

    \b
    Examples:
      textgauge db check team.db --plot check.html
      textgauge db check team.db --test wer --in-file source.txt --pairs pairs.tsv
    """
    tests = tuple(chosen_tests(tests))
    if costs and "extrapolation" not in tests:
        raise InputError("--costs has no effect on the WER test, which counts edits. Leave it out.")
    if plot:
        plot_suffix(plot)

    def run() -> Report:
        with progress("targets") as update:
            result = check_database(
                database,
                selection=selection,
                language=language,
                split=split,
                costs=costs,
                encoding=selection.encoding,
                threads=threads,
                progress=update,
            )
        if pairs:
            write_consistency_pairs(result, file=pairs, tests=tests)
        if plot:
            write_consistency_plot(result, file=plot, tests=tests)
        return consistency_report(result, tests=tests, decimals=decimals)

    print_report(run, format)
