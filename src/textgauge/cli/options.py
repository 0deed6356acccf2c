"""The options that several commands share."""

from collections.abc import Callable, Collection, Sequence
from typing import get_args

import click
from click.core import ParameterSource

from textgauge.core.errors import InputError
from textgauge.core.metric import Normalization

Command = Callable[..., None]

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Encoding of the files that are not UTF-8, such as latin-1."
)
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Default: TEXTGAUGE_THREADS, or all cores."
)
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="For all that is random.")


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """As if the options stood above the command, in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def refuse_idle(names: Collection[str], circumstance: str) -> None:
    """Options that were typed, but would change nothing."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[-1]} has no effect {circumstance}. Leave it out.")


def metric_option(help: str) -> Callable[[Command], Command]:
    return click.option("-m", "--metric", "metrics", metavar="METRIC", multiple=True, help=help)


normalize_option = click.option(
    "--normalize",
    type=click.Choice(get_args(Normalization), case_sensitive=False),
    help="For every metric. clean is NFC without invisible characters; none gives sacreBLEU's number.",
)


def metric_options(command: Command) -> Command:
    """-m, and the options that reach every metric."""
    options = [
        metric_option(
            "NAME[:OPTION=VALUE...], or a signature. Repeat, or use commas. Default: bleu,chrf,ter."
        ),
        click.option("--lowercase", is_flag=True, default=None, help="Ignore case, in every metric."),
        normalize_option,
        click.option("--tokenize", metavar="NAME", help="The tokenizer, in every metric that has one."),
    ]
    return with_options(command, options)


def _parse_aliases(
    _context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    for pair in pairs:
        if not all(pair.partition("=")):
            raise InputError(f"'{pair}' is no alias. Write --alias SCORED=JUDGED.")
    return dict(pair.split("=", 1) for pair in pairs)


alias_option = click.option(
    "--alias",
    "aliases",
    metavar="SCORED=JUDGED",
    multiple=True,
    callback=_parse_aliases,
    help="Two names of one system.",
)
