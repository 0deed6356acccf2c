"""From what a user gives as the cluster to a Dask client, and the checks of its workers."""

import asyncio
import logging
import platform
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from textgauge.core.errors import InputError, import_extra
from textgauge.core.version import __version__
from textgauge.io.output import temporary_folder
from textgauge.io.progress import report_step
from textgauge.io.signals import starting_workers

CONNECT_SECONDS = 4.0
CHECK_SECONDS = 20.0
_SILENT = "is silent"


@contextmanager
def connected(client: object, processes: int) -> Iterator[Any]:
    """Yield a Dask client. One that is given stays open; others, and `local`, end with the block."""
    distributed = import_extra("distributed", extra="cluster", needed_by="--cluster (client=)")
    with ExitStack() as stack:
        if isinstance(client, str):
            stack.enter_context(_without_logs())
            address, security = client, distributed.Security()
            if client == "local":
                # Any user of this machine can reach the ports, so they demand a key that only this run has.
                import_extra("cryptography", extra="cluster", needed_by="--cluster local")
                security = distributed.Security.temporary()
                address = stack.enter_context(_local(distributed, processes, security))
            yield stack.enter_context(_client_of(distributed, address, security))
        elif not isinstance(client, distributed.Client) or client.asynchronous:
            raise InputError(
                f"{client!r:.60} cannot be used as the client. Give a blocking distributed.Client, a "
                'scheduler\'s address, or "local".'
            )
        elif client.status != "running":
            raise InputError(f"the Dask client is {client.status}. Give one that is connected.")
        else:
            yield client


@contextmanager
def _without_logs() -> Iterator[None]:
    """Silence Dask, which logs tracebacks for what it recovers from, and for what we report in a line."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def _local(distributed: Any, processes: int, security: Any) -> Iterator[str]:
    import dask.config

    settings = {
        # Dask always opens a port for HTTP. It gets nothing to serve.
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.admin.low-level-log-length": 0,  # The scheduler would keep copies of the shards.
    }
    with ExitStack() as stack:
        scratch = stack.enter_context(temporary_folder())
        stack.enter_context(dask.config.set({**settings, "temporary-directory": str(scratch)}))
        with starting_workers():
            cluster = distributed.LocalCluster(
                n_workers=processes,
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                security=security,
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=0,  # A worker that holds a large model would otherwise pause for good.
                silence_logs=logging.CRITICAL + 1,
            )
            stack.enter_context(cluster)
        try:
            yield cluster.scheduler_address
        except KeyboardInterrupt:
            cluster.sync(_kill_workers, cluster)
            raise


async def _kill_workers(cluster: Any) -> None:
    """End the workers now. Closing the cluster would give each some seconds to finish its shard."""
    closing = (nanny.close(timeout=0.2) for nanny in cluster.workers.values())
    await asyncio.gather(*closing, return_exceptions=True)


def _client_of(distributed: Any, address: str, security: Any) -> Any:
    try:
        host, port = distributed.comm.get_address_host_port(address, strict=False)
    except (ValueError, NotImplementedError):
        host, port = "", 0
    if not (host and 0 < port < 2**16):
        raise InputError(f"'{address}' is not a scheduler's address. Write tcp://HOST:PORT, or local.")
    try:
        with ThreadPoolExecutor(1) as thread:  # This one may have an event loop already, as in a notebook.
            thread.submit(asyncio.run, _greet(distributed, address, security)).result()
        return distributed.Client(address, security=security, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Another kind of server can make Dask fail in any way.
        # These come from TLS that is not set up, and from a Dask that does not match.
        cause = f" ({str(error).strip()})" if isinstance(error, TypeError | ImportError) else ""
        raise InputError(
            f"no Dask scheduler answers at {address}{cause}. Check the address that `dask scheduler` "
            "printed, which is not the dashboard's."
        ) from error


async def _greet(distributed: Any, address: str, security: Any) -> None:
    """Try the handshake under a time limit, as Dask's client would wait for good on a silent port."""
    arguments = security.get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await distributed.comm.connect(address, timeout=CONNECT_SECONDS, **arguments)
        await connection.close()


def entry() -> Callable[..., Any]:
    """Return what workers are asked to call. It gives a refusal as text, or else a shard's result.

    Being nested, it is pickled as code and not by name, so that it can run where textgauge is missing.
    """
    version = __version__

    def textgauge(*arguments: Any) -> Any:
        try:
            worker_version = __import__("textgauge").__version__
        except ImportError:
            return "has no textgauge"
        if worker_version != version:
            return f"has textgauge {worker_version}"
        if not arguments:
            return None
        from textgauge.scoring.dask.worker import measure_shard

        return measure_shard(*arguments)

    return textgauge


def refusal(worker: str, fault: str) -> InputError:
    """Return the error for a worker whose software differs from the client's."""
    return InputError(
        f"{worker} {fault}, so it cannot give the same scores. Install textgauge {__version__} under "
        f"Python {_minor(platform.python_version())} on every worker."
    )


def check_workers(client: Any, workers: Callable[[], Collection[str]]) -> None:
    """Check the workers before any text is sent. One that is lost is no fault; each shard checks again."""
    asked = sorted(workers())

    async def ask_all() -> list[str | None]:
        return await asyncio.gather(*(_fault(client, worker) for worker in asked))

    report_step("workers; waiting for their answers", 0, 1)
    faults = dict(zip(asked, client.sync(ask_all), strict=True))
    report_step("workers", 1, 1)
    for worker, fault in faults.items():
        if fault == _SILENT and worker in workers():
            raise InputError(
                f"the worker {worker} has not answered for {CHECK_SECONDS:g} seconds, so it is frozen or "
                "overloaded. End it, or score again when the scheduler has dropped it, by default after "
                "5 minutes."
            )
        if fault and fault != _SILENT:
            raise refusal(f"the worker {worker}", fault)


async def _fault(client: Any, worker: str) -> str | None:
    async def ask(function: Callable[..., Any]) -> str | None:
        answers: dict[str, str | None] = await client.run(function, workers=[worker], on_error="ignore")
        return answers.get(worker)

    try:
        async with asyncio.timeout(CHECK_SECONDS):  # Dask sets no limit.
            python = await ask(platform.python_version)
            if python and _minor(python) != _minor(platform.python_version()):
                return f"has Python {python}"  # It could not even load `entry`.
            return await ask(entry())
    except TimeoutError:
        return _SILENT


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
