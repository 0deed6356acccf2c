"""Names that differ only as typing does, and would silently count as two."""

import re
from collections.abc import Callable, Iterable
from unicodedata import normalize

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.normalization import normalized


class NameForms(dict[str, str]):
    """Gives each name as it was first written, among the forms that look the same on a screen."""

    def __init__(self) -> None:
        super().__init__()
        self._first: dict[str, str] = {}
        self._merged: list[str] = []

    def __missing__(self, name: str) -> str:
        first = self[name] = self._first.setdefault(normalized(name), name)
        if first != name:
            self._merged.append(first)
        return first

    def key(self, key: Key) -> Key:
        test_set, pair, system, segment = key
        return Key(test_set and self[test_set], pair, system and self[system], segment and self[segment])

    def say_merged(self, place: str, warn: Callable[[str], None]) -> None:
        if self._merged:
            warn(f"{place}: '{self._merged[0]}' is written in several Unicode forms, which count as one.")


def twins(names: Iterable[str | None]) -> tuple[str, str] | None:
    """The first two that differ only in case, spacing, a last period, or how their letters are encoded."""
    spellings: dict[str, str] = {}
    for name in filter(None, dict.fromkeys(names)):
        plain = re.sub(r"[\s_\-]+(?!\d)|\.$", "", normalize("NFKC", normalized(name)).casefold())
        if (twin := spellings.setdefault(plain, name)) != name:
            return twin, name
    return None


def warn_of_twins(names: Iterable[str | None], noun: str, place: str, warn: Callable[[str], None]) -> None:
    """For labels that only group a report, where both groups can be seen."""
    if alike := twins(names):
        warn(f"{place}: '{alike[0]}' and '{alike[1]}' count as two {noun}s. Spell them alike.")


def refuse_twins(names: Iterable[str | None], noun: str, place: str) -> None:
    if alike := twins(names):
        looks_alike = normalized(alike[0]) == normalized(alike[1])
        cause = ", as they differ only in their Unicode form" if looks_alike else ""
        raise InputError(
            f"'{alike[0]}' and '{alike[1]}' may be one {noun} or two{cause}. Spell them alike, or rename one "
            "so that they differ in more than case and spacing.",
            file=place,
        )


def refuse_twin_keys(keys: Iterable[Key], place: str) -> None:
    """WMT spells one system differently in different language pairs, which does no harm."""
    systems: dict[tuple[str | None, ...], list[str | None]] = {}
    for test_set, pair, system in dict.fromkeys(key[:3] for key in keys):
        systems.setdefault((test_set, pair), []).append(system)
    refuse_twins((test_set for test_set, _ in systems), "test set", place)
    refuse_twins((pair for _, pair in systems), "language pair", place)
    for names in systems.values():
        refuse_twins(names, "system", place)
