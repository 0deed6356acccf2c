"""`textgauge metrics`: the list of metrics and their options."""

import click

from textgauge.cli.terminal import prints_report
from textgauge.report.report import Report
from textgauge.report.scores import metrics_report
from textgauge.scoring.listing import list_metrics


@click.command()
@click.argument("names", metavar="[METRIC]...", nargs=-1)
@prints_report
def metrics(names: tuple[str, ...]) -> Report:
    """List the metrics, or the options of some.

    \b
    Examples:
      textgauge metrics
      textgauge metrics bleu custom:file=mine.py
    """
    return metrics_report(list_metrics(names or None), with_options=bool(names))
