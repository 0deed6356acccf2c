"""A command as a process: its standard streams, and the ways in which it ends."""

import errno
import gc
import io
import os
import sys
from typing import Any, TextIO

from textgauge.cli.root import cli
from textgauge.io.signals import SIGPIPE, stop, stop_on_signals


def run() -> None:
    # NumPy's BLAS otherwise starts a thread for every core, which spin while we need those cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Start-up makes many objects and no garbage; looking for some, then and at exit, slows a short run.
    gc.set_threshold(100_000)
    sys.stdout, sys.stderr = _stream(sys.stdout, _Results), _stream(sys.stderr, _Messages)
    stop_on_signals()
    try:
        try:
            cli(prog_name="textgauge")
        except SystemExit as end:
            if end.code == 128 + SIGPIPE:
                stop(SIGPIPE)
            sys.stdout.flush()
            raise
    except MemoryError:
        sys.exit("error: out of memory. Score fewer systems at once, or leave out --segments.")
    except OSError as error:  # such as a full disk behind standard output
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}.", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The exit would try to flush again.
        sys.exit(1)
    finally:
        gc.freeze()


class _Results(io.FileIO):
    """When nobody reads them any more, as after `| head`, the command ends as other programs do."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != (errno.EINVAL if sys.platform == "win32" else errno.EPIPE):
                raise
        stop(SIGPIPE)
        return len(data)


class _Messages(io.FileIO):
    """A warning that nobody reads is no reason to lose the results."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _stream(given: TextIO | None, raw: type[io.FileIO]) -> TextIO:
    if given is None:  # closed, as by >&-
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "backslashreplace")
    if not isinstance(given, io.TextIOWrapper):
        return given
    given.reconfigure(encoding="utf-8", errors="backslashreplace")
    if given.isatty() or given not in (sys.__stdout__, sys.__stderr__):
        return given
    return io.TextIOWrapper(
        io.BufferedWriter(raw(given.fileno(), "w", closefd=False)),
        given.encoding,
        given.errors,
        line_buffering=given.line_buffering or given.write_through,
    )
