import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.inputs import force_option
from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import list_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@click.argument("files", metavar="REF...", nargs=-1, required=True)
@encoding_option
@force_option
@format_option
def references(
    database: str, name: str, files: tuple[str, ...], encoding: str | None, force: bool, format: Format
) -> None:
    """Give a campaign its references, against which `status` scores the outputs. They replace any it had.

    \b
    Example:
      textgauge campaign references team.db spring reference.txt
    """

    def run() -> Report:
        changed = campaigns.add_references(
            database, name=name, reference_files=files, encoding=encoding, force=force
        )
        return list_report([changed])

    print_report(run, format)
