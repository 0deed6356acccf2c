import click

from textgauge.cli.output import format_option, print_report
from textgauge.core.entries import Verdict
from textgauge.core.errors import InputError
from textgauge.judging.evaltrans.editing import judge_pair
from textgauge.judging.evaltrans.listing import targets_report
from textgauge.report.report import Format, Report
from textgauge.store.database import Database, pairs_of
from textgauge.store.languages import chosen

_VERDICTS: dict[str, Verdict | None] = {**{str(verdict): verdict for verdict in Verdict}, "none": None}


def _parse_verdict(written: str) -> tuple[int, Verdict | None]:
    item, _, name = (part.strip() for part in written.lower().partition("="))
    if not item.isdecimal() or name not in _VERDICTS:
        raise InputError(
            f"'{written}' is no verdict. Write it like 0=ok, with one of: {', '.join(_VERDICTS)}."
        )
    return int(item), _VERDICTS[name]


def _one_of(name: str, number: int | None, text: str | None) -> int | str:
    given = [each for each in (number, text) if each is not None]
    if len(given) != 1:
        raise InputError(f"name the {name} with either --{name} N or --{name}-text TEXT.")
    return given[0]


@click.command()
@click.argument("path", metavar="DB")
@click.option("--source", type=int, metavar="N", help="The source, by number.")
@click.option("--source-text", metavar="TEXT", help="The source, which is added if it is new.")
@click.option("--target", type=int, metavar="N", help="The target, by number.")
@click.option("--target-text", metavar="TEXT", help="The target, which is added if it is new.")
@click.option(
    "--score", type=click.IntRange(-1, 10), metavar="N", help="10 is perfect; -1 withdraws your score."
)
@click.option(
    "--verdict",
    "verdicts",
    metavar="ITEM=VERDICT",
    multiple=True,
    help="ok, miss, syn, mean or oth; none withdraws yours. Repeat, or use commas.",
)
@click.option("--judge", "name", metavar="NAME", help="Who is judging.")
@click.option("--campaign", metavar="NAME", default="", help="The round of judging that this belongs to.")
@click.option(
    "-l", "--language", metavar="PAIR", help="The language pair, if it is new or the source is in several."
)
@format_option
def judge(
    path: str,
    source: int | None,
    source_text: str | None,
    target: int | None,
    target_text: str | None,
    score: int | None,
    verdicts: tuple[str, ...],
    name: str | None,
    campaign: str,
    language: str | None,
    format: Format,
) -> None:
    """Give a pair of sentences a score from 0 to 10, and verdicts.

    They supersede the last ones of the same judge and campaign, which stay in the history. What you
    leave out stays as it is.

    \b
    Example:
      textgauge db judge team.db --source 12 --target 3 --score 8 --verdict 0=ok,1=miss --judge judge1
      textgauge db judge team.db --source-text "vielen dank" --target-text "thanks" --score 9
    """

    def run() -> Report:
        with Database(path) as database:
            entry, judged = judge_pair(
                database,
                source=_one_of("source", source, source_text),
                target=_one_of("target", target, target_text),
                score=score,
                verdicts=dict(_parse_verdict(part) for each in verdicts for part in each.split(",")),
                judge=name,
                campaign=campaign,
                language_pair=language,
            )
            pairs = chosen(pairs_of(database, entry.number, judged.number), language)
        return targets_report(entry, [judged], pairs[0] if len(pairs) == 1 else "")

    print_report(run, format)
