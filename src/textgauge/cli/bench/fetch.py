import click

from textgauge.bench.dataset import Dataset
from textgauge.bench.fetching import fetch_datasets, fetch_report
from textgauge.cli.output import format_option, print_report, progress
from textgauge.report.report import Format, Report


@click.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option("--data", metavar="DIR", help="Fill this folder instead of the cache.")
@format_option
def fetch(datasets: tuple[str, ...], data: str | None, format: Format) -> None:
    """Download data sets from their pinned origins, and show their terms.

    A DATASET is a set or a family. The default is every set that can be fetched. TEXTGAUGE_CACHE moves the
    cache, and TEXTGAUGE_MIRROR names a server to ask instead of GitHub.

    \b
    Examples:
      textgauge bench fetch asset summeval wmt16
      textgauge bench fetch --data benchmark-data
    """

    def announce(dataset: Dataset) -> None:
        click.echo(f"{dataset.name}: {dataset.card.terms}", err=True)

    def run() -> Report:
        with progress("bytes") as update:
            return fetch_report(fetch_datasets(datasets, data=data, announce=announce, progress=update))

    print_report(run, format)
