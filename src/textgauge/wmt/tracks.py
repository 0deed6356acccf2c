"""The tracks of the WMT16 metrics task, and the level and the test sets of each."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from textgauge.core.errors import choices

Level = Literal["sys", "seg"]
LEVEL_NAMES: dict[Level, str] = {"sys": "system", "seg": "segment"}

_DOMAINS = {"news": "newstest", "IT": "it-?test", "HimL": "himl"}


class Track(NamedTuple):
    level: Level
    domain: str

    def takes(self, test_set: str) -> bool:
        """A test set that is not named like one of the task's may be of any domain."""
        domains = (domain for domain, start in _DOMAINS.items() if re.match(start, test_set))
        return next(domains, self.domain) == self.domain

    def __str__(self) -> str:
        return f"{LEVEL_NAMES[self.level]} scores on the {self.domain} test set"


TRACKS = {
    "RRsysNews": Track("sys", "news"),
    "RRsysIT": Track("sys", "IT"),
    "DAsysNews": Track("sys", "news"),
    "RRsegNews": Track("seg", "news"),
    "DAsegNews": Track("seg", "news"),
    "HUMEseg": Track("seg", "HimL"),
}


class Entered(NamedTuple):
    """The tracks that one set-up of a metric is meant for."""

    names: Sequence[str]
    only: bool  # it has no rows outside them

    def marks(self, level: Level, test_set: str) -> list[str]:
        """What the test set's column says. The rows are written once for each of these."""
        own = [name for name in self.names if TRACKS[name].level == level and TRACKS[name].takes(test_set)]
        return [f"{name}+{test_set}" for name in own] or ([] if self.only else [test_set])


def track_choices(given: str) -> str:
    meant = [name for name in TRACKS if name.lower() == given.lower()]
    return f"Write {meant[0]}." if meant else choices(given, TRACKS)
