from typing import get_args

import click

from textgauge.cli.options import Command, encoding_option, metric_option, with_options
from textgauge.cli.output import decimals_option, format_option
from textgauge.markup.panel import ScaleName

replace_option = click.option("--replace", is_flag=True, help="Delete an earlier run's files in the folder.")
halt_option = click.option("--halt-on-error", is_flag=True, help="Stop when a metric fails.")


def scoring_options(command: Command) -> Command:
    options = [
        metric_option("NAME[:OPTION=VALUE...]. Repeat, or use commas. Default: xater,validation."),
        click.option(
            "--metric-engines", metavar="GLOB", multiple=True, help="Python files with a class MetricEngine."
        ),
        click.option("--catalog", metavar="FILE", help="The XML catalog that leads to the DTDs."),
        click.option(
            "--tokenizer",
            metavar="NAME",
            default="xml",
            show_default=True,
            help="xml, char, or a Python file with a class Tokenizer.",
        ),
        click.option(
            "--scale",
            type=click.Choice(get_args(ScaleName)),
            default="error",
            help="For xater and validation: 0 is best (the default), or 100 as in Markup Metrics' code.",
        ),
        encoding_option,
        format_option,
        decimals_option(2),
    ]
    return with_options(command, options)
