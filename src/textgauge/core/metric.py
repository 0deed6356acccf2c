"""What a metric is: a preparation, a row of statistics per segment, and formulas over rows."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textgauge.core.errors import Warn
from textgauge.core.language import Language
from textgauge.core.normalization import CaseRules
from textgauge.core.normalization import Normalization as Normalization
from textgauge.core.options import option_types, write_value

Array = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """What a metric may settle its tokenizer and corpus-wide weights from."""

    language: Language | None = None
    # The ISO 15924 code of the references' script, if it is written without spaces between words.
    unspaced_script: str | None = None
    # Whether such a script has a tenth of the references or more, but less than half.
    partly_unspaced: bool = False
    has_references: bool = True
    # Every segment's references. Calling it holds a streamed corpus in memory.
    references: Callable[[], Iterable[Sequence[str]]] = tuple
    warn: Warn = print
    lenient: bool = False  # as in a training loop: warn of a segment that would stop a command


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Segments to score, already lower-cased and normalized as the metric's options ask."""

    outputs: Sequence[str]
    references: Sequence[Sequence[str]]  # for each output; empty if the metric reads none
    sources: Sequence[str] | None
    documents: Sequence[str] | None
    components: Mapping[str, Array]  # segment scores of the metrics named by `Metric.components`
    place: Callable[[int], str] = lambda index: f"segment {index + 1}"  # names an output, for a message


class Origin(NamedTuple):
    """Where a metric class came from, if importing its name would not find it."""

    name: str
    options: Mapping[str, str]
    file: Path | None
    load: tuple[Callable[..., "type[Metric]"], tuple[object, ...]]  # a picklable call that gives the class


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, kw_only=True, eq=False)
class _Fields:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, eq=False)(cls)


class Metric(_Fields):
    """Base of all metrics. A subclass is a frozen dataclass whose fields are its options.

    Only `statistics` must be written. By default a row is (value, 1), or (0, 0) for a segment without
    a score, and the corpus score is the mean.
    """

    name: ClassVar[str] = "metric"
    higher_is_better: ClassVar[bool | None] = None
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    needs_references: ClassVar[bool] = True
    accepts_references: ClassVar[bool] = False  # it needs none, but is given any that there are
    needs_sources: ClassVar[bool] = False
    _decimals: ClassVar[int] = 2  # in tables, unless the user chooses
    _origin: ClassVar[Origin | None] = None

    lowercase: bool = False
    normalize: Normalization = "clean"
    # For `lowercase`. If unset, they are the language's under normalize=clean, and otherwise Unicode's.
    case_rules: CaseRules | None = None

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()
        cls._origin = None
        super().__init_subclass__()

    def prepare(self, preparation: Preparation) -> Self:
        """This metric with its automatic choices made. Keep weights in fields that start with _."""
        return self

    def components(self) -> Sequence[str]:
        """The metrics that this one is built on, spelt as for -m."""
        return ()

    def statistics(self, batch: Batch) -> ArrayLike:
        """A row of numbers for each output. Rows are added up, so each must depend on its segment alone."""
        raise NotImplementedError(f"{type(self).__name__} must define statistics(self, batch)")

    def score_sums(self, sums: Array) -> Array:
        """The corpus score for each of several sums of rows; NaN where it is undefined."""
        return ratio(sums[:, 0], sums[:, 1], math.nan)

    def score_rows(self, rows: Array) -> Array:
        """The score of each segment."""
        return self.score_sums(rows)

    def _as_component(self, rows: Array, scores: Array) -> Array:
        """Give the segment scores as a metric that is built on this one gets them."""
        return scores

    def details(self, total: Array) -> Mapping[str, float]:
        """Figures to show beside a corpus score."""
        return {}

    def remarks(self, total: Array) -> Sequence[str]:
        """Warnings about a corpus score."""
        return ()

    def files(self) -> Sequence[Path]:
        """The files that the scores depend on. The signature holds a hash of their content."""
        values = (getattr(self, option) for option in option_types(type(self)))
        return [value for value in values if isinstance(value, Path)]

    def facts(self) -> Mapping[str, str]:
        """Versions of other software that the scores depend on, by keys that end in `_version`."""
        return {}

    def __reduce__(self) -> tuple[Callable[..., "Metric"], tuple[object, ...]]:
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return _restore, (self._origin.load if self._origin else type(self), values)


def _restore(source: Any, values: dict[str, Any]) -> Metric:
    metric_class: type[Metric] = source[0](*source[1]) if isinstance(source, tuple) else source
    return metric_class(**values)


def origin_of(metric: Metric | type[Metric]) -> Origin | None:
    return metric._origin


def set_origin(metric_class: type[Metric], origin: Origin) -> None:
    metric_class._origin = origin


def is_built_in(metric_class: type[Metric]) -> bool:
    return metric_class._origin is None and metric_class.__module__.startswith("textgauge.")


def component_scores(metric: Metric, rows: Array, scores: Array) -> Array:
    return metric._as_component(rows, scores)


def usual_decimals(metric: Metric) -> int:
    return metric._decimals


def redeclare(metric: Metric, **declarations: object) -> None:
    """For `__post_init__`, where the direction, bounds or needs depend on an option.

    The class keeps those of the default options, which is what `textgauge metrics` lists.
    """
    for name, value in declarations.items():
        object.__setattr__(metric, name, value)


def settings(metric: Metric) -> dict[str, str]:
    """The options that are in effect, as text."""
    values = ((option, getattr(metric, option)) for option in option_types(type(metric)))
    return {option: write_value(value) for option, value in values if value is not None}


def may_be_english(preparation: Preparation) -> bool:
    """By the language if it is named, and otherwise by the script."""
    return preparation.language.code == "en" if preparation.language else preparation.unspaced_script is None


def reads_references(metric: Metric) -> bool:
    return metric.needs_references or metric.accepts_references


def ratio(numerator: Array, denominator: Array, otherwise: float = 0.0) -> Array:
    """The quotients, with `otherwise` where the denominator is zero."""
    out = np.full_like(numerator, otherwise, dtype=np.float64)
    quotients: Array = np.divide(numerator, denominator, out=out, where=denominator != 0)
    return quotients


def columns(*values: Array | float) -> Array:
    """Rows made of these columns, stored by column so that formulas run on contiguous memory."""
    rows = np.empty((np.size(values[0]), len(values)), order="F")
    for index, column in enumerate(values):
        rows[:, index] = column
    return rows


def running(metric_class: type[Metric]) -> AbstractContextManager[None]:
    """Around a metric's code. A failure in a user's metric is their input's fault, and is reported so."""
    if is_built_in(metric_class):
        return nullcontext()
    from textgauge.core.plugins import users_code

    return users_code(f"the metric {metric_class.name}")
