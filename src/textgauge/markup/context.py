"""What engines and metrics are handed: a place for their files, a log and a stopwatch."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from textgauge.markup.folder import MARKER, write_text


class ProfileLog(NamedTuple):
    name: str
    time: float


class ProfileLogger:
    def __init__(self) -> None:
        self.times: list[ProfileLog] = []

    @contextmanager
    def log_time(self, context: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.times.append(ProfileLog(str(context), time.perf_counter() - start))


class InputLogger(logging.Logger):
    """Keeps one input's log. It is a standard logger, and also has the methods of Markup Metrics' own."""

    def __init__(self, outdir: Path) -> None:
        super().__init__(outdir.name)
        self.outdir = outdir
        self.lines: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())

    def log(self, *message: object, **_: object) -> None:
        self.lines.append(" ".join(map(str, message)))

    def write_file(self, name: str, contents: str) -> None:
        path, folder = (self.outdir / name).resolve(), self.outdir.resolve()
        if folder not in path.parents or path.name == MARKER:
            raise ValueError(f"write_file saves files inside {self.outdir} only, not '{name}'")
        write_text(path, contents)


@dataclass(frozen=True)
class InputContext:
    logger: InputLogger

    def write_file(self, name: str, text: str = "", *, data: str = "") -> None:
        """Markup Metrics calls the text `data`."""
        self.logger.write_file(name, text or data)
