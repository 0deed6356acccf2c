import shlex
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from textgauge.cli.output import decimals_option, format_option, print_report
from textgauge.cli.serve import announce, port_option, until_stopped
from textgauge.formats.writing import whole_file
from textgauge.model.errors import InputError, InputWarning
from textgauge.report.report import Format
from textgauge.report.scores import score_report
from textgauge.scoring.api import score_files

_SAMPLE = Path(__file__).parent.parent / "sample"
_SYSTEMS = ("fluent.txt", "literal.txt", "careless.txt")
_METRICS = "bleu,chrf,ter"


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
        _copy_sample(folder)
        _write_page(folder)
    if serve:
        _serve(folder, port)
        return
    home = folder or _SAMPLE
    shown = [shlex.quote(str((folder or Path()) / name)) for name in (*_SYSTEMS, "reference.txt")]
    click.echo(f"$ textgauge score {' '.join(shown[:-1])} -r {shown[-1]} -l de-en -m {_METRICS}\n", err=True)
    outputs = [home / name for name in _SYSTEMS]
    print_report(
        lambda: score_report(
            score_files(outputs, reference_files=home / "reference.txt", metrics=_METRICS, language="de-en"),
            decimals=decimals,
        ),
        format,
    )


def _serve(folder: Path | None, port: int) -> None:
    from textgauge.judging.demo import make_demo_database
    from textgauge.web import server

    server.require_extra()
    with until_stopped(), TemporaryDirectory(prefix="textgauge-") as passing:
        path = (folder or Path(passing)) / "demo.db"
        if not path.exists():
            make_demo_database(path, _SAMPLE, _SYSTEMS)
        kept = f"is kept in {path}" if folder else "ends with the server: -o DIR keeps it"
        click.echo(f"The sample's scores are model-labelled. What you judge {kept}.", err=True)
        server.serve(path, port=port, on_start=announce)


def _write_page(folder: Path) -> None:
    from textgauge.compare.api import compare_systems
    from textgauge.compare.page import write_compare_page

    path = folder / "compare.html"
    with TemporaryDirectory(prefix="textgauge-") as passing, warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # The page has them.
        scored = score_files(
            {name: _SAMPLE / name for name in _SYSTEMS},
            reference_files=_SAMPLE / "reference.txt",
            source_file=_SAMPLE / "source.txt",
            metrics=_METRICS,
            language="de-en",
            segments=True,
            keep_texts=True,
        )
        draft = Path(passing, path.name)
        write_compare_page(compare_systems(scored, baseline="literal.txt", all_pairs=True), file=draft)
        page = draft.read_bytes()
    try:
        taken = path.exists() and path.read_bytes() != page
    except OSError:
        taken = True
    if taken:
        click.echo(f"{path} was left as it is. Remove it to get the sample's page.\n", err=True)
        return
    with whole_file(path) as file:
        file.write(page)
    click.echo(f"Wrote {path}. Open it in a browser to see why the systems differ.\n", err=True)


def _copy_sample(folder: Path) -> None:
    contents = {folder / file.name: file.read_bytes() for file in sorted(_SAMPLE.glob("*.txt"))}
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(
                    "this file is not the sample's, and would be lost. Name another folder.", file=str(path)
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            with whole_file(path) as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a folder that can be written.", file=str(folder)) from None
