from pathlib import Path

import click

from textgauge.bench.tables import bench_tables
from textgauge.bench.tables_report import tables_report, write_bench_page
from textgauge.cli.destinations import Writes
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.report.report import Format, Report


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option(
    "--statistic",
    "statistics",
    multiple=True,
    metavar="NAME",
    help="By default pearson and kendall. Repeats.",
)
@click.option("--html", type=Path, metavar="FILE", help="Also write the tables as a shaded page.")
@click.option(
    "--original", is_flag=True, help="Repeat the faults of the paper's tables, to compare with them."
)
@format_option
@decimals_option(1)
@Writes(files=["html"])
def tables(
    folder: Path,
    statistics: tuple[str, ...],
    html: Path | None,
    original: bool,
    format: Format,
    decimals: int,
) -> None:
    """Print the BEAMetrics paper's tables from the processed files in DIR, ours or the original's.

    \b
    Example:
      textgauge bench tables results --statistic pearson --format latex --html tables.html
    """

    def report() -> Report:
        with progress("files") as update:
            found = bench_tables(
                folder, statistics=statistics or ("pearson", "kendall"), original=original, progress=update
            )
        if html:
            write_bench_page(found, file=html, decimals=decimals)
        return tables_report(found, decimals)

    print_report(report, format)
