import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.db.confirmation import confirm
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.report import list_report
from textgauge.model.errors import plural
from textgauge.report.report import Format


@click.command()
@campaign_arguments
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@format_option
def delete(database: str, name: str, yes: bool, format: Format) -> None:
    """Delete a campaign with its links, tasks and times. Its judgments stay.

    \b
    Example:
      textgauge campaign delete team.db spring --yes
    """
    if not yes:
        own = campaigns.campaign(database, name=name)
        confirm(f"{plural(len(own.judges), 'link')} and {plural(own.tasks - own.done, 'open task')}")
    print_report(lambda: list_report([campaigns.delete_campaign(database, name=name)], "Deleted"), format)
