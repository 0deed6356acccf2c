"""The command line. A command parses its arguments, calls a public function, and prints a report.

There is a module for each command or group, which is imported when it runs. In a group's module, a command
imports what only it needs. Nothing is imported up here, so that Ctrl-C is quiet from the start.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from textgauge.cli.root import cli

__all__ = ["cli", "main"]


def main() -> None:
    """Run the `textgauge` program."""
    import signal

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # So far there is nothing to clean up.
    from textgauge.cli.process import run

    run()


def __getattr__(name: str) -> object:
    if name != "cli":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from textgauge.cli.root import cli

    return cli
