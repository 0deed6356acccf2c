from pathlib import Path
from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.options import alias_option, encoding_option, seed_option
from textgauge.cli.output import format_option, print_report, progress
from textgauge.report.report import Format, Report
from textgauge.report.table import Cell, Table
from textgauge.wmt.hybrids import HUMAN_FILE, write_hybrids


@click.command()
@click.argument("package")
@click.option(
    "-n", "count", type=int, default=10_000, show_default=True, metavar="N", help="Hybrids for each test set."
)
@click.option("-o", "--output", required=True, metavar="DIR", help="A new folder.")
@click.option(
    "--human", metavar="FILE", multiple=True, help=f"Judgments of segments; the hybrids' go to {HUMAN_FILE}."
)
@click.option("-l", "--language", metavar="PAIR", help="Only this language pair.")
@alias_option
@seed_option
@encoding_option
@format_option
@Writes(folders=["output"])
def hybrids(package: str, format: Format, **options: Any) -> None:
    """Make hybrid systems, each from two of a package's real ones.

    To correlate hybrids without writing their text, see `textgauge meta --hybrids`.

    \b
    Example:
      textgauge wmt hybrids wmt16-de-en -n 1000 --human wmt16.deu-eng.csv -o hybrids
    """

    def run() -> Report:
        with progress("hybrids") as update:
            made = write_hybrids(package, progress=update, **options)
        header = ["test_set", "language_pair", "systems", "hybrids"]
        rows: list[list[Cell]] = [
            [own.test_set, own.language_pair, len(own.systems), options["count"]] for own in made
        ]
        notes = [f"Human scores: {Path(options['output'], HUMAN_FILE)}"] if options["human"] else []
        return Report(
            records=lambda: [dict(zip(header, row, strict=True)) for row in rows],
            tables=lambda: [Table(header, rows, notes)],
        )

    print_report(run, format)
