import click

from textgauge.cli.group import LazyGroup


@click.group(cls=LazyGroup, package=__name__, names=["list", "fetch", "run", "tables", "cards"])
def bench() -> None:
    """Measure how well metrics agree with people, across tasks.

    \b
    Example:
      textgauge bench fetch asset webnlg
      textgauge bench run asset webnlg -o results
      textgauge bench tables results
    """
