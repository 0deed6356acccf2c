"""Names that differ only as typing does, and would silently count as two."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from textgauge.core.errors import InputError, Warn, WarningRecord
from textgauge.core.key import Key
from textgauge.core.normalization import normalized


class NameForms(dict[str, str]):
    """Maps a name to one form of all that look the same on a screen: the ASCII one, or else the first."""

    def __init__(self) -> None:
        super().__init__()
        self._chosen: dict[str, str] = {}  # by the normal form
        self._merged: list[str] = []

    def __missing__(self, name: str) -> str:
        normal = normalized(name)
        is_new = normal not in self._chosen
        chosen = self[name] = self._chosen.setdefault(normal, normal if normal and normal.isascii() else name)
        if not is_new:
            self._merged.append(chosen)
        return chosen

    def key(self, key: Key) -> Key:
        """Return the key with its names in their chosen forms."""
        test_set, pair, system, segment = key
        return Key(test_set and self[test_set], pair, system and self[system], segment and self[segment])

    def warn_of_merged(self, place: str, warn: Warn) -> None:
        """Warn once if any name came in several forms."""
        if self._merged:
            message = f"'{self._merged[0]}' is written in several Unicode forms, which count as one."
            warn(WarningRecord(f"{place}: {message}", "name-forms"))


def near_duplicates(names: Iterable[str | None]) -> tuple[str, str] | None:
    """Return the first two names that differ only in case, spacing, a last period, or their Unicode form."""
    by_outline: dict[str, str] = {}
    for name in filter(None, dict.fromkeys(names)):
        outline = re.sub(r"[\s_\-]+(?!\d)|\.$", "", normalize("NFKC", normalized(name)).casefold())
        if (earlier := by_outline.setdefault(outline, name)) != name:
            return earlier, name
    return None


def warn_of_near_duplicates(names: Iterable[str | None], noun: str, place: str, warn: Warn) -> None:
    """Warn of labels that may be one. It is for those that only group a report, where both can be seen."""
    if alike := near_duplicates(names):
        message = f"{place}: '{alike[0]}' and '{alike[1]}' count as two {noun}s. Spell them alike."
        warn(WarningRecord(message, "similar-names"))


def refuse_near_duplicates(names: Iterable[str | None], noun: str, place: str) -> None:
    """Raise an InputError if two of the names may be one."""
    if alike := near_duplicates(names):
        looks_alike = normalized(alike[0]) == normalized(alike[1])
        cause = ", as they differ only in their Unicode form" if looks_alike else ""
        raise InputError(
            f"'{alike[0]}' and '{alike[1]}' may be one {noun} or two{cause}. Spell them alike, or rename one "
            "so that they differ in more than case and spacing.",
            file=place,
        )


def refuse_near_duplicate_keys(keys: Iterable[Key], place: str) -> None:
    """Raise an InputError if two test sets, two pairs, or two systems of one pair may be one.

    WMT spells one system differently in different language pairs, which does no harm.
    """
    systems: dict[tuple[str | None, ...], list[str | None]] = {}
    for test_set, pair, system in dict.fromkeys(key[:3] for key in keys):
        systems.setdefault((test_set, pair), []).append(system)
    refuse_near_duplicates((test_set for test_set, _ in systems), "test set", place)
    refuse_near_duplicates((pair for _, pair in systems), "language pair", place)
    for names in systems.values():
        refuse_near_duplicates(names, "system", place)
