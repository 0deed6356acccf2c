"""`textgauge db`: the database of judgments. Its commands are in a module for each topic."""

import click

from textgauge.cli.root import LazyGroup

_TOPICS = {
    "exchange": ["import", "export"],
    "sentences": ["info", "list", "delete", "clear", "items", "judge"],
    "measures": ["compare", "evaluate", "extrapolate", "check", "train"],
    "sampling": ["sample", "estimate"],
}


@click.group(
    cls=LazyGroup, modules={name: f"{__name__}.{topic}" for topic, names in _TOPICS.items() for name in names}
)
def db() -> None:
    """Keep human judgments in a database, reuse them, and extrapolate.

    \b
    Example:
      textgauge db import team.db judgments.etdb.xml
      textgauge db extrapolate team.db -s source.txt output.txt
    """
