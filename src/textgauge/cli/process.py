"""A command as a process: its standard streams, its signals and its exit status."""

import errno
import gc
import io
import os
import sys
from typing import Any, TextIO

from textgauge.cli.root import SIGPIPE, cli
from textgauge.io.signals import exit_by_signal, interrupt_on_signals, received_signal, restore_signals


def run() -> None:
    """Run the command in `sys.argv`, and end the process."""
    # NumPy's BLAS otherwise starts a thread for every core, which spin while we need those cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Start-up makes many objects and no garbage; looking for some, then and at exit, slows a short run.
    gc.set_threshold(100_000)
    # After an interruption, Python's resource tracker would say that it removed the workers' semaphores.
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")
    sys.stdout, sys.stderr = _as_utf8(sys.stdout), _never_failing(_as_utf8(sys.stderr))
    try:
        interrupt_on_signals()
        status = _run_command()
        restore_signals()
    except BaseException:
        # A library may report an interruption as any exception, such as a failed import.
        if not received_signal():
            raise
    if number := received_signal():
        _discard_output(sys.stderr)
        gc.collect()  # Suspended generators still have to remove their temporary files.
        exit_by_signal(number)
    if status == 128 + SIGPIPE:
        exit_by_signal(SIGPIPE)
    gc.freeze()
    sys.exit(status)


def _run_command() -> int | str | None:
    """Return the command's exit status, or a message that stands for status 1."""
    try:
        try:
            cli(prog_name="textgauge")
        except SystemExit as end:
            if not received_signal():
                sys.stdout.flush()
            return end.code
    except MemoryError:
        return "error: out of memory. Score fewer systems at once, or leave out --segments."
    except OSError as error:  # such as a full disk behind standard output
        if error.errno == (errno.EINVAL if sys.platform == "win32" else errno.EPIPE):
            return 128 + SIGPIPE
        _discard_output(sys.stdout)  # The exit would try to flush again.
        place = f"{error.filename}: " if error.filename else ""
        return f"error: {place}{error.strerror or error}."
    return 0


def _discard_output(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _as_utf8(stream: TextIO | None) -> TextIO:
    if stream is None:  # closed, as by >&-
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "backslashreplace")
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    return stream


def _never_failing(stderr: TextIO) -> TextIO:
    """Return a standard error that ignores faults: a warning that nobody reads must not cost the results."""
    if stderr is not sys.__stderr__ or stderr.isatty():
        return stderr
    raw = _BestEffortFile(stderr.fileno(), "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), stderr.encoding, stderr.errors, line_buffering=True)


class _BestEffortFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)
