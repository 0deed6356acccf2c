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
from textgauge.scoring.chunk import Chunk
from textgauge.scoring.dask.serialize import unpack
from textgauge.scoring.metric_set import Measurement, MetricSet

# Dask may drop and fetch packed metrics again, so those of the latest few runs are kept unpacked.
_KEPT_RUNS = 4
_unpacked: dict[str, MetricSet] = {}
_unpacking = threading.Lock()
# A user's metric has never had to be safe across threads, nor is the catching of warnings.
_one_at_a_time = threading.Lock()


class ShardResult(NamedTuple):
    """What a worker sends back."""

    measured: Sequence[Sequence[Measurement]] = ()
    warnings: Sequence[tuple[str, type[Warning]]] = ()
    # Returned and not raised, so that Dask neither logs it nor mistakes it for a failure of its own.
    error: InputError | None = None


def is_native(metrics: MetricSet) -> bool:
    """Tell whether the native core counts for all the metrics."""
    return all(isinstance(metric, CountingMetric) for metric in metrics.all_metrics)


def measure_shard(run: str, packed: bytes, shard: bytes) -> bytes:
    """Return a shard's pickled `ShardResult`. Bytes go both ways, so the scheduler needs no textgauge."""
    caught: list[warnings.WarningMessage] = []
    try:
        metrics = _metrics_of(run, packed)
        with ExitStack() as stack:
            if not is_native(metrics):
                caught = stack.enter_context(_python_code())
            corpus, annotations = pickle.loads(shard)
            result = ShardResult(metrics.measure(Chunk.of(corpus), annotations))
    except InputError as error:
        result = ShardResult(error=error)
    # A category of the user's own may not be importable on the client.
    distinct = dict.fromkeys(
        (str(warning.message), _importable_category(warning.category)) for warning in caught
    )
    return pickle.dumps(result._replace(warnings=list(distinct)))


def _metrics_of(run: str, packed: bytes) -> MetricSet:
    with _unpacking:
        if (metrics := _unpacked.pop(run, None)) is None:
            try:
                with _python_code():  # The client has heard what loading warns of.
                    metrics = unpack(packed)
            except InputError as error:
                from distributed import get_worker

                raise InputError(f"on the worker {get_worker().address}: {error}") from None
        _unpacked[run] = metrics
        if len(_unpacked) > _KEPT_RUNS:
            del _unpacked[next(iter(_unpacked))]
        return metrics


@contextmanager
def _python_code() -> Iterator[list[warnings.WarningMessage]]:
    # A local worker shares the command's standard output, which is for the results.
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always")  # The client's filters decide.
        yield caught


def _importable_category(category: type[Warning]) -> type[Warning]:
    return next(base for base in category.__mro__ if base.__module__ in ("builtins", InputError.__module__))
