import click

from textgauge.cli.group import LazyGroup

_NAMES = """
    import export info list delete clear items judge compare
    evaluate extrapolate check train sample estimate""".split()


@click.group(cls=LazyGroup, package=__name__, names=_NAMES)
def db() -> None:
    """Keep human judgments in a database, reuse them, and extrapolate.

    \b
    Example:
      textgauge db import team.db judgments.etdb.xml
      textgauge db extrapolate team.db -s source.txt output.txt
    """
