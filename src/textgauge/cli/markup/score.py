from typing import Any

import click

from textgauge.cli.markup.options import scoring_options
from textgauge.cli.output import print_report
from textgauge.markup.reports import score_report
from textgauge.markup.scoring import score_markup
from textgauge.report.report import Format


@click.command()
@click.argument("hypothesis")
@click.option(
    "-r",
    "--reference",
    "reference_files",
    metavar="FILE",
    multiple=True,
    help="Repeat for more. The best counts.",
)
@click.option(
    "-s", "--source", "source_file", metavar="FILE", help="The plain text, for metrics that read it."
)
@scoring_options
def score(hypothesis: str, format: Format, decimals: int, **options: Any) -> None:
    """Score one XML document.

    \b
    Examples:
      textgauge markup score output.xml -r reference.xml --catalog catalog.xml
      textgauge markup score output.xml -r reference.xml -m xater,bleu --format json
    """
    print_report(lambda: score_report(score_markup(hypothesis, **options), decimals), format)
