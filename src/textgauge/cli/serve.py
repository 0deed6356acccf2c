import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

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


@contextmanager
def until_stopped() -> Iterator[None]:
    """`kill` and a closed terminal act as Ctrl-C does, so that uploads go and the database is one file."""
    before = {signal.SIGTERM: signal.signal(signal.SIGTERM, signal.default_int_handler)}
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # not under nohup
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command()
@click.argument("database", metavar="DB", type=Path)
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--public-url", metavar="URL", help="The address that judges use, such as that of an HTTPS proxy."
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
    with until_stopped():
        server.serve(
            database,
            host=host,
            port=port,
            public_url=public_url,
            upload_limit=upload_limit,
            on_start=announce,
        )
