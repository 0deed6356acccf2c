from typing import Any

import click

from textgauge.cli.db.measuring import language_option, split_option
from textgauge.cli.destinations import Writes
from textgauge.cli.options import seed_option, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.judging.evaltrans.edit_costs import HELD_OUT, ROUNDS, train_costs
from textgauge.judging.evaltrans.report import training_report
from textgauge.report.report import Format, Report


@click.command()
@click.argument("database", metavar="DB")
@click.option("-o", "--output", metavar="FILE", required=True, help="Where to write the costs.")
@click.option(
    "--rounds", type=int, default=ROUNDS, show_default=True, help="The best round's costs are kept."
)
@click.option(
    "--held-out",
    type=float,
    default=HELD_OUT,
    show_default=True,
    metavar="SHARE",
    help="The share of sources that only test the costs.",
)
@language_option
@split_option
@seed_option
@threads_option
@format_option
@decimals_option(2)
@Writes(files=["output"])
def train(database: str, output: str, format: Format, decimals: int, **options: Any) -> None:
    """Train the costs of the weighted distance, by lowering the leave-one-out error.

    The error is also shown on sources that took no part in training. Use the costs only if it falls there.

    \b
    Example:
      textgauge db train team.db -o costs.tsv
      textgauge db extrapolate team.db -s source.txt output.txt --costs costs.tsv
    """

    def run() -> Report:
        with progress("rounds") as update:
            result = train_costs(database, file=output, progress=update, **options)
        return training_report(result, decimals=decimals)

    print_report(run, format)
