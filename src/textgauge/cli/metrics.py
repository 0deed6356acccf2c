import click

from textgauge.cli.output import format_option, print_report
from textgauge.report.metrics import metrics_report
from textgauge.report.report import Format
from textgauge.scoring.listing import list_metrics


@click.command()
@click.argument("names", metavar="[METRIC]...", nargs=-1)
@format_option
def metrics(names: tuple[str, ...], format: Format) -> None:
    """List the metrics, or the options of some.

    \b
    Examples:
      textgauge metrics
      textgauge metrics bleu custom:file=mine.py
    """
    print_report(lambda: metrics_report(list_metrics(names or None), with_options=bool(names)), format)
