import click

from textgauge.cli.db.selection import selection_options
from textgauge.cli.output import format_option, print_report
from textgauge.judging.evaltrans import listing
from textgauge.judging.evaltrans.selection import Selection
from textgauge.report.report import Format, Report
from textgauge.store.database import Database


@click.command("list")
@click.argument("path", metavar="DB")
@click.option("--source", type=int, metavar="N", help="List this source's targets, and select among those.")
@click.option("--history", is_flag=True, help="List every judgment with its time, superseded ones too.")
@click.option("-l", "--language", metavar="PAIR", help="Only this language pair, and what names none.")
@selection_options
@format_option
def list_(
    path: str, source: int | None, history: bool, language: str | None, selection: Selection, format: Format
) -> None:
    """List the sources, one source's targets, or the history.

    \b
    Example:
      textgauge db list team.db --in-file source.txt
      textgauge db list team.db --source 12
    """

    def run() -> Report:
        with Database(path) as database, database.snapshot():
            if history:
                events = listing.selected_history(
                    database, source=source, selection=selection, language=language
                )
                return listing.history_report(events)
            if source is None:
                return listing.sources_report(database, selection=selection, language=language)
            return listing.source_report(database, source, selection=selection, language=language)

    print_report(run, format)
