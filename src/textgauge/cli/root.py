"""The group of all commands, which reports bad input."""

import click

from textgauge.cli.group import LazyGroup
from textgauge.core.errors import InputError
from textgauge.core.version import __version__
from textgauge.io.signals import SIGPIPE


class _Root(LazyGroup):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from textgauge.report.table import printable

            click.echo("error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
            ctx.exit(2)
        except BrokenPipeError:  # behind a named output
            ctx.exit(128 + SIGPIPE)


@click.group(
    cls=_Root,
    package="textgauge.cli",
    names="score compare mbr meta tune wmt bench db campaign serve f1 markup sacrebleu metrics demo".split(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, "-V", "--version", prog_name="textgauge")
def cli() -> None:
    """Score generated text.

    \b
    Example:
      textgauge score system1.txt system2.txt -r reference.txt -l de-en -m bleu,chrf,ter
    """
