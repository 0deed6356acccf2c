from dataclasses import replace

import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.db.confirmation import confirm
from textgauge.cli.output import format_option, print_report
from textgauge.core.errors import plural
from textgauge.judging import campaigns
from textgauge.judging.campaigns.manage import contribution
from textgauge.judging.campaigns.status import list_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@click.option(
    "--remove-judgments/--keep-judgments",
    default=None,
    help="Remove its judgments too, as of a trial. Default: ask, and with --yes keep them.",
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@format_option
def delete(database: str, name: str, remove_judgments: bool | None, yes: bool, format: Format) -> None:
    """Delete a campaign with its links, tasks and times, and if you wish with its judgments.

    \b
    Example:
      textgauge campaign delete team.db spring --remove-judgments --yes
    """
    if not yes:
        campaign, judged = campaigns.campaign(database, name=name), contribution(database, name=name)
        open_tasks = plural(campaign.tasks - campaign.done, "open task")
        loss = f"{plural(len(campaign.judges), 'link')} and {open_tasks}"
        confirm(loss + f", with the campaign's {judged}" * bool(remove_judgments and judged))
        if remove_judgments is None and judged:
            remove_judgments = click.confirm(f"Remove its {judged} too, for good?", err=True)

    def run() -> Report:
        deleted = campaigns.delete_campaign(database, name=name, remove_judgments=bool(remove_judgments))
        report = list_report([deleted], "Deleted")
        if remove_judgments or not deleted.done:
            return report
        notes = ["Its judgments stay. To remove them, use `textgauge campaign remove-judgments`."]
        return replace(report, tables=lambda: [replace(table, notes=notes) for table in report.tables()])

    print_report(run, format)
