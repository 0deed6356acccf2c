"""The options for intervals and breakdowns, which `score` and `compare` share."""

from collections.abc import Callable
from typing import get_args

import click

from textgauge.cli.options import Command, seed_option, with_options
from textgauge.compare.settings import Label
from textgauge.core.options import Unit

RESAMPLING = ("by", "resample", "resamples", "seed")

resample_option = click.option(
    "--resample",
    type=click.Choice(get_args(Unit)),
    help="What is resampled as one. Default: documents if known, or else blocks, which are runs of lines.",
)


def resampling_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option(
            "--by",
            type=click.Choice(get_args(Label)),
            help="Also give results for each of these, and their mean.",
        ),
        resample_option,
        click.option("--resamples", type=int, metavar="N", help="Default: 1,000, or what the test needs."),
        seed_option,
    ]
    return with_options(command, options)
