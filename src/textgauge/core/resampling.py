"""The names of what can be resampled. They are here so that a command can offer them without `stats`."""

from typing import Literal, get_args

from textgauge.core.errors import InputError, choices

# A block is a run of consecutive lines.
Unit = Literal["document", "block", "segment"]


def check_unit(unit: str | None) -> None:
    if unit is not None and unit not in get_args(Unit):
        raise InputError(f"resample cannot be '{unit}'. {choices(str(unit), get_args(Unit))}")
