"""What a worker does with a shard."""

import pickle
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import NamedTuple

from textgauge.core.errors import InputError
from textgauge.metrics.counting import CountingMetric
from textgauge.scoring.dask.serialize import unpack
from textgauge.scoring.panel import Measured, Panel
from textgauge.scoring.part import Part

# Dask may drop and fetch a parcel again, so what was made of it is kept apart, for the latest few runs.
_KEPT_PANELS = 4
_panels: dict[str, Panel] = {}
_unpacking = threading.Lock()
# A user's metric has never had to be safe across threads, nor is the catching of warnings.
_one_at_a_time = threading.Lock()


class Outcome(NamedTuple):
    measured: Sequence[Sequence[Measured]] = ()
    warnings: Sequence[tuple[str, type[Warning]]] = ()
    # Returned and not raised, so that Dask neither logs it nor mistakes it for a failure of its own.
    error: InputError | None = None


def is_native(panel: Panel) -> bool:
    return all(isinstance(metric, CountingMetric) for metric in panel.metrics)


def measure_shard(run: str, parcel: bytes, shard: bytes) -> bytes:
    """Bytes both ways, so that the scheduler needs no textgauge."""
    caught: list[warnings.WarningMessage] = []
    try:
        panel = _panel(run, parcel)
        with ExitStack() as stack:
            if not is_native(panel):
                caught = stack.enter_context(_python_code())
            outcome = Outcome(panel.measure(Part.of(pickle.loads(shard))))
    except InputError as error:
        outcome = Outcome(error=error)
    # A category of the user's own may not be importable on the client.
    said = dict.fromkeys((str(each.message), _known(each.category)) for each in caught)
    return pickle.dumps(outcome._replace(warnings=list(said)))


def _panel(run: str, parcel: bytes) -> Panel:
    with _unpacking:
        if (panel := _panels.pop(run, None)) is None:
            try:
                with _python_code():  # The client has heard what loading warns of.
                    panel = unpack(parcel)
            except InputError as error:
                from distributed import get_worker

                raise InputError(f"on the worker {get_worker().address}: {error}") from None
        _panels[run] = panel
        if len(_panels) > _KEPT_PANELS:
            del _panels[next(iter(_panels))]
        return panel


@contextmanager
def _python_code() -> Iterator[list[warnings.WarningMessage]]:
    # A local worker shares the command's standard output, which is for the results.
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always")  # The client's filters decide.
        yield caught


def _known(category: type[Warning]) -> type[Warning]:
    return next(base for base in category.__mro__ if base.__module__ in ("builtins", InputError.__module__))
