"""The options for intervals and breakdowns, which `score` and `compare` share."""

from collections.abc import Callable
from typing import get_args

import click

from textgauge.cli.options import Command, seed_option, with_options
from textgauge.compare.settings import Label, Unit

RESAMPLING = ("by", "resample", "resamples", "seed")


def resampling_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option(
            "--by",
            type=click.Choice(get_args(Label)),
            help="Also give results for each of these, and their mean.",
        ),
        click.option(
            "--resample",
            type=click.Choice(get_args(Unit)),
            default="segment",
            show_default=True,
            help="What is drawn or swapped as one.",
        ),
        click.option("--resamples", type=int, metavar="N", help="Default: 1,000, or what the test needs."),
        seed_option,
    ]
    return with_options(command, options)
