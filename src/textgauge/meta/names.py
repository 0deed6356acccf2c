"""One system's name in its known spellings: `newstest2016.KIT.4482.de-en.sgm`, `KIT.4482` and `KIT`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from textgauge.core.normalization import normalized

_SUFFIXES = re.compile(r"(\.(sgml?|txt|xml|jsonl?|csv|tsv))?(\.(gz|xz|bz2))?$")
_SET, _PAIR = r"(?P<set>[A-Za-z][^.]*)", r"(?P<pair>[a-z]{2}-[a-z]{2})"
_FILE_NAMES = [
    re.compile(rf"{_SET}\.{_PAIR}\.(hyp\.|(?=ref\.))(?P<name>.+)\.[a-z]{{2}}"),
    re.compile(rf"{_SET}\.(?P<name>.+)\.{_PAIR}"),
    re.compile(rf"{_SET}\.{_PAIR}\.(?P<name>.+)"),
]
# A submission's number. After a digit, one other than 0 is part of a version, as in Claude-3.5.
_NUMBER = re.compile(r"(\.(0|\d{2,})|(?<=\D)\.\d)$")
# What the MQM releases call some systems of WMT21.
_RENAMED = {"nemo": "nvidia-nemo", "ref": "refa"}
# Patterns of what WMT calls human translations.
HUMAN_TRANSLATIONS = ("ref?", "human*", "synthetic_ref")


class Spelling(NamedTuple):
    name: str
    test_set: str | None = None
    language_pair: str | None = None


@lru_cache(maxsize=1 << 16)
def parse_system(spelt: str) -> Spelling:
    """The system's own name, and what else a file name of WMT's says."""
    name = _SUFFIXES.sub("", re.split(r"[/\\]", spelt)[-1]) or spelt
    for pattern in _FILE_NAMES:
        if match := pattern.fullmatch(name):
            return Spelling(match["name"], match["set"], match["pair"])
    return Spelling(name)


def caseless(name: str) -> str:
    """The same for all spellings that differ only in case or Unicode form."""
    return normalized(normalize("NFD", name).casefold())


def folded(spelt: str) -> str:
    name = re.sub(r"^ref[-._](?=\w$)", "ref", caseless(parse_system(spelt).name))
    return _RENAMED.get(name, name)


def is_human_translation(system: str) -> bool:
    return any(fnmatchcase(folded(system), pattern) for pattern in HUMAN_TRANSLATIONS)


def _unnumbered(spelt: str) -> str:
    """Also without the difference between HUMAN-B, as direct assessment calls a reference, and refB."""
    return re.sub(r"^human-(?=\w$)", "ref", _NUMBER.sub("", folded(spelt)))


class Matches(NamedTuple):
    scored_name: dict[str, str]  # by judged name
    guessed: list[str]  # the judged names that matched only without their number, language or folder


def match_systems(judged: Iterable[str], scored: Iterable[str], aliases: Mapping[str, str]) -> Matches:
    """Pairs names by ever looser spellings. A spelling that several names share matches none of them."""
    judged, scored = list(judged), list(scored)
    renamed = {folded(name): folded(other) for name, other in aliases.items()}
    by_alias = {name: aliases[name] for name in (*judged, *scored) if name in aliases}
    spellings: list[Callable[[str], str]] = [
        lambda name: by_alias.get(name, name),
        lambda name: _SUFFIXES.sub("", name),
        lambda name: normalized(parse_system(name).name),
        lambda name: renamed.get(folded(name), folded(name)),
        _unnumbered,
        lambda name: re.sub(r"\.[a-z]{2}$", "", folded(name)),  # without a language, as in trans.de
    ]
    matches = Matches({}, [])
    for spell in spellings:
        taken = set(matches.scored_name.values())
        if len(taken) in (len(judged), len(scored)):
            break
        sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((judged, scored)):
            for name in names:
                sides[spell(name)][side].append(name)
        for ours, theirs in sides.values():
            if len(ours) != 1 or len(theirs) != 1 or ours[0] in matches.scored_name or theirs[0] in taken:
                continue
            both = (ours[0], theirs[0])
            if spell is _unnumbered and all(_NUMBER.search(folded(name)) for name in both):
                continue  # Two submissions of one team.
            folders = {os.path.basename(os.path.dirname(name)) for name in both}
            if spell in spellings[-2:] or (len(folders) == 2 and all(folders)):
                matches.guessed.append(ours[0])
            matches.scored_name[ours[0]] = theirs[0]
    return matches
