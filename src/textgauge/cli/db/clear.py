import click

from textgauge.cli.db.confirmation import confirm, yes_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging.evaltrans import editing
from textgauge.report.report import Format
from textgauge.store.database import Database


@click.command()
@click.argument("path", metavar="DB")
@yes_option
@format_option
def clear(path: str, yes: bool, format: Format) -> None:
    """Delete everything in a database.

    \b
    Example:
      textgauge db clear scratch.db --yes
    """
    with Database(path) as database:
        print_report(lambda: editing.clear(database, confirm=None if yes else confirm).report(), format)
