import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import click

from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report, progress
from textgauge.core.errors import InputError
from textgauge.io.signals import stop
from textgauge.judging.evaltrans.listing import changes_report
from textgauge.judging.exchange.conflicts import Asker, can_ask
from textgauge.judging.exchange.importing import import_judgments
from textgauge.report.report import Format, Report
from textgauge.store.conflicts import Conflict


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """--outputs takes all names up to the next option, as a shell's pattern gives them."""
        spread: list[str] = []
        for argument in args:
            goes_on = spread[-2:-1] == ["--outputs"] and not argument.startswith("-")
            spread += ["--outputs", argument] if goes_on else [argument]
        return super().parse_args(ctx, spread)


@contextmanager
def _saying_how_it_ended() -> Iterator[Callable[[], None]]:
    """Give a function for the start of the commit, after which the command runs to its end and reports."""
    stopping = [number for number in signal.valid_signals() if signal.getsignal(number) is stop]
    messages = os.dup(2) if stopping else None  # Stopping silences standard error.

    def go_on_regardless() -> None:
        for number in stopping:
            signal.signal(number, signal.SIG_IGN)

    try:
        yield go_on_regardless
    except KeyboardInterrupt:
        if messages is not None:
            with suppress(OSError):
                os.write(messages, b"stopped: nothing was imported.\n")
        raise
    finally:
        if messages is not None:
            os.close(messages)


@click.command("import", cls=_Command)
@click.argument("database", metavar="DB")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--on-conflict",
    type=click.Choice(["ask", "old", "new"], case_sensitive=False),
    default="ask",
    help="Which to keep where a file and the database disagree. Default: ask, or fail without a terminal.",
)
@click.option("--replace", is_flag=True, help="Empty the database first.")
@click.option("-y", "--yes", is_flag=True, help="Replace without asking.")
@click.option("-s", "--source-file", metavar="FILE", help="The sources of judgments that have no texts.")
@click.option(
    "--outputs", metavar="DIR|FILE...", multiple=True, help="Their outputs, named by system, or NAME=FILE."
)
@click.option(
    "-l", "--language", metavar="PAIR", help="Only this language pair, and that of judgments with none."
)
@click.option("--test-set", metavar="NAME", help="For judgments that name none.")
@click.option("--judge", metavar="NAME", help="For judgments that name none.")
@click.option("--campaign", metavar="NAME", help="For judgments that name none.")
@click.option("--scale", metavar="SCALE", help="Of a new dimension: evaltrans, da, esa, mqm or LOW..HIGH.")
@click.option(
    "--mqm-weights",
    metavar="TEXT",
    help="Of raw MQM errors: a year's, as in 2023, or changes, as in critical=10. Default: by the file.",
)
@encoding_option
@format_option
def import_(database: str, on_conflict: Any, yes: bool, format: Format, **options: Any) -> None:
    """Merge judgments into a database, which is created if need be.

    A FILE is EvalTrans's XML, the Aachen format, another database, a CSV or TSV table, or MQM, ESA, direct
    assessment or rankings as WMT published them. All of the import happens, or none of it.

    \b
    Examples:
      textgauge db import team.db old.etdb.xml filled-in.tsv --on-conflict new
      textgauge db import wmt.db esa.csv -l en-ja --source-file en-ja.txt --outputs outputs/ references/
    """
    if options["replace"] and not yes and os.path.exists(database):
        if not can_ask():
            raise InputError("--replace deletes all that the database holds. Add --yes.", file=database)
        if not click.confirm(f"Delete all that {database} holds?", err=True):
            raise InputError("not confirmed. Nothing was changed.", file=database)

    def run() -> Report:
        asker = Asker()
        with _saying_how_it_ended() as before_commit, ExitStack() as bar:

            def ask(conflict: Conflict) -> bool:
                bar.close()  # It would draw over the question.
                return asker(conflict)

            changes = import_judgments(
                database,
                on_conflict=ask if on_conflict == "ask" and can_ask() else on_conflict,
                progress=bar.enter_context(progress("judgments")),
                before_commit=before_commit,
                **options,
            )
        return changes_report(changes)

    print_report(run, format)
