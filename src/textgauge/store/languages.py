"""Language pairs may share a source, and a translation into one language says nothing of another.

A judgment that names no pair counts for all. A language alone, as in `de`, stands for any pair into it.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from textgauge.core.errors import InputError, advice, listing
from textgauge.core.language import Language, is_pair, normal_pair, parse_languages

# Of a judgment j, with its key k if it has one.
PAIR_OF_JUDGMENT = "coalesce(k.language_pair, j.language_pair)"

_NAMED = "target IS NOT NULL AND superseded IS NULL AND language_pair != ''"
# SQLite would read all of the view to join it.
_OF_SOURCE = """
    SELECT t.number, language_pair FROM targets t JOIN target_pairs ON target = t.id WHERE source = ?1
    UNION ALL SELECT t.number, language_pair FROM targets t JOIN keys ON target = t.id
    WHERE source = ?1 AND +superseded IS NULL AND language_pair != ''"""

_Run = Callable[..., sqlite3.Cursor]


def others(names: Sequence[str], language: str | None) -> list[str]:
    """Return the names that a pair, or a target language, leaves out."""
    return [] if language is None else list(_others(tuple(names), language))


@lru_cache(maxsize=1024)
def _others(names: tuple[str, ...], language: str) -> list[str]:
    if is_pair(language) or (language in names and not _is_one_language(language)):
        pair = normal_pair(language)
        return [
            name
            for name in names
            if normal_pair(name) != pair and not (_is_one_language(name) and _target(name) == _target(pair))
        ]
    wanted = parse_languages(language)[-1]
    same = [name for name in names if _target(name).code == wanted.code]
    same = [name for name in same if wanted.script and _target(name) == wanted] or same
    return [name for name in names if name not in same]


def others_of_source(run: _Run, source: int, language: str | None) -> list[str]:
    """Return those of a source's pairs that a pair, or a target language, leaves out."""
    return others(sorted({pair for _, pair in run(_OF_SOURCE, (source,)).fetchall()}), language)


def not_counting_in(pair: str, names: Iterable[str]) -> list[str]:
    """Return those of these names of pairs whose judgments do not count in a stored pair, or in ''."""
    rest = sorted(set(names) - {"", pair})
    return others([*rest, pair], pair) if pair and rest else rest


def chosen(names: Sequence[str], language: str | None) -> list[str]:
    """Return the pairs among the names that a pair or a target language chooses, each in one spelling."""
    left_out = others(names, language)
    return distinct(name for name in names if name not in left_out)


def distinct(names: Iterable[str]) -> list[str]:
    """Return the names in order, without those that are another way to say one of the rest."""
    if len(given := sorted(set(names))) < 2:
        return given
    kept: list[str] = []
    for name in sorted(given, key=_is_one_language):
        if all(others([name, earlier], earlier) for earlier in kept):
            kept.append(name)
    return sorted(kept)


def pairs_by_target(run: _Run, source: int) -> dict[int, set[str]]:
    """Return the pairs of each of a source's targets that has any, by the target's number."""
    pairs: dict[int, set[str]] = {}
    for number, pair in run(_OF_SOURCE, (source,)).fetchall():
        pairs.setdefault(number, set()).add(pair)
    return pairs


def has_target_in_several(run: _Run, source: int) -> bool:
    """Tell whether any of a source's targets is in more than one pair."""
    query = f"SELECT 1 FROM ({_OF_SOURCE}) GROUP BY number HAVING min(language_pair) != max(language_pair)"
    return bool(run(query, (source,)).fetchall())


def pairs_of_source(run: _Run, source: int) -> list[str]:
    """Return the pairs of all targets of the source with this number."""
    return distinct(pair for _, pair in run(_OF_SOURCE, (source,)).fetchall())


def pairs_of_target(run: _Run, target: int) -> list[str]:
    """Return the pairs of the target with this id."""
    query = "SELECT language_pair FROM pairs_of_targets WHERE target = ?"
    return distinct(pair for (pair,) in run(query, (target,)).fetchall())


def all_pairs(run: _Run) -> list[str]:
    """Return the name of every pair that has a target, as it is stored."""
    # Most databases have one pair, and to find no other is faster than to gather them.
    first = run(f"SELECT language_pair FROM keys WHERE {_NAMED} LIMIT 1").fetchall()
    query = f"SELECT DISTINCT language_pair FROM keys NOT INDEXED WHERE language_pair != ? AND {_NAMED}"
    rest = run(query, first[0]).fetchall() if first else []
    keyless = run("SELECT DISTINCT language_pair FROM target_pairs").fetchall()
    return sorted({name for (name,) in first + rest + keyless})


def name_to_store(run: _Run, language: str, in_use: Sequence[str]) -> str:
    """Return the name for a pair or target language that a user gave: if possible, one of those in use."""
    language = language.strip()
    if not (is_pair(language) or _is_one_language(language)) and language in all_pairs(run):
        return language  # A table may call its pairs anything.
    if len(matches := chosen(in_use, language)) > 1:
        raise InputError(f"'{language}' may be {listing(matches, most=20)}. Name the whole pair.")
    return matches[0] if matches else normal_pair(language)


def needs_pair(subject: str, names: Sequence[str], file: str | None = None) -> InputError:
    """Return the error for a judgment that names no pair, and so would count for all of these."""
    remedy = advice(
        f"Say which is meant, as in -l {names[0]}.",
        page="Say which is meant.",
        language="Say which is meant under {}.",
    )
    return InputError(
        f"{subject} is in several language pairs ({listing(names, most=20)}), whose judgments must not be "
        f"mixed. {remedy}",
        file=file,
    )


class LanguagePairs:
    """The language pairs that have targets, in one state of a database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self.names = all_pairs(self._run)

    def others(self, language: str | None) -> list[str]:
        """Return the names that a pair, or a target language, leaves out."""
        return others(self.names, language)

    def check_known(self, language: str | None, file: str) -> None:
        """Refuse a language that leaves no judgment."""
        left_out = self.others(language)
        if left_out and len(left_out) == len(self.names) and not self._has_unnamed():
            raise InputError(
                f"nothing is judged for {language}, only for {listing(left_out, most=20)}. "
                + advice("Check -l (language=).", page="Choose one of those."),
                file=file,
            )

    def check(self, language: str | None, file: str, *, may_be_new: bool) -> None:
        """Refuse a choice that leaves a source judged in several pairs, or leaves no judgment."""
        if not may_be_new:
            self.check_known(language, file)
        left_out = self.others(language)
        names = [name for name in self.names if name not in left_out]
        if len(names) > 1 and (shared := self._sharing(list(filter(self._is_judged, names)))):
            remedy = advice(
                f"Choose one, as in -l {shared[0]} (language=)."
                if language is None
                else f"Name the whole pair, as in -l {shared[0]}, or for a metric "
                f"esser:language={shared[0]}.",
                page="Choose one.",
                language="Choose one under {}.",
            )
            raise InputError(
                f"the same source is judged in several language pairs ({listing(shared, most=20)}), whose "
                f"scores must not be mixed. {remedy}",
                file=file,
            )

    def _is_judged(self, name: str) -> bool:
        """Tell whether a pair has judgments. It has none after a slip in naming a corpus's language."""
        query = f"""SELECT 1 FROM judgments j LEFT JOIN keys k ON k.id = j.key
            WHERE j.superseded IS NULL AND {PAIR_OF_JUDGMENT} = ?1
            UNION ALL SELECT 1 FROM verdicts WHERE superseded IS NULL AND language_pair = ?1 LIMIT 1"""
        return bool(self._run(query, (name,)).fetchall())

    def _has_unnamed(self) -> bool:
        query = f"""SELECT 1 FROM judgments j LEFT JOIN keys k ON k.id = j.key
            WHERE j.target IS NOT NULL AND j.superseded IS NULL AND {PAIR_OF_JUDGMENT} = '' LIMIT 1"""
        return bool(self._run(query).fetchall())

    def _sharing(self, names: Sequence[str]) -> list[str]:
        query = """SELECT json_group_array(DISTINCT language_pair) AS names
            FROM pairs_of_targets JOIN targets t ON t.id = target
            WHERE language_pair IN (SELECT value FROM json_each(?))
            GROUP BY source HAVING min(language_pair) != max(language_pair)"""
        rows = self._run(f"SELECT DISTINCT names FROM ({query})", (json.dumps(names),))
        groups = (distinct(json.loads(group)) for (group,) in rows)
        return sorted({name for group in groups if len(group) > 1 for name in group})


def _is_one_language(name: str) -> bool:
    try:
        return not is_pair(name) and len(parse_languages(name)) == 1
    except InputError:
        return False


def _target(pair: str) -> Language:
    try:
        return parse_languages(normal_pair(pair))[-1]
    except (InputError, IndexError):  # A table may call its pairs anything.
        return Language(pair)
