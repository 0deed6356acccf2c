"""`textgauge serve`: the web pages of a database."""

import warnings
from pathlib import Path
from typing import Any

import click

from textgauge.cli.terminal import print_warning
from textgauge.web import server

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=server.PORT,
    show_default=True,
    metavar="N",
    help="0 takes a free one.",
)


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
def serve(database: Path, **options: Any) -> None:
    """Judge translations in the browser. DB is created if absent.

    \b
    Example:
      textgauge serve team.db --port 8000
    """
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_warning(str(message))
        server.serve(database, on_start=print_owner_link, **options)


def print_owner_link(link: str) -> None:
    click.echo(f"The owner's secret link: {link}")
    click.echo("Open it in a browser. Ctrl-C stops the server.", err=True)
