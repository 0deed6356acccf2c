"""What an import asks when it disagrees with the database, and what it reports afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Conflict:
    kind: Literal["score", "verdict", "items", "text", "scale", "document"]
    place: str  # one line
    old: str
    new: str


# True takes the new one. An exception rolls the whole change back.
Resolver = Callable[[Conflict], bool]


@dataclass
class Changes:
    sources: int = 0  # added, as are the next four
    targets: int = 0
    judgments: int = 0
    rankings: int = 0
    verdicts: int = 0
    superseded: int = 0  # judgments, rankings and verdicts that became history
    kept: int = 0  # those that were offered and left out, because the old one won a conflict
    unchanged: int = 0  # those that were offered and already there
    warnings: list[str] = field(default_factory=list)
