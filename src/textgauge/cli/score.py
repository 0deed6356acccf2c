from collections.abc import Mapping
from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import ScoringCommand, input_options, joined_reports
from textgauge.cli.options import refuse_idle
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.cli.resampling import RESAMPLING, resampling_options
from textgauge.compare.settings import check_settings
from textgauge.core.results import Results
from textgauge.report.report import Format, Report
from textgauge.report.scores import score_report
from textgauge.scoring.api import by_pair, score_files


@click.command(cls=ScoringCommand)
@click.argument("outputs", metavar="OUTPUT...", nargs=-1, required=True)
@input_options
@click.option("--segments", is_flag=True, help="Also give a score for each segment.")
@click.option("--ci", is_flag=True, help="Add 95% bootstrap intervals.")
@resampling_options
@click.option("--statistics", metavar="FILE", help="Also save the segment statistics, for `meta --hybrids`.")
@format_option
@decimals_option(None)
@Writes(files=["statistics"])
def score(
    outputs: tuple[str, ...],
    metrics: tuple[str, ...],
    format: Format,
    decimals: int | None,
    ci: bool,
    statistics: str | None,
    **options: Any,
) -> None:
    """Score system outputs against references.

    An OUTPUT is FILE, NAME=FILE, or - for standard input. Files are plain text with a segment on each
    line, WMT SGML or XML, JSON Lines, CSV or TSV, and may be compressed.

    \b
    Examples:
      textgauge score system1.txt system2.txt -r reference.txt -l de-en
      textgauge score system.txt -r reference.txt --ci --documents documents.tsv --by domain
      textgauge score outputs.jsonl -m rouge1,rougel:stem=true --segments --format json
    """
    settings = {name: options.pop(name) for name in RESAMPLING}
    check_settings(**settings)
    if not ci:
        refuse_idle({"resample", "resamples", "seed"}, "without --ci")
    estimates = ci or settings["by"] is not None
    shows_segments = options["segments"]
    options["segments"] |= estimates or statistics is not None

    def run() -> Report:
        with progress("segments") as update:
            results = score_files(outputs, metrics=metrics or None, progress=update, **options)
        if statistics is not None:
            from textgauge.scoring.saving import write_statistics

            write_statistics(results, file=statistics)
        return joined_reports({pair: report_of(scored) for pair, scored in by_pair(results).items()})

    def report_of(results: Mapping[str, Results]) -> Report:
        if not estimates:
            return score_report(results, segments=shows_segments, decimals=decimals)
        from textgauge.compare.api import compare_systems
        from textgauge.compare.report import comparison_report

        with progress("resamples") as update:
            found = compare_systems(results, test=None, ci=ci, progress=update, **settings)
        return comparison_report(found, ci=ci, segments=shows_segments, decimals=decimals)

    print_report(run, format)
