from typing import Any, get_args

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import force_option
from textgauge.cli.meta_options import resampling_unit_options
from textgauge.cli.options import alias_option, encoding_option, metric_option, seed_option, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.meta.api import correlate
from textgauge.meta.contest import Test
from textgauge.meta.presets import PRESETS, Level
from textgauge.report.meta import meta_report
from textgauge.report.report import Format, Report
from textgauge.stats.method import STATISTICS


@click.command()
@click.argument("files", metavar="[SCORE_FILE]...", nargs=-1)
@click.option(
    "--human", metavar="FILE", multiple=True, required=True, help="Judgments. Repeat for more files."
)
@metric_option("Score the judged texts with this.")
@click.option("-s", "--source", "source_file", metavar="FILE", help="For -m: the sources of the references.")
@click.option(
    "-r", "--reference", "reference_files", metavar="FILE", multiple=True, help="For -m: references."
)
@click.option("-l", "--language", metavar="PAIR", help="Only this language pair.")
@click.option("--test-set", metavar="NAME", help="Only this test set.")
@click.option("--reference-set", metavar="NAME", help="Only scores against these references.")
@click.option("--track", metavar="NAME", help="Only scores for this track of the WMT task, or for any.")
@click.option(
    "--dimension", "dimensions", metavar="NAME", multiple=True, help="Of the judgments, such as raw or z."
)
@click.option("--level", type=click.Choice(get_args(Level)), help="Default: the finest that the files have.")
@click.option(
    "--statistic",
    "statistics",
    metavar="NAME",
    multiple=True,
    help=f"Of {', '.join(STATISTICS)}. Repeat, or list with commas.",
)
@click.option(
    "--group",
    "groups",
    metavar="none|item|system",
    multiple=True,
    help="Correlate within these groups, and average.",
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    help="That year's statistics, threshold and filters.",
)
@click.option("--threshold", type=float, help="For the taus: human scores that differ by less are no pair.")
@click.option(
    "--exclude", metavar="PATTERN", multiple=True, help="Leave out these systems, such as 'Human*'."
)
@alias_option
@click.option(
    "--lower-is-better",
    metavar="METRIC",
    multiple=True,
    help="A metric or dimension whose file does not say.",
)
@click.option(
    "--mqm-weights",
    metavar="TEXT",
    help="Weights of raw MQM errors: a year's, as in 2023, or changes to them, as in critical=10 or "
    "2020,minor/style=0.5. Default: those of the year that the file shows.",
)
@force_option
@click.option(
    "--hybrids", type=int, metavar="N", help="Correlate N hybrid systems, drawn from segment statistics."
)
@click.option("--ci", is_flag=True, help="Add 95% bootstrap intervals.")
@click.option(
    "--test",
    type=click.Choice(get_args(Test)),
    help="Test all pairs of metrics, and cluster them. auto: Williams for Pearson at the system level "
    "and under a preset, else permutation.",
)
@resampling_unit_options
@click.option(
    "--resamples",
    type=int,
    default=1000,
    show_default=True,
    metavar="N",
    help="For intervals and permutation tests.",
)
@click.option(
    "--alpha", type=float, default=0.05, show_default=True, help="Significance level of the clusters."
)
@seed_option
@click.option("--html", metavar="FILE", help="Also write a page with plots. Implies --ci and --test auto.")
@encoding_option
@threads_option
@format_option
@decimals_option(3)
@Writes(files=["html"])
def meta(files: tuple[str, ...], html: str | None, format: Format, decimals: int, **options: Any) -> None:
    """Correlate metrics' scores with human judgments.

    Formats are told by content, and rows are joined by key.

    \b
    Examples:
      textgauge meta submission/*.seg.score.gz --human wmt16.deu-eng.csv --preset wmt16
      textgauge meta scores.json --human mqm.tsv --statistic acc-eq --group item --html report.html
      textgauge meta --human team.db -m bleu,chrf -s source.txt -r reference.txt
    """
    if html is not None:
        options |= {"ci": True, "test": options["test"] or "auto"}

    def run() -> Report:
        with progress("intervals and tests") as update:
            correlations = correlate(files, progress=update, **options)
        if html is not None:
            from textgauge.report.meta_page import write_meta_page

            write_meta_page(correlations, file=html)
        return meta_report(correlations, decimals=decimals)

    print_report(run, format)
