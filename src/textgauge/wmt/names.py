"""What a file of a WMT package holds, by its name."""

import re
from typing import NamedTuple

from textgauge.formats.corpus.options import Role

_SUFFIXES = re.compile(r"(?:\.(sgml?|xml|txt))?(?:\.(?:gz|xz|bz2))?$", re.IGNORECASE)
_PAIR = re.compile(r"[a-z]{2,3}-[a-z]{2,3}")
# newstest2016-enfi-src.en, newstest2016-enfi-ref.fiB, newstest2016-enfi.fi
_DASHED = re.compile(
    r"([^.]+)-(?P<source>[a-z]{2,3})(?P<target>[a-z]{2,3})"
    r"(?:(?:-src)?\.(?P=source)|(?:-ref)?\.(?P=target)([A-Z]?))"
)
# TESTSET.PAIR.SYSTEM would match these too.
_NOT_SYSTEMS = frozenset(
    "bak csv docs html json jsonl log md md5 meta old orig pdf score scores sha256 tar tgz tmp tsv "
    "uccaids uccascores zip".split()
)
_FIRST_REFERENCE = "A"


class Name(NamedTuple):
    test_set: str
    language_pair: str
    role: Role | None  # None for a WMT XML file that may hold everything
    label: str = ""  # the system, or the letter of the reference


def split_suffixes(file_name: str) -> tuple[str, str]:
    """The name without format and compression, and its markup: 'sgm', 'sgml', 'xml' or ''."""
    found = _SUFFIXES.search(file_name, max(0, len(file_name) - len(".sgml.bz2")))
    assert found is not None
    return file_name[: found.start()], (found[1] or "").lower().replace("txt", "")


def readings(file_name: str) -> list[Name]:
    """None, one, or two where a system is named like a language pair (newstest2016.cu-mt.cs-en)."""
    stem, markup = split_suffixes(file_name)
    if not stem.isprintable() or stem.endswith("~"):
        return []
    if (dots := stem.count(".")) == 1 and (dashed := _DASHED.fullmatch(stem)):
        test_set, source, target, label = dashed.groups()
        if label is None:
            return [Name(test_set, f"{source}-{target}", Role.SOURCE)]
        return [Name(test_set, f"{source}-{target}", Role.REFERENCE, label or _FIRST_REFERENCE)]
    test_set, *parts = stem.split(".")
    if dots < 2 or not all(parts):
        return []
    names = []
    if _PAIR.fullmatch(parts[-1]):
        names.append(_name(test_set, parts[-1], parts[:-1], markup))
    if _PAIR.fullmatch(parts[0]) and parts[-1].lower() not in _NOT_SYSTEMS:
        source, target = parts[0].split("-")
        rest = parts[1:]
        if rest in ([source], ["src", source]):
            rest = ["src"]
        elif rest[-1] == target:
            rest = rest[:-1] or ["ref"]
        names.append(_name(test_set, parts[0], rest, markup))
    return names


def _name(test_set: str, pair: str, parts: list[str], markup: str) -> Name:
    match parts:
        case ["src"]:
            return Name(test_set, pair, Role.SOURCE)
        case ["ref", *label]:
            return Name(test_set, pair, Role.REFERENCE, ".".join(label) or _FIRST_REFERENCE)
        case ["all"] if markup == "xml":
            return Name(test_set, pair, None)
        case ["hyp", _, *_]:
            parts = parts[1:]
    return Name(test_set, pair, Role.OUTPUT, ".".join(parts))
