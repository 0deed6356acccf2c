import click

from textgauge.bench.cards import list_datasets, list_report
from textgauge.cli.output import format_option, print_report
from textgauge.report.report import Format

data_option = click.option(
    "--data", metavar="DIR", multiple=True, help="A folder of data sets. Default: those fetched."
)


@click.command("list")
@data_option
@format_option
def list_(data: tuple[str, ...], format: Format) -> None:
    """Show which data sets are present, and how to get the rest.

    \b
    Examples:
      textgauge bench list
      textgauge bench list --data BEAMetrics/data
    """
    print_report(lambda: list_report(list_datasets(data=data)), format)
