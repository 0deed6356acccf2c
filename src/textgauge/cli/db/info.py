import click

from textgauge.cli.output import format_option, print_report
from textgauge.judging.evaltrans.listing import info_report
from textgauge.report.report import Format
from textgauge.store.database import Database


@click.command()
@click.argument("path", metavar="DB")
@format_option
def info(path: str, format: Format) -> None:
    """Count what a database holds, and show its scales.

    \b
    Example:
      textgauge db info team.db
    """
    with Database(path) as database:
        print_report(lambda: info_report(database), format)
