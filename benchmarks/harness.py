"""Timing, and the table of figures."""

import gc
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("TEXTGAUGE_DATA") or Path(__file__).parent.parent / "../shared/data").resolve()
BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    peer: str
    value: float
    unit: str
    must: float | None = None
    goal: float | None = None
    lower_is_better: bool = False
    at_most: float = math.inf  # where more than the target is no good either

    def meets(self, target: float | None) -> bool:
        return target is None or (
            self.value <= target if self.lower_is_better else target <= self.value <= self.at_most
        )

    def row(self) -> list[str]:
        def target(value: float | None) -> str:
            return (
                "" if value is None else f"{value:,g}{self.unit} {'met' if self.meets(value) else 'MISSED'}"
            )

        value = f"{self.value:,.{1 if self.value < 20 or self.unit == '%' else 0}f}{self.unit}"
        return [self.work, self.ours, self.peer, value, target(self.must), target(self.goal)]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def speedup(
    work: str, ours: float, peer: str, theirs: float, must: float | None, goal: float | None
) -> Figure:
    return Figure(work, duration(ours), f"{peer} {duration(theirs)}", theirs / ours, "x", must, goal)


def race(
    contenders: Sequence[Callable[[], Callable[[], object]]], rounds: int = 3, budget: float = 0.4
) -> list[float]:
    """Each contender's median time. A contender makes fresh input, untimed, and returns the call to time.

    They take turns, so that a busy moment of the machine slows all. In each turn one is repeated until
    `budget` seconds are spent.
    """
    gc.collect()
    gc.freeze()  # A peer that allocates much must not pay for walking all that this process has loaded.
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for timings, contender in zip(times, contenders, strict=True):
            deadline = time.perf_counter() + budget
            while True:
                call = contender()
                started = time.perf_counter()
                call()
                timings.append(time.perf_counter() - started)
                if time.perf_counter() > deadline:
                    break
    return list(map(statistics.median, times))


def agree(work: str, ours: float, theirs: float, tolerance: float = 1e-9) -> None:
    """A ratio means nothing unless both did the same work."""
    if not abs(ours - theirs) <= tolerance:
        raise SystemExit(f"{work}: we give {ours!r}, the peer {theirs!r}")


# A child's peak memory starts from its parent's, so a small process stands between us and the command.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def usage_of(
    command: Sequence[object], *, folder: str | None = None, env: Mapping[str, str] | None = None
) -> Usage:
    measured = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(measured, cwd=folder, env=env, check=False, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed: {done.stderr}")
    seconds, processor_seconds, peak = map(float, done.stdout.split())
    return Usage(seconds, processor_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def seconds_and_megabytes(command: Sequence[object]) -> tuple[float, float]:
    used = usage_of(command)
    return used.seconds, used.megabytes


def output_of(command: Sequence[object]) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout
