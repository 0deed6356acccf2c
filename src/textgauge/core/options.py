"""The options of a metric or an engine are its typed fields, whose values are read and written as text."""

import dataclasses
import math
from collections.abc import Container, Mapping
from functools import cache
from numbers import Integral
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from textgauge.core.errors import InputError, choices

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a file"}


def option_types(metric_class: type) -> Mapping[str, Any]:
    """Options by name, the metric's own first. A field that starts with _ is prepared state instead."""
    return _option_types(metric_class)


@cache
def _option_types(metric_class: type) -> Mapping[str, Any]:
    hints = get_type_hints(metric_class)
    names = [field.name for field in dataclasses.fields(metric_class) if not field.name.startswith("_")]
    common = ("lowercase", "normalize", "case_rules")
    return {name: _without_none(hints[name]) for name in sorted(names, key=lambda name: name in common)}


def _without_none(kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return next(member for member in get_args(kind) if member is not NoneType)
    return kind


def write_value(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def read_value(option: str, kind: Any, text: str) -> object:
    if get_origin(kind) is Literal:
        valid = {write_value(member).lower(): member for member in get_args(kind)}
        spelt = text.lower()
        if spelt not in valid and spelt in _BOOLEANS:
            spelt = write_value(_BOOLEANS[spelt])
        if spelt not in valid:
            raise InputError(
                f"{option} cannot be '{text}'. {choices(text, map(write_value, get_args(kind)))}"
            )
        return valid[spelt]
    if kind not in _EXPECTED:
        raise InputError(
            f"{option} cannot be set as text. Annotate it as bool, int, float, str, Path or Literal."
        )
    try:
        value = _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        value = None
    if value is None or (kind is float and not math.isfinite(value)) or (kind is Path and not text):
        raise InputError(f"{option} must be {_EXPECTED[kind]}, not '{text}'.")
    return value


def read_options(types: Mapping[str, Any], options: Mapping[str, str]) -> dict[str, object]:
    values = {}
    for option, text in options.items():
        if option not in types:
            raise InputError(f"there is no option '{option}'. {choices(option, [*types, 'name'])}")
        values[option] = read_value(option, types[option], text)
    return values


def require_options(owner: type, given: Container[str]) -> None:
    """Those of a metric's or an engine's class that have no default."""
    for field in dataclasses.fields(owner):
        if field.name not in given and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"the option '{field.name}' has no default. Add :{field.name}=VALUE.")


def require_range(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} must be from {_shown(least)} to {_shown(most)}, not {_shown(value)}.")


def _shown(number: float) -> str:
    """In full if it is whole: six digits would show 1,000,001 as its limit."""
    return (
        f"{int(number):,}"
        if isinstance(number, int) or (abs(number) < 1e15 and number % 1 == 0)
        else f"{number:g}"
    )


def require_seed(seed: int) -> None:
    """The kernels take a seed in 64 bits."""
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"the seed must be a whole number from 0 to 2^63 - 1, not {seed!r}.")


def describe_type(kind: Any) -> str:
    """Empty for a type that cannot be set as text."""
    kind = _without_none(kind)
    if get_origin(kind) is Literal:
        return ", ".join(map(write_value, get_args(kind)))
    return _EXPECTED.get(kind, "")
