import click

from textgauge.bench.cards import cards_report, data_cards
from textgauge.cli.bench.list_ import data_option
from textgauge.cli.destinations import Writes
from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report, progress
from textgauge.report.report import Format, Report


@click.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@data_option
@click.option("-o", "--output", metavar="DIR", help="Also write each card there, as NAME.md.")
@encoding_option
@format_option
@Writes(folders=["output"])
def cards(
    datasets: tuple[str, ...], data: tuple[str, ...], output: str | None, encoding: str | None, format: Format
) -> None:
    """Describe data sets: their dimensions, scales, annotators and terms.

    A DATASET is a set, a family, or a data or plug-in file of your own. The default is every known set.

    \b
    Examples:
      textgauge bench cards summeval
      textgauge bench cards -o datacards
    """

    def run() -> Report:
        with progress("sets") as update:
            made = data_cards(datasets, data=data, output=output, encoding=encoding, progress=update)
        return cards_report(made)

    print_report(run, format)
