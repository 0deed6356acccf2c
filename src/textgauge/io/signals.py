"""How a command ends at Ctrl-C, `kill` or a closed terminal: soon, silently, and without drafts.

The signal raises KeyboardInterrupt, so that transactions roll back and workers are ended. Python raises it
only between two of its own steps, so a native thread waits a moment too, then ends the workers, removes the
drafts and ends the process. That is a crash to SQLite, which recovers. Without `stop_on_signals` a program
keeps its own ways.
"""

import atexit
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from textgauge._native_watchdog import add, discard, end, hold, watch

if TYPE_CHECKING:
    from pathlib import Path

SIGPIPE = 13  # Windows lacks the name.
# Seconds for an orderly end. Someone is waiting after Ctrl-C.
_GRACE = {
    int(getattr(signal, name)): seconds
    for name, seconds in (("SIGINT", 0.6), ("SIGTERM", 2.0), ("SIGHUP", 2.0))
    if hasattr(signal, name)
}
_stopped_by = 0


def stop_on_signals() -> None:
    """For a command's process. A signal that was set to be ignored, as by nohup, stays so."""
    watched = {
        number: grace for number, grace in _GRACE.items() if signal.getsignal(number) != signal.SIG_IGN
    }
    _watch(watched, stop)
    atexit.register(_end_if_stopped)  # The first to be registered runs last.
    # Python's tracker outlives an abrupt end, and would say that it removed the workers' semaphores.
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")


def stop_with_parent() -> None:
    """For a worker process. Ctrl-C is left to its parent, which ends it by `terminate`, or by ending."""
    import multiprocessing
    import threading

    def outlive() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            end(signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _watch({number: 0.0 for number in _GRACE if signal.getsignal(number) != signal.SIG_IGN}, lambda *_: None)
    threading.Thread(target=outlive, daemon=True).start()


def stop(number: int, _frame: object = None) -> None:
    """Begin to end as by this signal. A second one must not cut the tidying short."""
    global _stopped_by
    if _stopped_by:
        return
    _stopped_by = number
    # Libraries report an interruption in every way: as a traceback, a failed import, a cancelled task.
    with suppress(OSError):
        if os.isatty(2) and number == signal.SIGINT:
            os.write(2, b"\n")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    raise KeyboardInterrupt


def raise_if_interrupted() -> None:
    """Before results land. A plug-in's bare `except` may have turned the interruption into a score."""
    if _stopped_by:
        raise KeyboardInterrupt


def _end_if_stopped() -> None:
    if _stopped_by:
        end(_stopped_by)


def _watch(grace: dict[int, float], handler: Callable[[int, object], None]) -> None:
    reading, writing = os.pipe()
    if sys.platform != "win32" or sys.version_info >= (3, 12):
        os.set_blocking(writing, False)
    watch(reading, grace)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in grace:
        signal.signal(number, handler)
    if sys.platform != "win32":
        _spare_forks(set(grace))


if sys.platform != "win32":

    def _spare_forks(numbers: set[int]) -> None:
        """A plug-in's forked pool shares our pipe, so the signal that ends it would end us too."""
        masks: list[set[int | signal.Signals]] = []

        def unblock() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, masks.pop())

        def in_child() -> None:
            signal.set_wakeup_fd(-1)
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)
            unblock()

        os.register_at_fork(
            before=lambda: masks.append(signal.pthread_sigmask(signal.SIG_BLOCK, numbers)),
            after_in_parent=unblock,
            after_in_child=in_child,
        )


@contextmanager
def removed_if_stopped(path: "Path", *, if_empty: bool = False) -> Iterator[None]:
    """Covers the abrupt end only. The block still removes the path when it ends in any other way."""
    path = path.absolute()
    add(path, if_empty)
    try:
        yield
    finally:
        if not _stopped_by:  # The signal may have come in the middle of that removal.
            discard(path, if_empty)


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """For a few quick steps that belong together. A signal takes effect after them."""
    raise_if_interrupted()
    hold(True)
    try:
        with _deferred():
            yield
    finally:
        hold(False)


@contextmanager
def starting_workers() -> Iterator[None]:
    """Ctrl-C takes effect after the block, and never in the processes that start in it: we end those."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it lifts the mask.
    with _deferred():
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # Children inherit it.
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _deferred() -> Iterator[None]:
    """A handler that a program has set for itself is left alone."""
    came: list[int] = []
    handlers = {}
    try:
        with suppress(ValueError):  # Only the main thread is ever interrupted.
            for number in _GRACE:
                if signal.getsignal(number) in (stop, signal.default_int_handler):
                    handlers[number] = signal.signal(number, lambda number, _: came.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if came:
            signal.raise_signal(came[0])


uninterrupted = defer_interrupts  # noqa  MOVED
