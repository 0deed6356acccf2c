"""Ctrl-C, SIGTERM and SIGHUP as KeyboardInterrupt, and the few places where it has to wait.

The exception unwinds a command, so that transactions roll back, temporary files are removed and workers are
ended. Native kernels raise it at their checkpoints. Only the command line installs handlers: a program that
imports textgauge keeps its own.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

_received: int | None = None


def interrupt_on_signals() -> None:
    """Make each stop signal raise KeyboardInterrupt. One that is ignored, as under nohup, stays ignored."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=restore_signals)  # A plug-in's pool ends its workers by SIGTERM.


def _interrupt(number: int, _frame: object) -> None:
    global _received
    _received = _received or number
    # A second exception would cut the clean-up short. `timeout` sends its signal twice, and Polars raises a
    # KeyboardInterrupt of its own before this handler runs.
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt


def restore_signals(action: signal.Handlers = signal.SIG_DFL) -> None:
    """Undo `interrupt_on_signals`: from now on the stop signals end the process at once, or do `action`."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) is _interrupt:
            signal.signal(number, action)


def received_signal() -> int | None:
    """Return the number of the signal that has interrupted this command, if one has."""
    return _received


def raise_if_interrupted() -> None:
    """Raise KeyboardInterrupt again, in case a plug-in's bare `except` has turned it into a score."""
    if _received:
        raise KeyboardInterrupt


def exit_by_signal(number: int) -> NoReturn:
    """End this process and its workers by a signal, so that a shell's loop stops too. No thread is joined."""
    if multiprocessing := sys.modules.get("multiprocessing"):
        for worker in multiprocessing.active_children():
            worker.kill()
    if sys.platform != "win32":
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(128 + number)


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Hold back KeyboardInterrupt until a few quick steps that belong together are all done.

    A handler that a program has set for itself is left alone.
    """
    raise_if_interrupted()
    pending: list[int] = []
    handlers = {}
    try:
        with suppress(ValueError):  # Only the main thread may set handlers, and only it is interrupted.
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) in (_interrupt, signal.default_int_handler):
                    handlers[number] = signal.signal(number, lambda number, _: pending.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if pending:
            signal.raise_signal(pending[0])


@contextmanager
def starting_workers() -> Iterator[None]:
    """Start processes that never see Ctrl-C. Their parent gets it after the block, and has to end them."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it later would unblock the signal.
    with defer_interrupts():
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # Children inherit it.
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def stop_with_parent() -> None:
    """Set up a worker process to ignore Ctrl-C, and to end when its parent does, even by `kill -9`."""
    import multiprocessing
    import threading

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()
