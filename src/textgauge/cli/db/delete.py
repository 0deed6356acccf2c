import click

from textgauge.cli.db.confirmation import confirm, yes_option
from textgauge.cli.db.selection import selection_options
from textgauge.cli.output import format_option, print_report
from textgauge.judging.evaltrans import editing
from textgauge.judging.evaltrans.selection import Selection
from textgauge.report.report import Format, Report
from textgauge.store.database import Database


@click.command()
@click.argument("path", metavar="DB")
@click.option("--source", type=int, metavar="N", help="Select among this source's targets, and delete those.")
@selection_options
@yes_option
@format_option
def delete(path: str, source: int | None, selection: Selection, yes: bool, format: Format) -> None:
    """Delete sources or targets, with their judgments and history.

    db list shows the same selection and changes nothing.

    \b
    Example:
      textgauge db delete team.db --in-file dev.txt --in-file test.txt --invert
      textgauge db delete team.db --source 12 --select 3,4
    """

    def run() -> Report:
        with Database(path) as database:
            ask = None if yes else confirm
            return editing.delete(database, selection=selection, source=source, confirm=ask).report()

    print_report(run, format)
