"""Turns a function that scores one segment into a metric."""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar, get_type_hints, overload

import numpy as np

from textgauge.core.annotations import Annotated
from textgauge.core.errors import InputError
from textgauge.core.metric import Batch, Metric, MetricOrigin, set_origin
from textgauge.core.options import describe_type, option_types

Function = TypeVar("Function", bound=Callable[..., float | Annotated | None])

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
    value counts. It returns a number, or None for a segment that has no score. To add error spans or an
    explanation, it wraps either in `Annotated`.

    Args:
        function: The function, when the decorator is written without parentheses.
        higher_is_better: The metric's direction, or None if it has none.
        bounds: Its lowest and highest score. A value outside them is an error.
        name: Its label in results. The default is the function's name.

    Returns:
        The function itself, or the decorator that declares it.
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


def function_metric(function: Callable[..., float | Annotated | None]) -> type[Metric]:
    """Return the metric class whose score is the mean of the function's values."""
    name = getattr(function, "__name__", type(function).__name__)
    parameters = list(inspect.signature(function).parameters.values())[1:]
    inputs = [parameter.name for parameter in parameters if parameter.name in _INPUTS]
    options = _option_parameters(name, parameters)
    hints = get_type_hints(function) if inspect.isfunction(function) else {}
    types = {option.name: hints.get(option.name, _type_of(option.default)) for option in options}
    # The others keep their defaults: as text, None or a tuple would come back as something else.
    options = [option for option in options if describe_type(types[option.name])]

    def statistics(self: Metric, batch: Batch) -> list[tuple[float, float] | Annotated]:
        settings = {option.name: getattr(self, option.name) for option in options}
        indices = range(len(batch.outputs))
        return [_row(*_call(self, function, batch, index, inputs, settings)) for index in indices]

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
    set_origin(metric_class, MetricOrigin(metric_class.name, {}, None, (function_metric, (function,))))
    return metric_class


def _option_parameters(name: str, parameters: list[inspect.Parameter]) -> list[inspect.Parameter]:
    """Return the parameters that are no texts, and refuse those that cannot be options either."""
    options = []
    for parameter in parameters:
        if parameter.name in _INPUTS or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        if parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY:
            raise InputError(
                f"textgauge cannot tell what the parameter '{parameter.name}' of {name} is for. After the "
                "output, name them references, reference or source, and give options a default."
            )
        if hasattr(Metric, parameter.name) and parameter.name not in option_types(Metric):
            raise InputError(
                f"the parameter '{parameter.name}' of {name} has a name that every metric uses. Rename it."
            )
        options.append(parameter)
    return options


def _type_of(default: object) -> type:
    return str if default is inspect.Parameter.empty else Path if isinstance(default, Path) else type(default)


def _call(
    metric: Metric,
    function: Callable[..., object],
    batch: Batch,
    index: int,
    inputs: list[str],
    settings: dict[str, Any],
) -> tuple[float | None, Annotated | None]:
    """Return one segment's score and any annotations. Of several references, the best gives both."""
    arguments = dict(settings)
    if "references" in inputs:
        arguments["references"] = list(batch.references[index])
    if batch.sources is not None and "source" in inputs:
        arguments["source"] = batch.sources[index]
    output = batch.outputs[index]
    if "reference" not in inputs:
        return _unwrapped(metric, function(output, **arguments))
    by_reference = [
        _unwrapped(metric, function(output, reference=text, **arguments)) for text in batch.references[index]
    ]
    scored = [(score, annotated) for score, annotated in by_reference if score is not None]
    if not scored:
        return by_reference[0]
    if len(scored) > 1 and metric.higher_is_better is None:
        raise InputError(
            f"{metric.name} takes one reference, and declares no direction by which to pick the best of "
            "several. Add @textgauge.metric(higher_is_better=...)."
        )
    return (max if metric.higher_is_better else min)(scored, key=itemgetter(0))


def _row(score: float | None, annotated: Annotated | None) -> tuple[float, float] | Annotated:
    row = (0.0, 0.0) if score is None else (score, 1.0)
    return row if annotated is None else replace(annotated, value=row)


def _unwrapped(metric: Metric, returned: object) -> tuple[float | None, Annotated | None]:
    if isinstance(returned, Annotated):
        return _number(metric, returned.value), returned
    return _number(metric, returned), None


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
