import os
from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.markup.options import halt_option, replace_option, scoring_options
from textgauge.cli.output import print_report, progress
from textgauge.markup.reports import run_report
from textgauge.markup.run import run_markup
from textgauge.report.report import Format, Report
from textgauge.report.table import printable


@click.command()
@click.option(
    "--datadir", metavar="DIR", help="A folder for each schema. Default: data, or else the example."
)
@click.option(
    "-o", "--outdir", metavar="DIR", default="out", show_default=True, help="For outputs and reports."
)
@replace_option
@click.option(
    "-e",
    "--engine",
    "engines",
    metavar="ENGINE",
    multiple=True,
    help="dummy, buggy or chat, with [:OPTION=VALUE...], or FILE.py. Repeat, or use commas. Default: dummy, "
    "and those of markup_engines/*_automarkup.py that cannot send anything.",
)
@click.option(
    "--automarkup-engines", metavar="GLOB", multiple=True, help="Python files with a class AutoMarkup."
)
@click.option("--filter-file", metavar="FILE", help="A glob on each line, for the ends of the inputs' paths.")
@click.option("--operation", metavar="OP", help="The references are NAME.OP.xml.")
@click.option(
    "--save-as-test-cases", is_flag=True, help="Save the output as the reference where there is none."
)
@halt_option
@scoring_options
@Writes(folders=["outdir"])
def run(format: Format, decimals: int, **options: Any) -> None:
    """Run every engine on every input, and score it with every metric.

    A schema's folder holds inputs NAME.txt, references NAME.xml (more as NAME.2.xml), and a prompt.txt.

    \b
    Examples:
      textgauge markup run
      textgauge markup run -e chat:model=local:base_url=http%3A//127.0.0.1%3A8080/v1 --replace
    """

    def report() -> Report:
        with progress("steps") as update:
            return run_report(run_markup(progress=update, **options), decimals)

    print_report(report, format)
    click.echo(f"The differences are in {printable(os.path.join(options['outdir'], 'index.html'))}", err=True)
