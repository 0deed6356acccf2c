"""A command says where it writes, and is then kept from overwriting its inputs."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import wraps
from itertools import combinations
from typing import Any

import click

from textgauge.core.errors import InputError

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


class Writes:
    """A decorator, with the names of the parameters that hold outputs.

    Inputs need no list. Those that the command line names are checked at once, and any other, such as a
    metric's file or one in a folder, when it is opened.
    """

    def __init__(
        self, *, files: Sequence[str] = (), folders: Sequence[str] = (), takes_dash: bool = False
    ) -> None:
        self.files, self.folders = files, folders
        self.takes_dash = takes_dash  # for standard output

    def __call__(self, command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def guarded(**values: Any) -> None:
            unnamed = (None, "", "-") if self.takes_dash else (None, "")
            files = [values[name] for name in self.files if values[name] not in unnamed]
            folders = [values[name] for name in self.folders if values[name]]
            if not (files or folders):
                return command(**values)
            from textgauge.io.output import descriptor_of

            _check(files, folders, list(self._named_inputs()))
            # What the command prints would spoil a file that goes to standard output.
            printed = sys.stderr if _STANDARD_OUTPUT in map(descriptor_of, files) else sys.stdout
            with redirect_stdout(printed):
                return command(**values)

        vars(guarded)["writes"] = self
        return guarded

    def _named_inputs(self) -> Iterator[str]:
        context = click.get_current_context()
        for option in context.command.params:
            names_files = isinstance(option, click.Argument) or "FILE" in (option.metavar or "")
            if names_files and option.name and option.name not in (*self.files, *self.folders):
                given = context.params.get(option.name)
                for value in given if isinstance(given, tuple) else [given]:
                    if isinstance(value, str | os.PathLike):
                        name = os.fspath(value)
                        yield from filter(None, (name, name.partition("=")[2]))  # NAME=FILE


def _check(files: Sequence[str], folders: Sequence[str], inputs: Sequence[str]) -> None:
    from pathlib import Path

    from textgauge.io.output import (
        check_not_input,
        check_writable,
        check_writable_folder,
        descriptor_of,
        is_stream,
        same_file,
    )
    from textgauge.io.overwriting import also_an_input

    for folder in folders:
        check_writable_folder(folder)
    for file in files:
        if os.fspath(file) == "-":
            raise InputError("'-' is not a file's name. For standard output, name /dev/stdout.")
        check_not_input(file, *inputs)
        check_writable(file)
        if "-" in inputs and same_file(_STANDARD_INPUT, file):
            raise also_an_input(file)
        if not is_stream(file):
            home = Path(os.path.realpath(file) if os.path.islink(file) else file).parent
            check_writable_folder(home, kind="file")
    outputs: list[str | int] = [_STANDARD_OUTPUT, *folders, *files]
    for first, second in combinations(outputs, 2):
        are_open = all(isinstance(own, int) or descriptor_of(own) is not None for own in (first, second))
        if same_file(first, second) and not are_open:
            raise InputError("two outputs would go here, and one be lost. Name two files.", file=str(second))
