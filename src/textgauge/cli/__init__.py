"""The command line. Commands parse, call and print.

Nothing is imported up here, so that Ctrl-C is taken care of from the start.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from textgauge.cli.root import cli

__all__ = ["cli", "main"]


def main() -> None:
    import signal

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # So far there is nothing to tidy up.
    from textgauge.cli.process import run

    run()


def __getattr__(name: str) -> object:
    if name != "cli":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from textgauge.cli.root import cli

    return cli
