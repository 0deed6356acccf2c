"""The command line. Commands parse, call and print."""

import gc
import os
import sys

import click

from textgauge.cli.group import LazyGroup
from textgauge.model.errors import InputError
from textgauge.model.version import __version__


class _Root(LazyGroup):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from textgauge.report.table import printable

            click.echo("error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
            ctx.exit(2)


@click.group(
    cls=_Root,
    package=__name__,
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


def main() -> None:
    # NumPy's BLAS otherwise starts a thread for every core, which spin while we need those cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Start-up makes many objects and no garbage; looking for some, then and at exit, slows a short run.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="textgauge")
    except MemoryError:
        sys.exit("error: out of memory. Score fewer systems at once, or leave out --segments.")
    except OSError as error:  # such as a full disk behind standard output
        place = f"{error.filename}: " if error.filename else ""
        click.echo(f"error: {place}{error.strerror or error}.", err=True)
        os._exit(1)  # A normal exit would try to flush again.
    finally:
        gc.freeze()
