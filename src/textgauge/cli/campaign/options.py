"""What the `campaign` commands share."""

import re

import click

from textgauge.cli.options import Command, with_options
from textgauge.store.campaigns.records import LOCAL_URL


def campaign_arguments(command: Command) -> Command:
    return with_options(command, [click.argument("database", metavar="DB"), click.argument("name")])


def _address(_context: click.Context, _option: click.Parameter, url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#][^\s?#]*", url):
        raise click.BadParameter("give an address such as https://judge.example.org.")
    return url


url_option = click.option(
    "--url",
    metavar="BASE",
    default=LOCAL_URL,
    show_default=True,
    callback=_address,
    help="Where judges reach `textgauge serve`.",
)
