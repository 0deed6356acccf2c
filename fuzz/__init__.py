"""Coverage-guided fuzzing of our parsers and native kernels: `make fuzz`.

A module in `targets` has `seeds()`, which gives inputs, and `check(data)`, which raises on a finding.
"""

import contextlib
import pkgutil
import warnings
from importlib import import_module
from pathlib import Path

TARGETS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "targets")])]


def load(name):
    return import_module(f"fuzz.targets.{name}")


def attempt(target, data):
    """Whether the input was accepted. Any error but an InputError is a finding, and so is NumPy's warning.

    Targets write their files into the working directory.
    """
    from textgauge.core.errors import InputError, InputWarning

    with warnings.catch_warnings(), contextlib.suppress(InputError):
        warnings.simplefilter("ignore", InputWarning)
        warnings.simplefilter("error", RuntimeWarning)
        target.check(data)
        return True
    return False
