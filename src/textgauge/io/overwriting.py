# TEMPORARY: the audit hook is gone. Pass inputs to `check_not_input` or `atomic_folder`.
from contextlib import nullcontext

from textgauge.core.errors import InputError
from textgauge.io.output import same_file  # noqa  MOVED

not_as_input = nullcontext


def also_an_input(output: object) -> InputError:
    return InputError("this is also an input, and would be lost. Name another file.", file=str(output))


def note_input(path: object) -> None:
    pass


def was_read(path: object) -> bool:
    return False
