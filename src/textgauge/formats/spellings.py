"""Names in one file that differ only as typing does, and would silently count as two."""

import re
from collections.abc import Callable, Iterable
from unicodedata import normalize

from textgauge.model.key import Key


def warn_of_twins(names: Iterable[str | None], noun: str, place: str, warn: Callable[[str], None]) -> None:
    """Of the first pair that differs in case, spacing, a last period, or how its letters are encoded."""
    spellings: dict[str, str] = {}
    for name in filter(None, dict.fromkeys(names)):
        plain = re.sub(r"[\s_\-\u200b\ufeff]+(?!\d)|\.$", "", normalize("NFKC", name).casefold())
        if (twin := spellings.setdefault(plain, name)) != name:
            looks_alike = normalize("NFC", twin) == normalize("NFC", name)
            cause = ", as their accents are encoded differently" if looks_alike else ""
            warn(f"{place}: '{twin}' and '{name}' count as two {noun}s{cause}. Spell them alike.")
            return


def warn_of_twin_keys(keys: Iterable[Key], place: str, warn: Callable[[str], None]) -> None:
    """WMT spells one system differently in different language pairs, which does no harm."""
    systems: dict[tuple[str | None, ...], list[str | None]] = {}
    for test_set, pair, system in dict.fromkeys(key[:3] for key in keys):
        systems.setdefault((test_set, pair), []).append(system)
    warn_of_twins((test_set for test_set, _ in systems), "test set", place, warn)
    warn_of_twins((pair for _, pair in systems), "language pair", place, warn)
    for names in systems.values():
        warn_of_twins(names, "system", place, warn)
