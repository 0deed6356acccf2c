import click

from textgauge.cli.destinations import Writes
from textgauge.cli.output import format_option, print_report, progress
from textgauge.judging.exchange.exporting import export_judgments
from textgauge.report.report import Format, Report
from textgauge.report.table import Cell, Table


@click.command()
@click.argument("database", metavar="DB")
@click.argument("file")
@click.option("-l", "--language", metavar="PAIR", help="Only this language pair. Aachen holds only one.")
@click.option("--keep-links", is_flag=True, help="Let the judges' links work in a copy, as for a backup.")
@format_option
@Writes(files=["file"])
def export(database: str, file: str, language: str | None, keep_links: bool, format: Format) -> None:
    """Write a database to a file, and say what its format cannot hold.

    A name ending in .xml gives EvalTrans's XML, .tsv or .csv the plain table, .db, .sqlite or .sqlite3 a
    copy, and .txt or .aachen the Aachen format. Add .gz, .xz or .bz2 to compress a text format.

    \b
    Examples:
      textgauge db export team.db backup.db --keep-links
      textgauge db export team.db team.etdb.xml
    """

    def run() -> Report:
        with progress("written") as update:
            made = export_judgments(
                database, file=file, language=language, keep_links=keep_links, progress=update
            )
        unit = "judgments" if made.format in ("tsv", "csv") else "targets"
        row: dict[str, Cell] = {"file": file, "format": made.format, unit: made.written}
        return Report(records=lambda: [row], tables=lambda: [Table(list(row), [list(row.values())])])

    print_report(run, format)
