from typing import Any, get_args

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import ScoringCommand, input_options
from textgauge.cli.options import refuse_idle
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.cli.resampling import RESAMPLING, resampling_options
from textgauge.compare.api import compare_systems
from textgauge.compare.report import comparison_report
from textgauge.compare.settings import Correction, Test, check_settings
from textgauge.core.errors import InputError
from textgauge.report.report import Format, Report
from textgauge.scoring.api import score_files

_OF_THE_TEST = (*RESAMPLING, "test", "baseline", "all_pairs", "correction", "alpha")
_OF_FILES_ONLY = (
    "test_set",
    "reference_set",
    "dimensions",
    "lower_is_better",
    "higher_is_better",
    "own_segments",
    "mqm_weights",
    "exclude",
)
_OF_BOTH = ("language", "documents_file", "encoding")


@click.command(cls=ScoringCommand)
@click.argument("outputs", metavar="OUTPUT...", nargs=-1)
@input_options
@click.option(
    "--test",
    type=click.Choice(get_args(Test)),
    default="bootstrap",
    show_default=True,
    help="Paired, and two-sided.",
)
@click.option("--baseline", metavar="SYSTEM", help="Default: the first.")
@click.option("--all-pairs", is_flag=True, help="Test every pair, and rank the systems in clusters.")
@click.option(
    "--correction",
    type=click.Choice(get_args(Correction)),
    default="holm",
    show_default=True,
    help="For the number of pairs.",
)
@click.option("--alpha", type=float, default=0.05, show_default=True, help="Significance level.")
@resampling_options
@click.option("--html", metavar="FILE", help="Also write a page that shows why the systems differ.")
@click.option(
    "--scores",
    metavar="FILE",
    multiple=True,
    help="Segment scores or judgments, in place of outputs. Repeat for more.",
)
@click.option("--test-set", metavar="NAME", help="For --scores: only this test set.")
@click.option("--reference-set", metavar="NAME", help="For --scores: only scores against these references.")
@click.option(
    "--dimension",
    "dimensions",
    metavar="NAME",
    multiple=True,
    help="For --scores: of the judgments, such as raw or z.",
)
@click.option(
    "--lower-is-better",
    metavar="METRIC",
    multiple=True,
    help="For --scores: a metric or dimension whose file does not say.",
)
@click.option("--higher-is-better", metavar="METRIC", multiple=True, help="For --scores: likewise.")
@click.option(
    "--own-segments",
    is_flag=True,
    help="For --scores: take each mean over the system's own segments, if they were drawn at random.",
)
@click.option("--mqm-weights", metavar="TEXT", help="For --scores: the weights of MQM errors, as for meta.")
@click.option("--exclude", metavar="PATTERN", multiple=True, help="For --scores: leave out these systems.")
@format_option
@decimals_option(None)
@Writes(files=["html"])
def compare(
    outputs: tuple[str, ...],
    scores: tuple[str, ...],
    html: str | None,
    format: Format,
    decimals: int | None,
    **options: Any,
) -> None:
    """Test whether systems differ, and see why.

    The inputs are those of `score`, or else --scores.

    \b
    Examples:
      textgauge compare base.txt new.txt -r reference.txt -s source.txt -l de-en --html report.html
      textgauge compare *.hyp -r reference.txt --all-pairs --documents documents.tsv --by domain
      textgauge compare --scores judgments.csv --test randomization
    """
    if bool(outputs) == bool(scores):
        raise InputError("give either the systems' outputs or --scores FILE. See textgauge compare --help.")
    settings = {name: options.pop(name) for name in _OF_THE_TEST}
    check_settings(**settings)
    if scores:
        refuse_idle(set(options) - {*_OF_FILES_ONLY, *_OF_BOTH}, "with --scores")
    else:
        refuse_idle(_OF_FILES_ONLY, "without --scores")
    of_files = {name: options.pop(name) for name in _OF_FILES_ONLY}

    def run() -> Report:
        if scores:
            with progress("resamples") as update:
                shared = {name: options[name] for name in _OF_BOTH}
                comparison = compare_systems(scores, progress=update, **settings, **of_files, **shared)
        else:
            with progress("segments") as update:
                options["metrics"] = options["metrics"] or None
                results = score_files(
                    outputs, segments=True, keep_texts=html is not None, progress=update, **options
                )
            if html is not None and len(results) == 1:
                refuse_idle(set(_OF_THE_TEST) - set(RESAMPLING), "with one system")
                settings["test"] = None
            with progress("resamples") as update:
                comparison = compare_systems(results, progress=update, **settings)
        if html is not None:
            from textgauge.compare.page import write_compare_page

            with progress("steps of the page") as update:
                write_compare_page(comparison, file=html, progress=update)
        return comparison_report(comparison, decimals=decimals)

    print_report(run, format)
