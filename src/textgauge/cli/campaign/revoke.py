import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.evaltrans.listing import rows_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@click.argument("judge")
@format_option
def revoke(database: str, name: str, judge: str, format: Format) -> None:
    """End a judge's link. The judgments stay, and the open tasks go to the others.

    \b
    Example:
      textgauge campaign revoke team.db spring judge2
    """

    def run() -> Report:
        judges = campaigns.revoke_judge(database, name=name, judge=judge).judges
        rows = [(own.name, own.done, own.total, own.revoked) for own in judges]
        return rows_report(("judge", "done", "tasks", "revoked"), rows)

    print_report(run, format)
