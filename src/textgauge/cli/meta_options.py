"""The options for what is resampled, which `meta` and `wmt rank` share."""

from typing import get_args

import click

from textgauge.cli.options import Command
from textgauge.meta.testsets import Resampling


def resampling_unit_options(command: Command) -> Command:
    resample = click.option(
        "--resample",
        type=click.Choice(get_args(Resampling)),
        help="What is resampled as one. Default: documents if known, or else blocks, which are runs of "
        "lines. wmt: single outputs and comparisons, as WMT's scripts do.",
    )
    documents = click.option(
        "--documents", "documents_file", metavar="FILE", help="The document of each line of the test set."
    )
    return resample(documents(command))
