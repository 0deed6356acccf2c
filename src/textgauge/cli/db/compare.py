import click

from textgauge.cli.db.measuring import costs_option, language_option, split_option
from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report
from textgauge.core.errors import InputError
from textgauge.judging.evaltrans.report import comparison_report, similar_report
from textgauge.judging.evaltrans.similar import compare_targets, similar_targets
from textgauge.metrics.nearest import WordSplit
from textgauge.report.report import Format, Report

_NUMBER = click.IntRange(0, 2**63 - 1)


@click.command()
@click.argument("database", metavar="DB")
@click.argument("source", type=_NUMBER)
@click.argument("old", metavar="A", type=_NUMBER)
@click.argument("new", metavar="[B]", type=_NUMBER, required=False)
@language_option
@split_option
@costs_option
@encoding_option
@format_option
def compare(
    database: str,
    source: int,
    old: int,
    new: int | None,
    language: str | None,
    split: WordSplit,
    costs: str | None,
    encoding: str | None,
    format: Format,
) -> None:
    """Show how two targets of a source differ, or the targets most like one.

    SOURCE, A and B are numbers, as 'db list' shows them. With B: the edits that turn A into B. Without:
    for each score, the three judged targets nearest to A, with up to four marks for their similarity.

    \b
    Examples:
      textgauge db compare team.db 12 0 3 --costs costs.tsv
      textgauge db compare team.db 12 0
    """

    def run() -> Report:
        if new is not None:
            return comparison_report(
                compare_targets(
                    database,
                    source=source,
                    old=old,
                    new=new,
                    language=language,
                    split=split,
                    costs=costs,
                    encoding=encoding,
                )
            )
        if costs:
            raise InputError("--costs has no effect on the list of similar targets. Name a second target.")
        return similar_report(
            similar_targets(database, source=source, target=old, language=language, split=split)
        )

    print_report(run, format)
