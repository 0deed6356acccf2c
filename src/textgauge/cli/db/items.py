import click

from textgauge.cli.db.confirmation import confirm, yes_option
from textgauge.cli.output import format_option, print_report
from textgauge.judging.evaltrans.editing import edit_items
from textgauge.judging.evaltrans.listing import items_report
from textgauge.report.report import Format, Report
from textgauge.store.database import Database


@click.command()
@click.argument("path", metavar="DB")
@click.argument("source", type=int)
@click.option("--add", metavar="TEXT", multiple=True, help="Add an item at the end.")
@click.option("--edit", type=(int, str), metavar="ITEM TEXT", multiple=True, help="Reword an item.")
@click.option("--delete", type=int, metavar="ITEM", multiple=True, help="Delete an item and its verdicts.")
@click.option(
    "--move", type=(int, int), metavar="ITEM TO", multiple=True, help="Move one, with its verdicts."
)
@yes_option
@format_option
def items(
    path: str,
    source: int,
    add: tuple[str, ...],
    edit: tuple[tuple[int, str], ...],
    delete: tuple[int, ...],
    move: tuple[tuple[int, int], ...],
    yes: bool,
    format: Format,
) -> None:
    """Show or edit the information items of a source.

    SOURCE is its number. ITEM is a position from 0, as it was before the command. Options can be repeated.

    \b
    Example:
      textgauge db items team.db 12 --add "the ferry" --add "at noon"
      textgauge db items team.db 12 --move 1 0
    """

    def run() -> Report:
        with Database(path) as database:
            ask = None if yes else confirm
            return items_report(
                edit_items(
                    database, source=source, add=add, edit=dict(edit), delete=delete, move=move, confirm=ask
                )
            )

    print_report(run, format)
