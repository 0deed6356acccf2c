"""`textgauge sacrebleu`: the drop-in's command, which has a parser of its own."""

import click


class _UnparsedCommand(click.Command):
    """Leaves all its arguments, --help included, to another parser."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []


@click.command(cls=_UnparsedCommand)
def sacrebleu(arguments: list[str]) -> None:
    """Score with sacreBLEU's flags, output and numbers.

    \b
    Example:
      textgauge sacrebleu reference.txt -i system.txt -l de-en -m bleu chrf -f text
    """
    from textgauge.compat.sacrebleu.sacrebleu import main

    main(arguments)
