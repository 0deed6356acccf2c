from pathlib import Path
from typing import NoReturn

def watch(pipe: int, grace: dict[int, float], /) -> None:
    """Start a thread that reads signals' numbers from `pipe`, and calls `end` so many seconds after one."""

def hold(held: bool, /) -> None:
    """Make that thread wait, for up to ten seconds, until the matching `hold(False)`."""

def add(path: Path, if_empty: bool, /) -> None:
    """Have `end` remove this, with all that it holds unless `if_empty`."""

def discard(path: Path, if_empty: bool, /) -> None: ...
def end(signal: int, /) -> NoReturn:
    """Remove what was added, and end the process as this signal does."""
