"""The options that choose sources."""

from functools import wraps

import click

from textgauge.cli.options import Command, encoding_option
from textgauge.judging.evaltrans.selection import Selection


def selection_options(command: Command) -> Command:
    """--select, --in-file, --invert and --encoding. The command receives them as `selection`."""

    @click.option(
        "-n",
        "--select",
        "numbers",
        metavar="NUMBERS",
        multiple=True,
        help="Select these, as in 3,5,10-20,100-.",
    )
    @click.option(
        "--in-file",
        "files",
        metavar="FILE",
        multiple=True,
        help="Select the sentences that are lines of this file. Repeat to select more.",
    )
    @click.option("--invert", is_flag=True, help="Select all the others instead.")
    @encoding_option
    @wraps(command)
    def selecting(
        numbers: tuple[str, ...], files: tuple[str, ...], invert: bool, encoding: str | None, **others: object
    ) -> None:
        command(selection=Selection(numbers=numbers, files=files, invert=invert, encoding=encoding), **others)

    return selecting
