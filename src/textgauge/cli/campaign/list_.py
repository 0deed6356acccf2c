import click

from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import list_report
from textgauge.report.report import Format


@click.command("list")
@click.argument("database", metavar="DB")
@format_option
def list_(database: str, format: Format) -> None:
    """List the campaigns of a database.

    \b
    Example:
      textgauge campaign list team.db
    """
    print_report(lambda: list_report(campaigns.list_campaigns(database)), format)
