"""Turns a function that scores one segment into a metric."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar, get_type_hints, overload

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Batch, Metric, Origin, set_origin
from textgauge.core.options import describe_type, option_types

Function = TypeVar("Function", bound=Callable[..., float | None])

DECLARATION = "_textgauge_metric"
_INPUTS = ("references", "reference", "source")


@overload
def metric(function: Function, /) -> Function: ...
@overload
def metric(
    *, higher_is_better: bool | None = None, bounds: tuple[float, float] = ..., name: str | None = None
) -> Callable[[Function], Function]: ...
def metric(
    function: Function | None = None,
    /,
    *,
    higher_is_better: bool | None = None,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    name: str | None = None,
) -> Function | Callable[[Function], Function]:
    """Declare a function as a metric. It stays an ordinary function.

    Its first parameter is the output. Those named `references` (a list), `reference` and `source` get
    the segment's, and the others are options. With `reference` it is called for each one, and the best
    value counts. It returns a number, or None for a segment that has no score.
    """

    def declare(function: Function) -> Function:
        declaration = {
            "higher_is_better": higher_is_better,
            "bounds": bounds,
            "name": name or function.__name__,
        }
        setattr(function, DECLARATION, declaration)
        return function

    return declare if function is None else declare(function)


def function_metric(function: Callable[..., float | None]) -> type[Metric]:
    """The metric class whose score is the mean of the function's values."""
    name = getattr(function, "__name__", type(function).__name__)
    parameters = list(inspect.signature(function).parameters.values())[1:]
    inputs = [parameter.name for parameter in parameters if parameter.name in _INPUTS]
    options = [
        p for p in parameters if p.name not in _INPUTS and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    for option in options:
        if option.default is option.empty and option.kind is not option.KEYWORD_ONLY:
            raise InputError(
                f"textgauge cannot tell what the parameter '{option.name}' of {name} is for. After the "
                "output, name them references, reference or source, and give options a default."
            )
        if hasattr(Metric, option.name) and option.name not in option_types(Metric):
            raise InputError(
                f"the parameter '{option.name}' of {name} has a name that every metric uses. Rename it."
            )
    hints = get_type_hints(function) if inspect.isfunction(function) else {}
    types = {option.name: hints.get(option.name, _type_of(option.default)) for option in options}
    # The others keep their defaults: as text, None or a tuple would come back as something else.
    options = [option for option in options if describe_type(types[option.name])]

    def statistics(self: Metric, batch: Batch) -> list[tuple[float, float]]:
        settings = {option.name: getattr(self, option.name) for option in options}
        values = (
            _value(self, function, batch, index, inputs, settings) for index in range(len(batch.outputs))
        )
        return [(0.0, 0.0) if value is None else (value, 1.0) for value in values]

    namespace: dict[str, Any] = {
        "name": name,
        **getattr(function, DECLARATION, {}),
        "needs_references": "references" in inputs or "reference" in inputs,
        "needs_sources": "source" in inputs,
        "statistics": statistics,
        "__doc__": function.__doc__ or "",
        "__annotations__": {option.name: types[option.name] for option in options},
        **{option.name: option.default for option in options if option.default is not option.empty},
    }
    metric_class: type[Metric] = type(name, (Metric,), namespace)
    set_origin(metric_class, Origin(metric_class.name, {}, None, (function_metric, (function,))))
    return metric_class


def _type_of(default: object) -> type:
    return str if default is inspect.Parameter.empty else Path if isinstance(default, Path) else type(default)


def _value(
    metric: Metric,
    function: Callable[..., object],
    batch: Batch,
    index: int,
    inputs: list[str],
    settings: dict[str, Any],
) -> float | None:
    arguments = dict(settings)
    if "references" in inputs:
        arguments["references"] = list(batch.references[index])
    if batch.sources is not None and "source" in inputs:
        arguments["source"] = batch.sources[index]
    output = batch.outputs[index]
    if "reference" not in inputs:
        return _number(metric, function(output, **arguments))
    values = [
        _number(metric, function(output, reference=text, **arguments)) for text in batch.references[index]
    ]
    defined = [value for value in values if value is not None]
    if len(defined) > 1 and metric.higher_is_better is None:
        raise InputError(
            f"{metric.name} takes one reference, and declares no direction by which to pick the best of "
            "several. Add @textgauge.metric(higher_is_better=...)."
        )
    return (max if metric.higher_is_better else min)(defined, default=None)


def _number(metric: Metric, value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real | np.bool_):
        raise InputError(f"{metric.name} returned {value!r:.60}. Return a number, or None for no score.")
    number = float(value)
    low, high = metric.bounds
    if number < low - 1e-9 or number > high + 1e-9:
        raise InputError(f"{metric.name} returned {number:g}, outside its bounds of {low:g} to {high:g}.")
    return None if math.isnan(number) else number
