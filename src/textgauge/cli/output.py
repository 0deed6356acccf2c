"""What all commands share in printing: the format, warnings and progress."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, get_args

import click

from textgauge.core.errors import InputWarning
from textgauge.io.progress import listening
from textgauge.io.signals import raise_if_interrupted
from textgauge.report.report import Format, Report
from textgauge.report.table import printable

if TYPE_CHECKING:
    from rich.progress import Progress

format_option = click.option(
    "-f",
    "--format",
    type=click.Choice(get_args(Format), case_sensitive=False),
    default="text",
    help="Output format.",
)


def decimals_option(default: int | None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    help = "Decimals in text, Markdown and LaTeX. JSON and TSV are never rounded."
    return click.option(
        "-w", "--decimals", type=click.IntRange(0, 17), default=default, metavar="N", help=help
    )


def print_report(make: Callable[[], Report], format: Format) -> None:
    """Run the work, print what it warned of to standard error, and its report to standard output."""
    # What a user's metric prints must not end up among the results.
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always", InputWarning)
        report = make()
    raise_if_interrupted()
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    for message in messages:
        click.echo(f"warning: {printable(message)}", err=True)
    report.write(format, sys.stdout, messages)
    sys.stdout.flush()


@contextmanager
def progress(unit: str) -> Iterator[Callable[..., None]]:
    """Gives a function of (done, total=None). A bar shows on a terminal, once the work takes a while."""
    bars: list[Progress] = []
    state: tuple[int, int | None] = (0, None)
    step = ("", 0, 0)  # of a slow metric, which gets a bar of its own

    def update(done: int, total: int | None = None) -> None:
        nonlocal state
        state = (done, total)
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    def update_step(work: str, done: int, total: int) -> None:
        nonlocal step
        step = (work, done, total)
        for bar in bars:
            text = f"of {total:,} {printable(work)}"
            bar.update(bar.task_ids[1], description=text, completed=done, total=total, visible=done < total)

    def show() -> None:
        bars.append(_bar(unit))
        update(*state)
        update_step(*step)
        bars[0].start()
        bars[0].console.show_cursor()  # A command that is stopped could not bring it back.

    if not sys.stderr.isatty():
        yield update
        return
    timer = threading.Timer(0.5, show)
    timer.start()
    try:
        with listening(update_step):
            yield update
    finally:
        timer.cancel()
        timer.join()
        for bar in bars:
            bar.stop()


def _bar(unit: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bar = Progress(
        BarColumn(),
        TextColumn("{task.completed:,} {task.description}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task(unit, total=None)
    bar.add_task("", visible=False)
    return bar
