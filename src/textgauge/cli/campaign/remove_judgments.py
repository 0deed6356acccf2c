from dataclasses import asdict

import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.db.confirmation import confirm, yes_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging.campaigns import manage
from textgauge.judging.evaltrans.listing import rows_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@click.option(
    "--judge", metavar="NAME", help="Only this judge's. The link ends, and the others get the tasks."
)
@yes_option
@format_option
def remove_judgments(database: str, name: str, judge: str | None, yes: bool, format: Format) -> None:
    """Remove a trial's judgments or a bad judge's, and open their tasks again.

    The campaign may have been deleted. With --judge, the NAME "" means the work outside campaigns.

    \b
    Example:
      textgauge campaign remove-judgments team.db spring --judge judge2 --yes
    """
    if not yes and (judged := manage.contribution(database, name=name, judge=judge)):
        confirm(str(judged))

    def run() -> Report:
        removed = asdict(manage.remove_judgments(database, name=name, judge=judge))
        return rows_report(list(removed), [list(removed.values())], "Removed")

    print_report(run, format)
