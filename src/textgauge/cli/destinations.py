"""A command says where it writes, and is then kept from overwriting its inputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import combinations
from os import fspath
from pathlib import Path
from typing import Any

import click

from textgauge.model.errors import InputError

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


@dataclass(frozen=True, kw_only=True)
class Writes:
    """A decorator, with the names of the parameters that hold outputs.

    Inputs need no list. Those that the command line names are checked at once, and any other, such as a
    metric's file or one in a folder, when it is opened.
    """

    files: Sequence[str] = ()
    folders: Sequence[str] = ()

    def __call__(self, command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def guarded(**values: Any) -> None:
            files = [values[name] for name in self.files if values[name] not in (None, "", "-")]
            folders = [values[name] for name in self.folders if values[name]]
            if not (files or folders):
                return command(**values)
            from textgauge.formats.overwriting import watching_reads

            _check(files, folders, list(self._named_inputs()))
            with watching_reads([*files, *folders]):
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
                    if isinstance(value, str | Path):
                        yield from filter(None, (fspath(value), fspath(value).partition("=")[2]))  # NAME=FILE


def _check(files: Sequence[str], folders: Sequence[str], inputs: Sequence[str]) -> None:
    from textgauge.formats.overwriting import also_an_input, same_file
    from textgauge.formats.writing import refuse_non_file, refuse_non_folder, refuse_overwriting

    for folder in folders:
        refuse_non_folder(folder)
    for file in files:
        refuse_non_file(file)
        refuse_overwriting(file, *inputs)
        refuse_non_folder(Path(file).parent, kind="file")
        if "-" in inputs and same_file(_STANDARD_INPUT, file):
            raise also_an_input(file)
    outputs: list[str | int] = [_STANDARD_OUTPUT, *folders, *files]
    for first, second in combinations(outputs, 2):
        if same_file(first, second):
            raise InputError("two outputs would go here, and one be lost. Name two files.", file=str(second))
