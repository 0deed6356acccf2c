import warnings
from pathlib import Path

import click

from textgauge.report.table import printable
from textgauge.web import server

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=server.PORT,
    show_default=True,
    metavar="N",
    help="0 takes a free one.",
)


def announce(link: str) -> None:
    click.echo(f"The owner's secret link: {link}")
    click.echo("Open it in a browser. Ctrl-C stops the server.", err=True)


def _print_warning(message: Warning | str, *_: object) -> None:
    click.echo(f"warning: {printable(str(message))}", err=True)


@click.command()
@click.argument("database", metavar="DB", type=Path)
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--public-url",
    metavar="URL",
    help="The address that judges use, such as that of an HTTPS proxy. It may have a path.",
)
@click.option(
    "--upload-limit",
    type=click.IntRange(1),
    default=server.UPLOAD_LIMIT,
    show_default=True,
    metavar="MB",
    help="The most that one upload may hold.",
)
def serve(database: Path, port: int, host: str, public_url: str | None, upload_limit: int) -> None:
    """Judge translations in the browser. DB is created if absent.

    \b
    Example:
      textgauge serve team.db --port 8000
    """
    with warnings.catch_warnings():
        warnings.showwarning = _print_warning  # type: ignore[assignment]
        server.serve(
            database,
            host=host,
            port=port,
            public_url=public_url,
            upload_limit=upload_limit,
            on_start=announce,
        )
