from typing import Any

import click

from textgauge.bench.agreement import STATISTICS
from textgauge.bench.results import run_report
from textgauge.bench.run import run_benchmark
from textgauge.cli.destinations import Writes
from textgauge.cli.options import encoding_option, metric_option, seed_option, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.report.report import Format, Report


@click.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option("--data", metavar="DIR", multiple=True, help="A folder of data sets. Default: those fetched.")
@metric_option("NAME[:OPTION=VALUE...], `default` for the usual ones, or `neural`. Repeat, or use commas.")
@click.option("-o", "--output", metavar="DIR", help="Write processed, correlation and datacards here.")
@click.option(
    "--statistic",
    "statistics",
    metavar="NAME",
    multiple=True,
    help=f"Of {', '.join(STATISTICS)}. Default: pearson, kendall, and for pairs their own.",
)
@click.option(
    "--level",
    type=click.Choice(["segment", "system"]),
    default="segment",
    help="Correlate the examples' scores, or each system's means.",
)
@click.option(
    "--group",
    type=click.Choice(["none", "input", "item", "system"]),
    default="none",
    help="Correlate within each input (or item) or system, and average. Default: pool all examples.",
)
@click.option("--original", is_flag=True, help="Repeat BEAMetrics' faults, to compare with its paper.")
@click.option(
    "--resamples", type=int, default=1000, show_default=True, metavar="N", help="For intervals; 0 for none."
)
@seed_option
@click.option("--no-cache", is_flag=True, help="Neither read nor keep scores in the user's cache.")
@encoding_option
@threads_option
@format_option
@decimals_option(3)
@Writes(folders=["output"])
def run(
    datasets: tuple[str, ...],
    metrics: tuple[str, ...],
    group: Any,
    no_cache: bool,
    format: Format,
    decimals: int,
    **options: Any,
) -> None:
    """Correlate metrics with human judgments.

    A DATASET is a name from `textgauge bench list`, or a file of your own. By default all that are present
    run. Every metric runs with the first reference and with all.

    \b
    Examples:
      textgauge bench run -o results
      textgauge bench run summeval realsumm -m rouge2,chrf --group input
      textgauge bench run ratings.jsonl -m default,custom:file=mine.py -o results
    """

    def work() -> Report:
        with progress("scores") as update:
            found = run_benchmark(
                datasets,
                metrics=metrics or None,
                group="input" if group == "item" else group,
                cache=not no_cache,
                processes=True,
                progress=update,
                **options,
            )
        return run_report(found, decimals=decimals)

    print_report(work, format)
