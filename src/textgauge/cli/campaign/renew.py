import click

from textgauge.cli.campaign.options import campaign_arguments, url_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import links_report
from textgauge.report.report import Format


@click.command()
@campaign_arguments
@click.argument("judge")
@url_option
@format_option
def renew(database: str, name: str, judge: str, url: str, format: Format) -> None:
    """Give a judge a new link, and end the old one.

    \b
    Example:
      textgauge campaign renew team.db spring judge2
    """
    print_report(lambda: links_report([campaigns.renew_link(database, name=name, judge=judge)], url), format)
