"""Asking before judgments are destroyed."""

import sys

import click

from textgauge.core.errors import InputError

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask before deleting judgments.")


def confirm(loss: str) -> None:
    if sys.stdin is None or not sys.stdin.isatty():
        raise InputError(f"this would delete {loss}, for good. Nothing was changed. Add --yes to go ahead.")
    click.confirm(f"Delete {loss}, for good?", abort=True, err=True)
