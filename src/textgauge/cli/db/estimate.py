from typing import Any

import click

from textgauge.cli.db.sample import candidate_options
from textgauge.cli.output import decimals_option, format_option, print_report
from textgauge.judging.sampling.estimate import estimate_score
from textgauge.judging.sampling.sampling_report import estimate_report
from textgauge.report.report import Format


@click.command()
@candidate_options
@format_option
@decimals_option(3)
def estimate(format: Format, decimals: int, **options: Any) -> None:
    """Estimate a system's human score from its judged sample, with a 95% interval.

    \b
    Example:
      textgauge db import team.db to-judge.csv
      textgauge db estimate team.db -s source.txt new.txt
    """
    print_report(lambda: estimate_report(estimate_score(**options), decimals), format)
