from typing import Any

import click

from textgauge.cli.destinations import Writes
from textgauge.cli.inputs import force_option
from textgauge.cli.options import alias_option, encoding_option, metric_options, seed_option, threads_option
from textgauge.cli.output import decimals_option, format_option, print_report, progress
from textgauge.report.report import Format, Report
from textgauge.tuning import fit as tuning
from textgauge.tuning.report import tuning_report


@click.command()
@click.argument("outputs", metavar="[FILE]...", nargs=-1)
@click.option("--human", metavar="FILE", multiple=True, help="Judgments, or a database. Repeat for more.")
@click.option(
    "-r", "--reference", "reference_files", metavar="FILE", multiple=True, help="References. Repeat for more."
)
@click.option("-s", "--source", "source_file", metavar="FILE", help="Source texts.")
@click.option(
    "-l",
    "--language",
    metavar="PAIR",
    multiple=True,
    help="Language pair, or target language. In a path, {pair} stands for each of several.",
)
@metric_options
@click.option("-o", "--output", "file", metavar="FILE", help="Write the metric here, as JSON.")
@click.option("--dimension", metavar="NAME", help="Of the judgments, if they have several.")
@click.option("--lower-is-better", is_flag=True, help="The judgments are penalties, and do not say so.")
@alias_option
@click.option("--folds", type=int, default=5, show_default=True, metavar="N", help="For cross-validation.")
@seed_option
@force_option
@encoding_option
@threads_option
@format_option
@decimals_option(3)
@Writes(files=["file"])
def tune(
    outputs: tuple[str, ...], metrics: tuple[str, ...], format: Format, decimals: int, **options: Any
) -> None:
    """Fit a combination of metrics to human judgments.

    With --human, each FILE has a system's outputs, as for `score`; none is needed if the judgments hold
    the texts. Without it, each FILE is a table or JSON Lines of judged examples.

    \b
    Examples:
      textgauge tune output.txt -r reference.txt --human scores.txt -m chrf,ter,meteor -o fit.json
      textgauge tune 'mt.{pair}' -r 'ref.{pair}' --human 'human.{pair}' -l cs-en,de-en -o fit.json
      textgauge tune --human team.db -s source.txt -r reference.txt -o fit.json
      textgauge tune judged.jsonl --dimension fluency -m chrf,length -o fit.json
      textgauge score new.txt -r reference.txt -m tuned:file=fit.json
    """

    def run() -> Report:
        with progress("judged outputs") as update:
            result = tuning.tune(outputs, metrics=metrics or None, progress=update, **options)
        return tuning_report(result, file=options["file"], decimals=decimals)

    print_report(run, format)
