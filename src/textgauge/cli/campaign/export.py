import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.destinations import Writes
from textgauge.cli.output import format_option, print_report
from textgauge.judging import campaigns
from textgauge.judging.evaltrans.listing import rows_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@click.argument("file")
@format_option
@Writes(files=["file"])
def export(database: str, name: str, file: str, format: Format) -> None:
    """Write the results to a .csv or .tsv file that `meta` reads, and for rankings `wmt rank`.

    \b
    Example:
      textgauge campaign export team.db spring results.csv
    """

    def run() -> Report:
        return rows_report(
            ("file", "rows"), [(file, campaigns.export_campaign(database, name=name, file=file))]
        )

    print_report(run, format)
