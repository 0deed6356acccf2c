"""Test sets and language pairs, which files give in full, in part or not at all."""

import re
from functools import lru_cache
from typing import NamedTuple

from textgauge.core.language import normal_pair
from textgauge.meta.names import parse_system

# The name of the one system of a file that names none.
UNNAMED = ""


def _official(test_set: str) -> str:
    """mt-metrics-eval has its own names for the sets that the MQM files are named after."""
    if found := re.fullmatch(r"wmt(\d\d)(\.news)?", test_set):
        return f"newstest20{found[1]}"
    return "ted" if "tedtalks" in test_set else test_set


class Place(NamedTuple):
    test_set: str | None = None
    language_pair: str | None = None  # or the target language alone

    def fits(self, other: "Place") -> bool:
        """Whether nothing that both know differs."""
        if self.test_set and other.test_set and _official(self.test_set) != _official(other.test_set):
            return False
        if not (self.language_pair and other.language_pair):
            return True
        ours, theirs = self.language_pair.split("-"), other.language_pair.split("-")
        return ours[-1] == theirs[-1] if len(ours) != len(theirs) else ours == theirs

    def completed(self, other: "Place") -> "Place":
        pair = max(
            self.language_pair or "", other.language_pair or "", key=lambda pair: (bool(pair), "-" in pair)
        )
        return Place(self.test_set or other.test_set, pair or None)

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@lru_cache(maxsize=1 << 16)
def place_of(test_set: str | None, language_pair: str | None, system: str | None) -> Place:
    """A key's place, with the gaps filled from a system that is named like a WMT file."""
    place = Place(test_set, language_pair and normal_pair(language_pair))
    spelling = parse_system(system or UNNAMED)
    return place.completed(Place(spelling.test_set, spelling.language_pair))


def natural_order(segment: str) -> tuple[int, str]:
    """Sorts line numbers by value, and any other ids in some fixed way."""
    return len(segment), segment
