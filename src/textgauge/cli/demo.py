import shlex
from pathlib import Path

import click

from textgauge.cli.output import decimals_option, format_option, print_report
from textgauge.cli.serve import announce, port_option
from textgauge.compare.demo import METRICS, SAMPLE, SYSTEMS, write_demo
from textgauge.io.output import temporary_folder
from textgauge.report.report import Format
from textgauge.report.scores import score_report
from textgauge.scoring.api import score_files


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=Path,
    metavar="DIR",
    help="Also put the sample's files here, and a page on them.",
)
@click.option("--serve", is_flag=True, help="Judge the sample in the browser. With -o, the database is kept.")
@port_option
@format_option
@decimals_option(2)
def demo(folder: Path | None, serve: bool, port: int, format: Format, decimals: int) -> None:
    """Score a small German-English sample, or judge it.

    \b
    Example:
      textgauge demo -o sample
      textgauge demo --serve
    """
    if folder is not None:
        click.echo(f"{write_demo(folder)}\n", err=True)
    if serve:
        _serve(folder, port)
        return
    home = folder or SAMPLE
    shown = [shlex.quote(str((folder or Path()) / name)) for name in (*SYSTEMS, "reference.txt")]
    click.echo(f"$ textgauge score {' '.join(shown[:-1])} -r {shown[-1]} -l de-en -m {METRICS}\n", err=True)
    outputs = [home / name for name in SYSTEMS]
    print_report(
        lambda: score_report(
            score_files(outputs, reference_files=home / "reference.txt", metrics=METRICS, language="de-en"),
            decimals=decimals,
        ),
        format,
    )


def _serve(folder: Path | None, port: int) -> None:
    from textgauge.judging.demo import make_demo_database
    from textgauge.web import server

    server.require_extra()
    with temporary_folder() as passing:
        path = (folder or passing) / "demo.db"
        if not path.exists():
            make_demo_database(path, SAMPLE, SYSTEMS)
        kept = f"is kept in {path}" if folder else "ends with the server: -o DIR keeps it"
        click.echo(f"The sample's scores are model-labelled. What you judge {kept}.", err=True)
        server.serve(path, port=port, on_start=announce)
