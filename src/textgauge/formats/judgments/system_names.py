# ruff: noqa
# TEMPORARY
"""What the names of ranked systems say: newstest2016.KIT.4482.de-en."""

import re
from collections.abc import Sequence
from functools import lru_cache

from textgauge.core.judgments import Ranking
from textgauge.core.key import Key
from textgauge.core.language import normal_pair

_FULL = re.compile(r"([^.]+)\..+\.\d+\.([a-z]{2,3}-[a-z]{2,3})(?:\.txt|\.sgm)?")


@lru_cache(maxsize=4096)
def place_of(system: str) -> Key:
    """The test set and the language pair, if the name has them."""
    return Key(found[1], normal_pair(found[2])) if (found := _FULL.fullmatch(system)) else Key()


@lru_cache(maxsize=4096)
def split_group(names: str, joiner: str) -> tuple[str, ...]:
    """The systems that were shown as one output. A full name may itself hold the joiner."""
    test_set = place_of(names).test_set
    before = re.escape(f"{test_set}.") if test_set else r"\s*\w"
    return tuple(name.strip() for name in re.split(f"{re.escape(joiner)}(?={before})", names))


def ranking_of(
    pair: str | None, segment: int, entries: Sequence[tuple[int, tuple[str, ...]]], judge: str | None
) -> Ranking | None:
    """None unless two systems have a rank. WMT gives the others -1."""
    ranked = tuple(entry for entry in entries if entry[0] > 0)
    test_sets = [place_of(system).test_set for _, systems in ranked for system in systems]
    if len(test_sets) < 2:
        return None
    test_set = test_sets[0] if len(set(test_sets)) == 1 else None
    return Ranking(Key(test_set, pair, None, str(segment)), ranked, judge or None)


from textgauge.formats.ratings.wmt_rankings import split_group  # noqa  MOVED
