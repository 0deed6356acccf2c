"""From what a user asks for, such as `bleu:lowercase=true`, to metrics with their labels."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from textgauge.core.arguments import split_commas
from textgauge.core.errors import InputError
from textgauge.core.metric import Metric, running
from textgauge.core.options import option_types, read_options, read_value, require_options, write_value
from textgauge.core.spelling import parse_spelling
from textgauge.metrics.catalogue import as_metric_class, file_metric, named_metric

MetricLike = str | Metric | type[Metric] | Callable[..., float | None]

DEFAULT_METRICS = ("bleu", "chrf", "ter")


class Request(NamedTuple):
    label: str
    metric: Metric  # not yet prepared
    facts: Mapping[str, str]  # what a signature said about the run that it came from
    language: str | None = None  # for this metric, in place of the run's


def is_fact(key: str) -> bool:
    return key in ("nrefs", "version", "sha256", "components") or key.endswith("_version")


def request_metrics(
    metrics: MetricLike | Iterable[MetricLike] | None,
    *,
    defaults: Mapping[str, object] | None = None,
    **shared: object,
) -> list[Request]:
    """`shared` options, unless None, go to every metric that has them and does not set them itself.

    So do `defaults`, after them. Only a shared option is refused if no metric takes it.
    """
    wanted: list[MetricLike] = split_commas(DEFAULT_METRICS if metrics is None else metrics)
    if not wanted:
        raise InputError("no metric was asked for. Name one, such as bleu or chrf.")

    given = _written(shared)
    unused = set(given)
    given = _written(defaults or {}) | given
    requests: dict[str, Request] = {}
    for index, item in enumerate(wanted):
        if item in wanted[:index]:
            continue
        request = _request(item, given, unused)
        if request.label in requests:
            raise InputError(
                f"two metrics are labelled '{request.label}'. Give one another label with name=."
            )
        requests[request.label] = request
    for option in unused:
        raise InputError(
            f"{option}={given[option]} has no effect: each of {', '.join(requests)} either has no such "
            "option or sets it itself. Leave it out."
        )
    return list(requests.values())


def _written(options: Mapping[str, object]) -> dict[str, str]:
    return {option: write_value(value) for option, value in options.items() if value is not None}


def _request(item: MetricLike, shared: Mapping[str, str], unused: set[str]) -> Request:
    options: dict[str, str] = {}
    values: dict[str, Any] = {}
    if isinstance(item, str):
        name, options = parse_spelling(item)
        label = options.pop("name", "") or item
        metric_class = find_metric(name, options)
    else:
        metric_class = type(item) if isinstance(item, Metric) else as_metric_class(item)
        label = name = metric_class.name
        if isinstance(item, Metric):
            fields = ((field, getattr(item, field.name)) for field in dataclasses.fields(item))
            values = {f.name: value for f, value in fields if f.name.startswith("_") or value != f.default}

    types = option_types(metric_class)
    facts = {key: options.pop(key) for key in list(options) if is_fact(key) and key not in types}
    language = None if "language" in types else options.pop("language", None)
    try:
        if "case_sensitive" in options and "case_sensitive" not in types:  # sacreBLEU's name, for TER
            if "lowercase" in options:
                raise InputError("case_sensitive is the opposite of lowercase. Keep one of them.")
            values["lowercase"] = not read_value("case_sensitive", bool, options.pop("case_sensitive"))
        values |= read_options(types, options)
        for option in shared.keys() & types.keys():
            value = read_value(option, types[option], shared[option])
            if values.setdefault(option, value) == value:
                unused.discard(option)
        require_options(metric_class, values)
        with running(metric_class):
            metric = metric_class(**values)
        if language is not None and not ("tokenize" in types or metric.components()):
            raise InputError("language has no effect, as this metric has no tokenizer. Leave it out.")
        return Request(label, metric, facts, language)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__


def find_metric(name: str, options: dict[str, str]) -> type[Metric]:
    """Takes the options that locate the metric out of `options`."""
    name = name.lower()
    if name != "custom":
        return named_metric(name)
    if not options.get("file"):
        raise InputError("the metric 'custom' needs your Python file. Write custom:file=FILE.")
    return file_metric(options.pop("file"), options.pop("function", None))
