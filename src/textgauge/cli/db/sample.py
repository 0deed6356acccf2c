from collections.abc import Callable
from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import force_option
from textgauge.cli.options import Command, encoding_option, seed_option, with_options
from textgauge.cli.output import format_option, print_report
from textgauge.judging.sampling.sample import sample_segments
from textgauge.judging.sampling.sampling_report import sample_report
from textgauge.report.report import Format


def candidate_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.argument("database", metavar="DB"),
        click.argument("output_file", metavar="OUTPUT"),
        click.option(
            "-s", "--source", "source_file", metavar="FILE", required=True, help="The source texts."
        ),
        click.option("--system", metavar="NAME", help="The system's name. Default: that of its file."),
        click.option("--dimension", metavar="NAME", help="Of the judgments, if there are several."),
        click.option("-l", "--language", metavar="PAIR", help="If the sources are judged in several."),
        force_option,
        encoding_option,
    ]
    return with_options(command, options)


@click.command()
@candidate_options
@click.option("-n", "size", type=int, default=100, show_default=True, metavar="N", help="Segments to judge.")
@click.option(
    "-o", "--output", "file", metavar="FILE", help="Write a .csv or .tsv sheet for the judges to fill in."
)
@click.option("--scale", metavar="SCALE", help="Of a new dimension: evaltrans, da, esa, mqm or LOW..HIGH.")
@click.option(
    "--test-set", metavar="NAME", help="For the sheet. Default: that of the sources in the database."
)
@click.option("--reuse", is_flag=True, help="Take over other systems' judgments of the same text.")
@seed_option
@format_option
@Writes(files=["file"])
def sample(format: Format, **options: Any) -> None:
    """Pick the segments of a system that are most worth judging.

    \b
    Example:
      textgauge db sample team.db -s source.txt new.txt -n 100 -o to-judge.csv
    """
    print_report(lambda: sample_report(sample_segments(**options), options["file"]), format)
