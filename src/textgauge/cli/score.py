from typing import Any, get_args

import click

from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.model.metric import Normalization
from textgauge.report.report import Format, Report
from textgauge.report.scores import score_report
from textgauge.scoring.api import score_files


@click.command()
@click.argument("outputs", metavar="OUTPUT...", nargs=-1, required=True)
@click.option(
    "-r", "--reference", "references", metavar="FILE", multiple=True, help="References. Repeat for more."
)
@click.option("-s", "--source", metavar="FILE", help="Source texts, for the metrics that need them.")
@click.option(
    "-l", "--language", metavar="PAIR", help="Language pair, or target language. Picks the tokenizer."
)
@click.option(
    "-m",
    "--metric",
    "metrics",
    metavar="METRIC",
    multiple=True,
    help="NAME[:OPTION=VALUE...], or a signature. Repeat, or list with commas. Default: bleu,chrf,ter.",
)
@click.option("--segments", is_flag=True, help="Also give a score for each segment.")
@click.option("--lowercase", is_flag=True, default=None, help="Ignore case, in every metric.")
@click.option(
    "--normalize",
    type=click.Choice(get_args(Normalization), case_sensitive=False),
    help="Unicode normalization, in every metric.",
)
@click.option("--tokenize", metavar="NAME", help="The tokenizer, in every metric that has one.")
@click.option("--encoding", metavar="NAME", help="Encoding of the files that are not UTF-8, such as latin-1.")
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
@click.option("--threads", type=int, metavar="N", help="Default: TEXTGAUGE_THREADS, or all cores.")
@format_option
@decimals_option(2)
def score(
    outputs: tuple[str, ...], metrics: tuple[str, ...], format: Format, decimals: int, **options: Any
) -> None:
    """Score system outputs against references.

    An OUTPUT is FILE, NAME=FILE, or - for standard input. Files are plain text with a segment on each
    line, WMT SGML or XML, JSON Lines, CSV or TSV, and may be compressed.

    \b
    Examples:
      textgauge score system1.txt system2.txt -r reference.txt -l de-en
      textgauge score outputs.jsonl -m rouge1,rougel:stem=true --segments --format json
    """

    def run() -> Report:
        with progress("segments") as update:
            results = score_files(outputs, metrics=metrics or None, progress=update, **options)
        return score_report(results, decimals=decimals)

    print_report(run, format)
