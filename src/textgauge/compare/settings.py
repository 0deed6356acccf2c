"""The choices in a comparison. Kept apart, so that `score` can offer them without loading the rest."""

from typing import Any, Literal, get_args

from textgauge.core.errors import InputError, choices
from textgauge.core.options import require_range, require_seed
from textgauge.core.resampling import check_unit

Test = Literal["bootstrap", "randomization"]
Correction = Literal["holm", "fdr", "none"]
Label = Literal["document", "domain"]

MAX_RESAMPLES = 1_000_000


def check_settings(*, alpha: float = 0.05, resamples: int | None, seed: int, **named: Any) -> None:
    """Commands call this first, so that a slip shows before the scoring."""
    kinds = {"test": Test, "correction": Correction, "by": Label}
    for option, kind in kinds.items():
        if (value := named.get(option)) is not None and value not in get_args(kind):
            raise InputError(f"{option} cannot be '{value}'. {choices(str(value), get_args(kind))}")
    check_unit(named.get("resample"))
    require_range("alpha", alpha, 1e-6, 1)
    require_seed(seed)
    if resamples is not None:
        require_range("resamples", resamples, 1, MAX_RESAMPLES)
