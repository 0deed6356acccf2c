import shlex
import warnings
from pathlib import Path

import click

from textgauge.cli.output import decimals_option, format_option, print_report
from textgauge.cli.serve import announce, port_option
from textgauge.formats.writing import scratch_folder, whole_folder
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
        with whole_folder(folder) as draft:
            _copy_sample(draft, folder)
            note = _write_page(draft / "compare.html", folder / "compare.html")
        click.echo(f"{note}\n", err=True)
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
    with scratch_folder() as passing:
        path = (folder or passing) / "demo.db"
        if not path.exists():
            make_demo_database(path, _SAMPLE, _SYSTEMS)
        kept = f"is kept in {path}" if folder else "ends with the server: -o DIR keeps it"
        click.echo(f"The sample's scores are model-labelled. What you judge {kept}.", err=True)
        server.serve(path, port=port, on_start=announce)


def _write_page(draft: Path, path: Path) -> str:
    from textgauge.compare.api import compare_systems
    from textgauge.compare.page import write_compare_page

    with warnings.catch_warnings():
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
        write_compare_page(compare_systems(scored, baseline="literal.txt", all_pairs=True), file=draft)
    if _differs(path, draft):
        draft.unlink()
        return f"{path} was left as it is. Remove it to get the sample's page."
    return f"Wrote {path}. Open it in a browser to see why the systems differ."


def _copy_sample(draft: Path, folder: Path) -> None:
    for file in sorted(_SAMPLE.glob("*.txt")):
        if _differs(path := folder / file.name, file):
            raise InputError(
                "this file is not the sample's, and would be lost. Name another folder.", file=str(path)
            )
        (draft / file.name).write_bytes(file.read_bytes())


def _differs(path: Path, ours: Path) -> bool:
    try:
        return path.exists() and not (path.is_file() and path.read_bytes() == ours.read_bytes())
    except OSError:
        return True
