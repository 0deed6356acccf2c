"""What metrics there are, and what each declares."""

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from textgauge.core.errors import InputError, WarningRecord, emit
from textgauge.core.metric import Metric
from textgauge.core.options import describe_type, option_types, parse_spec
from textgauge.metrics.catalogue import metric_names, named_metric
from textgauge.scoring.spec import find_metric, metric_specs


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    """What a metric declares, and its options."""

    name: str
    description: str
    higher_is_better: bool | None
    bounds: tuple[float, float]
    needs_references: bool
    needs_sources: bool
    defaults: Mapping[str, object]  # by option; None if it is unset
    values: Mapping[str, str]  # by option, what it accepts, in words


def list_metrics(names: Iterable[str] | None = None) -> list[MetricInfo]:
    """Describe metrics and their options, as `textgauge metrics` does.

    Args:
        names: The metrics, written as for -m. The default is all built-in and installed ones.

    Returns:
        For each metric its `name`, `description`, `higher_is_better`, `bounds`, `needs_references` and
        `needs_sources`, and by option its `defaults` and, in words, the `values` that it accepts.
    """
    if names is not None:
        specs = [names] if isinstance(names, str) else names
        return list(map(_describe_spec, specs))
    described = []
    for name in metric_names():
        try:
            described.append(_describe(name, named_metric(name)))
        except InputError as error:  # One broken plug-in must not hide the others.
            emit([WarningRecord(str(error), "plug-in", metric=name)])
    return described


def _describe_spec(spec: str) -> MetricInfo:
    """Describe a metric whose options, such as a tuned metric's file, may change what it declares."""
    name, options = parse_spec(spec)
    metric_class, metric = find_metric(name, options), None
    if options:
        with suppress(InputError):  # Whoever has an option wrong wants to see the list of them.
            metric = metric_specs(spec)[0].metric
    return _describe(spec, metric_class, metric)


def _describe(name: str, metric_class: type[Metric], metric: Metric | None = None) -> MetricInfo:
    declared = metric_class if metric is None else metric
    types = option_types(metric_class)
    defaults = {field.name: field.default for field in dataclasses.fields(metric_class)}
    unset = (None, dataclasses.MISSING)
    description = inspect.cleandoc(metric_class.__doc__ or "").partition("\n")[0]
    return MetricInfo(
        name=name,
        # A dataclass without a docstring is given its own signature as one.
        description="" if description.startswith(f"{metric_class.__name__}(") else description,
        higher_is_better=declared.higher_is_better,
        bounds=declared.bounds,
        needs_references=declared.needs_references,
        needs_sources=declared.needs_sources,
        defaults={option: None if defaults[option] in unset else defaults[option] for option in types},
        values={option: describe_type(kind) for option, kind in types.items()},
    )
