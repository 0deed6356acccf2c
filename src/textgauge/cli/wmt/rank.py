from typing import Any, get_args

import click

from textgauge.cli.meta_options import resampling_unit_options
from textgauge.cli.options import encoding_option, seed_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.report.report import Format, Report
from textgauge.stats.ranking import RUNS, RankingMethod
from textgauge.wmt.rank import rank_systems
from textgauge.wmt.rank_report import rank_report


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-l", "--language", metavar="PAIR", help="Only this language pair. Default: each on its own.")
@click.option(
    "--method",
    type=click.Choice(get_args(RankingMethod), case_sensitive=False),
    default="trueskill",
    help="How comparisons become scores. Default: trueskill, as at WMT16.",
)
@click.option("--runs", type=int, default=RUNS, metavar="N", help=f"Bootstrap runs. Default: {RUNS}.")
@resampling_unit_options
@seed_option
@encoding_option
@format_option
@decimals_option(3)
def rank(files: tuple[str, ...], format: Format, decimals: int, **options: Any) -> None:
    """Rank systems from human rankings, and measure the judges' agreement.

    A FILE holds WMT's relative rankings: CSV, collapsed CSV or Appraise's XML. Systems get a score, a range
    of ranks, and a cluster with those that they cannot be told from.

    \b
    Examples:
      textgauge wmt rank wmt16.deu-eng.csv
      textgauge wmt rank wmt16.xml.gz -l cs-en --method expected-wins --format tsv > human.tsv
    """

    def run() -> Report:
        with progress("comparisons") as update:
            return rank_report(rank_systems(files, progress=update, **options), decimals=decimals)

    print_report(run, format)
