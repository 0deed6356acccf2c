import click

from textgauge.cli.group import LazyGroup

_NAMES = "create list links status export add-judge revoke renew references remove-judgments delete".split()


@click.group(cls=LazyGroup, package=__name__, names=_NAMES)
def campaign() -> None:
    """Let a team judge systems blindly, each judge through a link to `textgauge serve`.

    \b
    Example:
      textgauge campaign create team.db spring base.txt new.txt -s source.txt --protocol da --judges 3
      textgauge campaign status team.db spring
    """
