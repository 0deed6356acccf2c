import click

from textgauge.cli.campaign.options import campaign_arguments, url_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import links_report
from textgauge.report.report import Format


@click.command()
@campaign_arguments
@url_option
@format_option
def links(database: str, name: str, url: str, format: Format) -> None:
    """Show each judge's secret link.

    \b
    Example:
      textgauge campaign links team.db spring --url https://judge.example.org
    """
    print_report(lambda: links_report(campaigns.campaign(database, name=name).judges, url), format)
