from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import cluster_option, force_option
from textgauge.cli.options import encoding_option, metric_options, threads_option
from textgauge.cli.output import format_option, print_report, progress
from textgauge.report.report import Format, Report
from textgauge.wmt.score import score_package
from textgauge.wmt.submission_report import submission_report
from textgauge.wmt.tracks import TRACKS


@click.command()
@click.argument("package")
@metric_options
@click.option("-o", "--output", metavar="DIR", required=True, help="Folder for the score files.")
@click.option(
    "-l",
    "--language",
    "language",
    metavar="PAIR",
    multiple=True,
    help="Score only this language pair. Repeat, or list with commas. Default: all.",
)
@click.option(
    "--track",
    "tracks",
    metavar="NAME",
    multiple=True,
    help=f"Mark the scores of this track's level and test set as meant for it: {', '.join(TRACKS)}.",
)
@click.option(
    "--tracks-only", is_flag=True, help="Write no other rows, so that runs for several tracks can be joined."
)
@click.option("--first-reference", is_flag=True, help="Use only the first reference. Default: all of them.")
@click.option("--statistics", metavar="FILE", help="Also save the real systems' segment statistics.")
@force_option
@encoding_option
@threads_option
@cluster_option
@format_option
@Writes(files=["statistics"], folders=["output"])
def score(package: str, metrics: tuple[str, ...], format: Format, **options: Any) -> None:
    """Score a package of the metrics task, and write the files to submit.

    PACKAGE is a folder or a tar archive, with files named as WMT names them. For each metric this writes
    METRIC.sys.score.gz (all systems) and METRIC.seg.score.gz (all but hybrids), with error metrics negated.
    As in the task's published results, texts are scored as they stand, unless you give --normalize.

    \b
    Examples:
      textgauge wmt score wmt16-metrics-inputs-for-de-en.tar.bz2 -m bleu,chrf -o submission
      textgauge wmt score inputs -l en-fi -m custom:file=mine.py:name=Mine --track RRsysNews -o submission
    """

    def run() -> Report:
        with progress("systems") as update:
            submission = score_package(package, metrics=metrics or None, progress=update, **options)
        return submission_report(submission)

    print_report(run, format)
