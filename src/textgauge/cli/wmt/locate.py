from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report
from textgauge.report.report import Format, Report
from textgauge.report.table import Cell, Table
from textgauge.wmt.locate import locate_judgments


@click.command()
@click.argument("package")
@click.option(
    "--human",
    metavar="FILE",
    multiple=True,
    required=True,
    help="NAME.human.PAIR, beside NAME.source.PAIR and NAME.mt-system.PAIR. Repeat for more pairs.",
)
@click.option("-o", "--output", required=True, metavar="FILE", help="The table, for `meta --human`.")
@encoding_option
@format_option
@Writes(files=["output"])
def locate(package: str, output: str, format: Format, **options: Any) -> None:
    """Give direct assessments their systems and segments.

    WMT released those of segments with their texts alone. This finds the texts in PACKAGE, so that
    submitted score files can be correlated with them.

    \b
    Example:
      textgauge wmt locate wmt16-de-en --human DAseg.newstest2016.human.de-en -o assessed.tsv
    """

    def run() -> Report:
        header = ["file", "language_pair", "judged", "found", "shared"]
        rows: list[list[Cell]] = [
            [own.file, own.language_pair, own.judged, len(own.judgments), own.shared]
            for own in locate_judgments(package, file=output, **options)
        ]
        notes = [
            "A shared text is in several places and is put at one, so do not rank systems by this table.",
            f"Wrote {output}",
        ]
        return Report(
            records=lambda: [dict(zip(header, row, strict=True)) for row in rows],
            tables=lambda: [Table(header, rows, notes)],
        )

    print_report(run, format)
