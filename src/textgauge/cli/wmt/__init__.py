import click

from textgauge.cli.group import LazyGroup


@click.group(cls=LazyGroup, package=__name__, names=["score", "check", "rank", "hybrids", "locate"])
def wmt() -> None:
    """Run the WMT metrics task.

    \b
    Example:
      textgauge wmt score wmt16-metrics-inputs-for-de-en.tar.bz2 -m bleu,chrf -o submission
    """
