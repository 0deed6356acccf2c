import click

from textgauge.cli.group import LazyGroup


@click.group(cls=LazyGroup, package=__name__, names=["run", "score", "selftest"])
def markup() -> None:
    """Score engines that turn plain text into XML.

    \b
    Example:
      textgauge markup run --datadir data --catalog schemas/catalog.xml
      textgauge markup score output.xml -r reference.xml -m xater
    """
