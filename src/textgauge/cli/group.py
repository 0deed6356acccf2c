import builtins
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click


class LazyGroup(click.Group):
    """Each command is the object of its name in the module of its name, imported when it is run."""

    def __init__(self, *arguments: Any, package: str, names: list[str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._package, self._names = package, names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self._names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        name = cmd_name.replace("-", "_")
        name += "_" * (iskeyword(name) or hasattr(builtins, name))  # as in import_.py
        command: click.Command = getattr(import_module(f"{self._package}.{name}"), name)
        return command
