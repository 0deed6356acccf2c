import os
from typing import Any

import click

from textgauge.cli.options import encoding_option, metric_options, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.metrics.catalogue import BUILT_IN
from textgauge.model.errors import InputError
from textgauge.report.report import Format, Report
from textgauge.report.scores import score_report
from textgauge.scoring.api import score_files


class _Score(click.Command):
    """sacreBLEU takes lists after one flag. Here their later items would be read as outputs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = list(args)
        rest = super().parse_args(ctx, args)
        outputs: tuple[str, ...] = ctx.params.get("outputs") or ()
        for flag, value, following in zip(typed, typed[1:], typed[2:], strict=False):
            if following not in outputs:
                continue
            if flag in ("-r", "--reference") and following not in (*outputs[:1], "-"):
                raise InputError(
                    f"'{following}' follows '{flag} {value}', and could be a reference or an output. Repeat "
                    f"{flag} for each reference, and put all outputs first."
                )
            if flag in ("-m", "--metric") and following.lower() in BUILT_IN and not os.path.exists(following):
                raise InputError(
                    f"'{following}' is read as a file. List metrics with commas: {flag} {value},{following}"
                )
        return rest


@click.command(cls=_Score)
@click.argument("outputs", metavar="OUTPUT...", nargs=-1, required=True)
@click.option(
    "-r", "--reference", "reference_files", metavar="FILE", multiple=True, help="References. Repeat for more."
)
@click.option(
    "-s", "--source", "source_file", metavar="FILE", help="Source texts, for the metrics that need them."
)
@click.option(
    "-l", "--language", metavar="PAIR", help="Language pair, or target language. Picks the tokenizer."
)
@metric_options
@click.option("--segments", is_flag=True, help="Also give a score for each segment.")
@encoding_option
@click.option(
    "--input-format",
    type=click.Choice(["text", "sgml", "xml", "jsonl", "csv", "tsv"], case_sensitive=False),
    help="Format of all files. Default: by each file's name and content.",
)
@click.option(
    "--output-field",
    "output_fields",
    metavar="NAME",
    multiple=True,
    help="Field that holds a system's outputs.",
)
@click.option(
    "--reference-field",
    "reference_fields",
    metavar="NAME",
    multiple=True,
    help="Field that holds references.",
)
@click.option("--source-field", metavar="NAME", help="Field that holds the sources.")
@click.option("--id-field", metavar="NAME", help="Field that holds the segment ids.")
@click.option("--ignore-ids", is_flag=True, help="Pair segments by their position, even if they have ids.")
@threads_option
@click.option("--statistics", metavar="FILE", help="Also save the segment statistics, for `meta --hybrids`.")
@format_option
@decimals_option(None)
def score(
    outputs: tuple[str, ...],
    metrics: tuple[str, ...],
    format: Format,
    decimals: int | None,
    statistics: str | None,
    **options: Any,
) -> None:
    """Score system outputs against references.

    An OUTPUT is FILE, NAME=FILE, or - for standard input. Files are plain text with a segment on each
    line, WMT SGML or XML, JSON Lines, CSV or TSV, and may be compressed.

    \b
    Examples:
      textgauge score system1.txt system2.txt -r reference.txt -l de-en
      textgauge score outputs.jsonl -m rouge1,rougel:stem=true --segments --format json
    """

    shows_segments = options["segments"]
    if statistics is not None:
        from textgauge.formats.statistics_file import write_statistics
        from textgauge.formats.writing import refuse_overwriting

        named = (path for output in outputs for path in (output, output.partition("=")[2]))
        refuse_overwriting(statistics, *named, *options["reference_files"], options["source_file"])
        options["segments"] = True

    def run() -> Report:
        with progress("segments") as update:
            results = score_files(outputs, metrics=metrics or None, progress=update, **options)
        if statistics is not None:
            write_statistics(statistics, (result for own in results.values() for result in own.values()))
        return score_report(results, segments=shows_segments, decimals=decimals)

    print_report(run, format)
