"""Measures the parts of a corpus on Dask's workers. All else stays here, so results are the local ones."""

import pickle
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textgauge.core.corpus import PART_SIZE, Corpus
from textgauge.core.errors import InputError
from textgauge.io.progress import report_step
from textgauge.metrics.counting import Flag, FlaggingMetric
from textgauge.scoring.dask.connection import check_workers, connected, entry, refusal
from textgauge.scoring.panel import Measured, Member, Panel
from textgauge.scoring.part import Part

if TYPE_CHECKING:
    from textgauge.scoring.dask.worker import Outcome

# Outputs in a shard, unless all metrics are native. It is fixed, since a model's batches depend on it.
SLOW_SHARD = 256
_FEWEST_SEGMENTS = 16
# For each of the workers' threads. Results are taken in order, so the quick need work while one is slow.
SHARDS_IN_FLIGHT = 3
# How long there may be no worker: at the start, and later, when one may be restarting.
FIRST_WORKER_SECONDS, NEXT_WORKER_SECONDS = 5.0, 60.0
_ANSWER_SECONDS = 60.0
_LOOK_SECONDS = 1.0

Measurement = Callable[[], list[list[Measured]]]


@contextmanager
def open_cluster(client: object, processes: int) -> Iterator["Cluster"]:
    """`client` is a Dask client, an address, or `local`, which starts that many processes."""
    with connected(client, processes) as own:
        cluster = Cluster(own)
        try:
            yield cluster
        finally:
            cluster.cancel()


class _Shard(NamedTuple):
    part: Part
    end: int  # in the part
    worker: str
    future: Any


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._address = client, client.scheduler.address
        self._entry = entry()
        self._flight: deque[_Shard] = deque()
        self._parcel: tuple[Panel, Any] | None = None
        self._threads: dict[str, int] = {}  # by worker
        self._looked = 0.0
        self._heard: dict[Any, Any] = {}  # Python's registry of the warnings that it has shown
        with self._reporting_losses():
            self._find_workers(FIRST_WORKER_SECONDS)
            check_workers(client, partial(client.nthreads, callback_timeout=_ANSWER_SECONDS))

    def measure(self, panel: Panel, part: Part) -> list[list[Measured]]:
        """As `panel.measure(part)`."""
        return next(measurement() for _, measurement in self.stream(panel, [part]))

    def stream(self, panel: Panel, parts: Iterable[Part]) -> Iterator[tuple[Part, Measurement]]:
        """Each part in turn, with a call that waits for its statistics and must come before the next."""
        unreadable: list[InputError] = []

        def readable() -> Iterator[Part]:
            try:
                yield from parts
            except InputError as error:  # A local run would meet an error in an earlier part first.
                unreadable.append(error)

        sending = self._send(panel, readable())

        def fill() -> None:
            room = SHARDS_IN_FLIGHT * sum(self._threads.values()) - len(self._flight)
            for shard in islice(sending, max(room, 0)):
                self._flight.append(shard)  # One by one, since the next is placed by those before it.

        def measurement(part: Part) -> list[list[Measured]]:
            pieces, done, size = [], 0, len(part.corpus)
            while done < size:
                if done or self._flight[0].end < size:
                    report_step("segments on the cluster", done, size)
                pieces.append(self._receive(self._flight[0].future))
                done = self._flight.popleft().end
                fill()
            report_step("segments on the cluster", size, size)
            return [
                [_joined(member, own) for own in zip(*by_shard, strict=True)]
                for member, *by_shard in zip(panel.members, *pieces, strict=True)
            ]

        fill()
        while self._flight:
            yield self._flight[0].part, partial(measurement, self._flight[0].part)
        if unreadable:
            raise unreadable[0]

    def cancel(self) -> None:
        """Dask drops a task, and its result, when its last future is released."""
        for future in [*(shard.future for shard in self._flight), *(self._parcel or ())[1:]]:
            future.release()
        self._flight.clear()
        self._parcel = None

    def _send(self, panel: Panel, parts: Iterable[Part]) -> Iterator[_Shard]:
        from textgauge.scoring.dask.worker import is_native

        parcel = self._parcel_of(panel)
        outputs = PART_SIZE if is_native(panel) else SLOW_SHARD
        for part in parts:
            for end, corpus in _shards(part, max(outputs // len(part.outputs), _FEWEST_SEGMENTS)):
                with self._reporting_losses():
                    worker = self._idlest()
                    # Left to itself, Dask would queue all shards where the parcel is.
                    future = self._submit(
                        "shard",
                        self._entry,
                        parcel.key,
                        parcel,
                        pickle.dumps(corpus),
                        workers=[worker],
                        allow_other_workers=True,
                    )
                yield _Shard(part, end, worker, future)

    def _parcel_of(self, panel: Panel) -> Any:
        """A task and not scattered data, so that the scheduler can make it again when a worker is lost."""
        from textgauge.scoring.dask.serialize import pack

        if self._parcel is None or self._parcel[0] is not panel:
            parcel = pack(panel)
            with self._reporting_losses():
                self._parcel = panel, self._submit("metrics", bytes, parcel)
        return self._parcel[1]

    def _submit(self, kind: str, function: object, *arguments: object, **options: object) -> Any:
        if self._client.status != "running":
            raise ConnectionError
        # For debugging, Dask keeps the last thousand messages of under a megabyte, which are our shards.
        getattr(self._client.scheduler_comm, "recent_message_log", []).clear()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"textgauge_{kind}-{uuid.uuid4().hex}"
            return self._client.submit(function, *arguments, key=key, **options)

    def _idlest(self) -> str:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._find_workers(NEXT_WORKER_SECONDS)
        busy = Counter(shard.worker for shard in self._flight if not shard.future.done())
        return min(self._threads, key=lambda worker: busy[worker] / self._threads[worker])

    def _find_workers(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while not (threads := self._client.nthreads(callback_timeout=_ANSWER_SECONDS)):
            if time.monotonic() > deadline:
                raise InputError(
                    f"the scheduler at {self._address} has had no workers for {patience:g} seconds. "
                    f"Start some, as with: dask worker {self._address}"
                )
            report_step("workers; waiting for one", 0, 1)
            time.sleep(_LOOK_SECONDS / 4)
        report_step("workers", 1, 1)
        self._threads, self._looked = threads, time.monotonic()

    def _receive(self, future: Any) -> Sequence[Sequence[Measured]]:
        with self._reporting_losses():
            while (answer := _answer(future)) is None:
                self._find_workers(NEXT_WORKER_SECONDS)
        if isinstance(answer, str):
            raise refusal("a worker that joined", answer)
        outcome: Outcome = pickle.loads(answer)
        for message, category in outcome.warnings:
            warnings.warn_explicit(message, category, "a worker", 0, registry=self._heard)
        if outcome.error is not None:
            raise outcome.error
        return outcome.measured

    @contextmanager
    def _reporting_losses(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise InputError(
                "one shard ended every worker that tried it. They may lack memory, or a metric may crash; "
                "see the workers' logs, or score without the cluster."
            ) from None
        except (OSError, CancelledError) as error:
            raise InputError(
                f"the scheduler at {self._address} was lost, or it cancelled the work. Check that it is "
                "running, and score again."
            ) from error


def _answer(future: Any) -> bytes | str | None:
    """None if it takes a while."""
    with suppress(TimeoutError):
        future.exception(timeout=_LOOK_SECONDS)  # This only waits, so no transfer is cut short.
        answer: bytes | str = future.result(timeout=_ANSWER_SECONDS)
        return answer
    return None


def _shards(part: Part, size: int) -> Iterator[tuple[int, Corpus]]:
    """With where each ends. They hold the checked texts, and name their segments as the part does."""
    corpus = part.corpus
    outputs = {name: column.texts.strings() for name, column in part.outputs.items()}
    references = None if part.references is None else part.reference_groups()
    for start in range(0, len(corpus), size):
        own = slice(start, min(start + size, len(corpus)))
        yield (
            own.stop,
            replace(
                corpus,
                outputs={name: texts[own] for name, texts in outputs.items()},
                references=_sliced(references, own),
                sources=_sliced(corpus.sources, own),
                documents=_sliced(corpus.documents, own),
                domains=None,
                ids=_sliced(corpus.ids, own),
                start=corpus.start + start,
            ),
        )


def _sliced(column: Sequence[Any] | None, own: slice) -> Sequence[Any] | None:
    return None if column is None else column[own]


def _joined(member: Member, pieces: Sequence[Measured]) -> Measured:
    if len(pieces) == 1:
        return pieces[0]
    metric = member.metric
    if len({piece.rows.shape[1] for piece in pieces}) > 1:
        raise InputError(f"{metric.name} gave rows of different lengths. Give all the same.")
    rows = np.concatenate([piece.rows for piece in pieces])
    if isinstance(metric, FlaggingMetric) and not member.components:
        return Measured(rows, metric.flags(rows))  # These may compare a row with the others.
    flags: dict[str, Flag] = {}
    start = 0
    for piece in pieces:
        for flag in piece.flags:
            whole = flags.setdefault(flag.message, flag._replace(segments=np.zeros(len(rows), np.bool_)))
            whole.segments[start : start + len(piece.rows)] |= flag.segments
        start += len(piece.rows)
    return Measured(rows, list(flags.values()))
