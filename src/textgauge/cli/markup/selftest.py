from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.markup.options import halt_option, replace_option, scoring_options
from textgauge.cli.output import print_report
from textgauge.markup.reports import selftest_report
from textgauge.markup.scoring import selftest_markup
from textgauge.report.report import Format


@click.command()
@click.option("--datadir", metavar="DIR", help="The documents. Default: test_metrics, or else the example.")
@click.option(
    "-o", "--outdir", metavar="DIR", default="out/test_metrics", show_default=True, help="For side files."
)
@replace_option
@halt_option
@scoring_options
@Writes(folders=["outdir"])
def selftest(format: Format, decimals: int, **options: Any) -> None:
    """See what the metrics make of extreme documents.

    Each P.NAME.xml is scored against the P.reference.xml beside it. Only an identical one should do well.

    \b
    Example:
      textgauge markup selftest -m xater,validation,bleu
    """
    print_report(lambda: selftest_report(selftest_markup(**options), decimals), format)
