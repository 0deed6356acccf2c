import click

from textgauge.cli.campaign.options import campaign_arguments, url_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import links_report
from textgauge.report.report import Format


@click.command("add-judge")
@campaign_arguments
@click.argument("judge", required=False)
@url_option
@format_option
def add_judge(database: str, name: str, judge: str | None, url: str, format: Format) -> None:
    """Add a judge, who takes over a share of the open tasks.

    \b
    Example:
      textgauge campaign add-judge team.db spring judge4
    """
    print_report(lambda: links_report([campaigns.add_judge(database, name=name, judge=judge)], url), format)
