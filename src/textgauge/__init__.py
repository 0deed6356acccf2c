"""Score generated text: the standard numbers, fast, and never a plausible wrong one.

The public names are those in `__all__` and docs/api.md. Each is imported at its first use, so that a
command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from textgauge.model.version import __version__

if TYPE_CHECKING:
    from textgauge.metrics.function import metric
    from textgauge.model.errors import InputError, InputWarning
    from textgauge.model.key import Key
    from textgauge.model.metric import Batch, Metric, Preparation
    from textgauge.model.scores import Result, Results, Scores
    from textgauge.model.statistics import Statistics
    from textgauge.scoring.api import score, score_files, score_segment, score_systems
    from textgauge.scoring.listing import list_metrics
    from textgauge.scoring.scorer import Scorer

_HOMES = {
    "metrics.function": ["metric"],
    "model.errors": ["InputError", "InputWarning"],
    "model.key": ["Key"],
    "model.metric": ["Batch", "Metric", "Preparation"],
    "model.scores": ["Result", "Results", "Scores"],
    "model.statistics": ["Statistics"],
    "scoring.api": ["score", "score_files", "score_segment", "score_systems"],
    "scoring.listing": ["list_metrics"],
    "scoring.scorer": ["Scorer"],
}

__all__ = [
    "Batch",
    "InputError",
    "InputWarning",
    "Key",
    "Metric",
    "Preparation",
    "Result",
    "Results",
    "Scorer",
    "Scores",
    "Statistics",
    "__version__",
    "list_metrics",
    "metric",
    "score",
    "score_files",
    "score_segment",
    "score_systems",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"textgauge.{module}"), name)
            return value
    raise AttributeError(f"module 'textgauge' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
