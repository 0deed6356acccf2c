from typing import Any

import click

from textgauge.cli.inputs import force_option
from textgauge.cli.options import encoding_option, metric_option, normalize_option, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.formats.corpus.detection import FORMATS
from textgauge.report.choices import choices_report
from textgauge.report.report import Format, Report
from textgauge.scoring.decoding.candidates import MOST_PER_SEGMENT
from textgauge.scoring.decoding.mbr import mbr as choose
from textgauge.scoring.decoding.pairwise import single_spec


@click.command()
@click.argument("candidates")
@click.option(
    "-n",
    "--per-segment",
    type=int,
    required=True,
    metavar="N",
    help=f"Candidates for each segment, at most {MOST_PER_SEGMENT:,}.",
)
@metric_option("One, as for score. Default: chrf.")
@click.option("-s", "--source", "sources", metavar="FILE", help="Source texts, one for each segment.")
@click.option(
    "-l", "--language", metavar="PAIR", help="Language pair, or target language. Picks the tokenizer."
)
@normalize_option
@click.option("--against", metavar="FILE", help="Pseudo-references. Default: the candidates.")
@click.option(
    "--against-per-segment", type=int, metavar="N", help="Their number for each segment. Default: -n."
)
@encoding_option
@click.option(
    "--input-format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Format of all files. Default: by each file's name and content.",
)
@click.option("--output-field", metavar="NAME", help="Field that holds the candidates and pseudo-references.")
@click.option("--source-field", metavar="NAME", help="Field that holds the sources.")
@click.option("--ignore-ids", is_flag=True, help="Allow candidates to repeat an id.")
@force_option
@threads_option
@format_option
@decimals_option(2)
def mbr(candidates: str, metrics: tuple[str, ...], format: Format, decimals: int, **options: Any) -> None:
    """Choose among candidates by minimum Bayes risk.

    CANDIDATES has N lines for the first segment, then N for the second, and so on; - is standard input.
    For each segment this prints the candidate with the best mean score against all N. The other formats
    add its number and that score.

    \b
    Examples:
      textgauge mbr samples.txt -n 64 > chosen.txt
      textgauge mbr samples.txt -n 64 -m comet -s source.txt --format json
    """
    metric = ",".join(metrics) or "chrf"

    def run() -> Report:
        label = single_spec(metric, "mbr").label
        with progress("segments") as update:
            choices = choose(candidates, metric=metric, progress=update, **options)
        return choices_report(choices, metric=label, decimals=decimals)

    print_report(run, format)
